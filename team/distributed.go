package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/distributed"
	"github.com/agentteam/agentteam/team/internal/runlog"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// handle lets a driver in this module, such as that of package temporal, reach [AgentTeam.distribute].
type handle = distributed.Handle[Request, Result]

// A distributedTeam is the [distributed.Team] of a team.
type distributedTeam struct{ team *AgentTeam }

// An execution is a shared run from one start or resume to its ending. While it is the
// run's newest record, the built-in driver leaves the run alone.
type execution struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
}

func (t *AgentTeam) distribute(wrap distributed.Wrapper) (distributed.Team[Request, Result], error) {
	if _, volatile := t.store.(*memory.InMemory); volatile {
		return nil, errors.New("the team needs a Store that all its workers reach, such as that of package postgres")
	}
	if t.config.Approver != nil {
		return nil, errors.New("an Approver cannot follow a run from worker to worker; leave it out, and answer the result's Approvals with Decide")
	}
	return distributedTeam{&AgentTeam{config: t.config, store: wrap(t.store), root: t.root, roster: t.roster, redactor: t.redactor}}, nil
}

func (d distributedTeam) Lock(ctx context.Context, req Request) (runID string, unlock func(), err error) {
	if runID, err = d.team.runID(req); err != nil {
		return runID, nil, err
	}
	unlock, err = d.team.store.Lock(ctx, runID)
	return runID, unlock, err
}

func (d distributedTeam) Open(ctx context.Context, runID string, req Request) (executionID string, slots int, err error) {
	shared := &execution{ID: logid.Random(), Started: time.Now()}
	run, err := d.team.open(ctx, runID, req, shared)
	if err != nil {
		return "", 0, err
	}
	return shared.ID, run.limits.Concurrency, nil
}

func (d distributedTeam) Result(ctx context.Context, runID string) (*Result, error) {
	result, err := Load(ctx, d.team.store, runID)
	if err != nil {
		return d.Unstarted(runID, err)
	}
	stored, err := readRun(ctx, d.team.store, runID)
	switch {
	case err != nil:
		return d.Unstarted(runID, err)
	case stored.End == nil || result.Status == memory.Running:
		return result, fmt.Errorf("%w: %s has not ended", memory.ErrBusy, runID)
	}
	return result, stored.End.Fault.Err()
}

func (d distributedTeam) Converse(ctx context.Context, req Request, do func(context.Context, Request) (*Result, error)) (*Result, error) {
	return d.team.converse(ctx, req, do)
}

func (d distributedTeam) Unstarted(runID string, err error) (*Result, error) {
	return d.team.unstarted(runID, err)
}

func (d distributedTeam) Released(ctx context.Context, approval memory.Approval, decision agent.Decision) ([]string, error) {
	return d.team.released(ctx, approval, decision)
}

// An executionPart is the [distributed.Part] of one process.
type executionPart struct {
	run     *run
	changed error // how this process's team differs from the run's
	causes  causes
	journal *journal.Journal[setback]
}

// A setback is the error of a visit, for whichever process closes the execution.
type setback struct {
	Path   string        `json:"path"`
	Status memory.Status `json:"status"`
	Fault  *runlog.Fault `json:"fault"`
}

func (d distributedTeam) Join(ctx context.Context, runID string) (distributed.Part, error) {
	stored, err := readRun(ctx, d.team.store, runID)
	if err != nil || stored.Execution == nil {
		return nil, err
	}
	p := &executionPart{run: d.team.newRun(runID, stored.Header, stored.Execution, stored.Limits), changed: compareRosters(stored.Header.Roster, d.team.roster)}
	p.journal = journal.New(p.run.ledgerAt(logid.Bookkeeping(memory.LogID{Run: runID}, "setbacks")), func(b setback) {
		p.causes.note(b.Path, b.Status, b.Fault.Err())
	})
	return p, nil
}

func (p *executionPart) ExecutionID() string { return p.run.execution.ID }

func (p *executionPart) Visit(ctx context.Context, job schedule.Job) (_ schedule.Report, interrupt bool, err error) {
	rep := &report{Report: schedule.Report{Status: memory.Stopped}, err: p.changed}
	if p.changed == nil {
		limited, cancel := p.run.within(ctx, p.run.execution.Started)
		defer cancel()
		rep = p.run.visit(limited, job)
	}
	switch {
	case rep.Status != memory.Stopped && rep.Status != memory.Failed:
		return rep.Report, false, nil
	case ctx.Err() != nil:
		return rep.Report, false, context.Cause(ctx)
	case errors.Is(rep.err, memory.ErrConflict):
		return rep.Report, false, rep.err
	}
	return rep.Report, rep.interrupts(), p.journal.Update(ctx, func() (*setback, error) {
		if !p.causes.lacks(job.Path, rep.Status) {
			return nil, nil
		}
		return &setback{job.Path, rep.Status, runlog.FaultOf(rep.err, p.run.redactor())}, nil
	})
}

func (p *executionPart) Close(ctx context.Context, status memory.Status, halt error) error {
	var cause error
	if err := p.journal.Read(ctx, func() { cause = cmp.Or(halt, p.causes.cause()) }); err != nil {
		return err
	}
	_, unsaved := p.run.end(ctx, status, cause)
	stored, err := readRun(ctx, p.run.team.store, p.run.id)
	if err == nil && stored.Execution != nil && stored.Execution.ID == p.ExecutionID() {
		return errors.Join(errors.New("the run's ending was not saved"), unsaved)
	}
	return err
}
