package team

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/longtext"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A place is a node at one path of one run.
type place struct {
	run    *run
	node   node
	parent *place
	name   string
	path   string
	depth  int // in delegations
}

// locate returns the place at a path.
func (r *run) locate(path string) (*place, error) {
	p := &place{run: r, node: r.team.root}
	if path == schedule.Root {
		return p, nil
	}
	for name := range strings.SplitSeq(path, "/") {
		next := &place{run: r, node: p.node.child(name), parent: p, name: name, path: logid.Child(p.path, name), depth: p.depth}
		if next.node == nil {
			return nil, fmt.Errorf("%w: it has no %s", ErrChanged, path)
		}
		if logid.IsDelegated(name) {
			next.depth++
		}
		p = next
	}
	return p, nil
}

func (p *place) log() memory.LogID {
	log := p.run.logAt(p.path)
	if p.parent == nil {
		return logid.Bookkeeping(log, "team")
	}
	return log
}

func (p *place) childLog(name string) memory.LogID {
	return p.run.logAt(logid.Child(p.path, name))
}

func (p *place) outcomeOf(ctx context.Context, child string) (*memory.Outcome, error) {
	stored, err := outcomeIn(ctx, p.run.store, p.childLog(child), p.run.header.Turn)
	if err != nil {
		return nil, err
	}
	return longtext.Whole(ctx, p.run.store, p.run.id, stored)
}

// team returns the place of the team that p is a member of, or nil for the root.
func (p *place) team() *place {
	for up := p.parent; up != nil; up = up.parent {
		if _, ok := up.node.(*group); ok {
			return up
		}
	}
	return nil
}

// brief returns what p is asked to do.
func (p *place) brief(ctx context.Context) (sharedctx.Brief, error) {
	if p.parent == nil {
		return sharedctx.Brief{Task: p.run.header.Task, Images: p.run.header.Images, Files: p.run.header.Files}, nil
	}
	return p.parent.node.briefFor(ctx, p.parent, p.name)
}

// conclude logs how a node that is not an agent has ended.
func (p *place) conclude(ctx context.Context, status memory.Status, output string, reason error) (*report, error) {
	rep := &report{Report: schedule.Report{Status: status}, output: output, err: p.run.redactor().Error(reason)}
	outcome := memory.Outcome{Status: status, Output: output}
	if rep.err != nil {
		outcome.Error = rep.err.Error()
	}
	return rep, p.run.logOutcome(ctx, p.log(), &outcome)
}

func (r *run) logOutcome(ctx context.Context, id memory.LogID, outcome *memory.Outcome) error {
	log, err := memory.Open(ctx, r.store, id)
	if err != nil {
		return err
	}
	outcome.Totals, outcome.Origin.Turn, outcome.TurnStart = log.Totals, r.header.Turn, log.StartOf(r.header.Turn)
	stored := *outcome
	if stored.Output, stored.OutputIn, err = r.storedOutput(ctx, outcome.Output); err != nil {
		return err
	}
	if err := log.Append(ctx, memory.Entry{Kind: memory.KindOutcome, Outcome: &stored}); err != nil {
		return err
	}
	if r.emit != nil && !logid.IsBookkeeping(id.Agent) {
		r.emit(agent.Event{Kind: agent.Finished, Agent: id.Agent, Totals: log.Totals, Result: &agent.Result{RunID: r.id, Outcome: *outcome}})
	}
	return nil
}

// concluded returns the report of a node that has ended for good, or nil.
func (p *place) concluded(ctx context.Context) (*report, error) {
	outcome, err := memory.OutcomeOf(ctx, p.run.store, p.log())
	if err != nil || !outcome.Status.Answered() {
		return nil, err
	}
	if outcome.Status == memory.Partial {
		if used, err := p.used(ctx); err != nil || !used {
			return nil, err // what is missing gets another try
		}
	}
	if outcome, err = longtext.Whole(ctx, p.run.store, p.run.id, outcome); err != nil {
		return nil, err
	}
	rep := &report{Report: schedule.Report{Status: outcome.Status}, output: outcome.Output}
	if outcome.Error != "" {
		rep.err = errors.New(outcome.Error)
	}
	return rep, nil
}

// used reports whether an agent may have built on p's result. A supervisor does not
// count, since it answers afresh when a result changes.
func (p *place) used(ctx context.Context) (bool, error) {
	if p.parent == nil {
		return false, nil
	}
	switch parent := p.parent.node.(type) {
	case *fanOut:
		return false, nil
	case *group:
		for _, role := range parent.dependants[p.name] {
			outcome, err := p.parent.outcomeOf(ctx, role)
			// One that is not an agent has no log while it works.
			_, isAgent := parent.child(role).(*worker)
			if err != nil || outcome.Status != memory.Skipped && (outcome.Status != memory.Pending || !isAgent) {
				return true, err
			}
		}
		return false, nil
	}
	return true, nil
}
