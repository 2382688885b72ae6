package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A Remote is a team whose runs several processes share through its store. It is
// for package temporal, and may change with it.
type Remote struct{ team *AgentTeam }

// An execution is a shared run from one start or resume to its ending. While it is the
// run's newest record, the built-in driver leaves the run alone.
type execution struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
}

// Remote returns the team for another driver, which sees all use of the store through wrap.
func (t *AgentTeam) Remote(wrap func(memory.Store) memory.Store) (*Remote, error) {
	if _, volatile := t.store.(*memory.InMemory); volatile {
		return nil, errors.New("the team needs a Store that all its workers reach, such as that of package postgres")
	}
	if t.config.Approver != nil {
		return nil, errors.New("an Approver cannot follow a run from worker to worker; leave it out, and answer the result's Approvals with Decide")
	}
	return &Remote{&AgentTeam{config: t.config, store: wrap(t.store), root: t.root, roster: t.roster, redactor: t.redactor}}, nil
}

// Lock returns the id that a request is for, and keeps all others from opening that run.
func (r *Remote) Lock(ctx context.Context, req Request) (runID string, unlock func(), err error) {
	if runID, err = r.team.runID(req); err == nil {
		unlock, err = r.team.store.Lock(ctx, runID)
	}
	return runID, unlock, err
}

// Open begins an execution of a locked run, in the place of any that never ended. It
// returns the execution's id and how many of its jobs may run at once.
func (r *Remote) Open(ctx context.Context, runID string, req Request) (executionID string, slots int, err error) {
	shared := &execution{ID: rand.Text()[:10], Started: time.Now()}
	run, err := r.team.open(ctx, runID, req, shared)
	if err != nil {
		return "", 0, err
	}
	return shared.ID, run.limits.Concurrency, nil
}

// Result returns where a run stands, and the error that it ended with.
func (r *Remote) Result(ctx context.Context, runID string) (*Result, error) {
	result, err := Load(ctx, r.team.store, runID)
	if err != nil {
		return r.Unstarted(runID, err)
	}
	stored, err := readRun(ctx, r.team.store, runID)
	switch {
	case err != nil:
		return r.Unstarted(runID, err)
	case stored.End == nil || result.Status == memory.Running:
		return result, fmt.Errorf("%w: %s has not ended", memory.ErrBusy, runID)
	}
	return result, stored.End.Fault.err()
}

// Converse takes a request through do, and then any message that waits behind it.
func (r *Remote) Converse(ctx context.Context, req Request, do func(context.Context, Request) (*Result, error)) (*Result, error) {
	return r.team.converse(ctx, req, do)
}

// Unstarted returns the result of a run of which nothing can be read.
func (r *Remote) Unstarted(runID string, err error) (*Result, error) {
	return r.team.unstarted(runID, err)
}

// A Share is one process's part in an execution. It holds nothing that the store does not.
type Share struct {
	run     *run
	changed error // how this process's team differs from the run's
	causes  causes
	journal *journal.Journal[setback]
}

// A setback is the error of a visit, for whichever process closes the execution.
type setback struct {
	Path   string        `json:"path"`
	Status memory.Status `json:"status"`
	Fault  *fault        `json:"fault"`
}

// Join returns a part in the execution that a run is in, or nil if it is in none.
func (r *Remote) Join(ctx context.Context, runID string) (*Share, error) {
	stored, err := readRun(ctx, r.team.store, runID)
	if err != nil || stored.Execution == nil {
		return nil, err
	}
	s := &Share{run: r.team.newRun(runID, stored.Header, stored.Execution, stored.Limits), changed: compareRosters(stored.Header.Roster, r.team.roster)}
	s.journal = journal.New(s.run.ledgerAt(logid.Bookkeeping(memory.LogID{Run: runID}, "setbacks")), func(b setback) {
		s.causes.note(b.Path, b.Status, b.Fault.err())
	})
	return s, nil
}

// Turn returns the id of the share's execution.
func (s *Share) Turn() string { return s.run.execution.ID }

// Visit does one job, and says whether to cancel those in progress. An error means
// that the job was cut short through no fault of the run's, and may be done again.
func (s *Share) Visit(ctx context.Context, path string, ended map[string]memory.Status) (_ schedule.Report, interrupt bool, err error) {
	job := schedule.Job{Path: path, Ended: ended}
	rep := &report{Report: schedule.Report{Status: memory.Stopped}, err: s.changed}
	if s.changed == nil {
		limited, cancel := s.run.within(ctx, s.run.execution.Started)
		defer cancel()
		rep = s.run.visit(limited, job)
	}
	switch {
	case rep.Status != memory.Stopped && rep.Status != memory.Failed:
		return rep.Report, false, nil
	case ctx.Err() != nil:
		return rep.Report, false, context.Cause(ctx)
	case errors.Is(rep.err, memory.ErrConflict):
		return rep.Report, false, rep.err
	}
	return rep.Report, rep.interrupts(), s.journal.Update(ctx, func() (*setback, error) {
		if !s.causes.lacks(job.Path, rep.Status) {
			return nil, nil
		}
		return &setback{job.Path, rep.Status, s.run.faultOf(rep.err)}, nil
	})
}

// Close ends the execution with its schedule's outcome. halt is what stopped it, if no
// job did. After an error the execution may still be open.
func (s *Share) Close(ctx context.Context, status memory.Status, halt error) error {
	var cause error
	if err := s.journal.Read(ctx, func() { cause = cmp.Or(halt, s.causes.cause()) }); err != nil {
		return err
	}
	_, unsaved := s.run.end(ctx, status, cause)
	stored, err := readRun(ctx, s.run.team.store, s.run.id)
	if err == nil && stored.Execution != nil && stored.Execution.ID == s.Turn() {
		return errors.Join(errors.New("the run's ending was not saved"), unsaved)
	}
	return err
}
