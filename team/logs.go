package team

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/longtext"
)

// outcomeIn returns where a log stands in one turn, with the totals of that turn alone. A long output is left in the store.
func outcomeIn(ctx context.Context, store memory.Store, log memory.LogID, turn int) (*memory.Outcome, error) {
	outcome, err := memory.OutcomeOf(ctx, store, log)
	if err != nil || turn <= 1 {
		return outcome, err
	}
	if carriesOn := logid.Root(log.Agent) == log.Agent; carriesOn && outcome.Origin.Turn != turn {
		return &memory.Outcome{Status: memory.Pending}, nil
	}
	inTurn := *outcome
	inTurn.Totals = outcome.Totals.Since(outcome.TurnStart.Totals)
	return &inTurn, nil
}

// storedOutput returns what an entry is to hold of an output: that itself, or else the log in which
// it is now saved. A store in memory copies no text, and so is best left to share it.
func (r *run) storedOutput(ctx context.Context, output string) (short, savedIn string, err error) {
	if _, inMemory := r.team.store.(*memory.InMemory); inMemory || !longtext.IsLong(output) {
		return output, "", nil
	}
	savedIn, err = longtext.Save(context.WithoutCancel(ctx), r.store, r.id, output)
	return "", savedIn, err
}

// logAt returns the log at a path. A member that is one agent has the same in every turn
// of a session. So do those that it starts, whose names hold its step.
func (r *run) logAt(path string) memory.LogID {
	if !r.team.root.carriesOn(logid.Root(path)) {
		path = logid.InTurn(r.header.Turn, path)
	}
	return memory.LogID{Run: r.id, Agent: path}
}

// carriesOn reports whether a child is a member that is one agent.
func (g *group) carriesOn(name string) bool {
	m := g.member(name)
	if m == nil || m.role != name {
		return false
	}
	_, isAgent := m.node.(*worker)
	return isAgent
}

// appendOnce adds a value to a log unless that has it already, and returns where it stands, from 0.
func appendOnce[T comparable](ctx context.Context, store memory.Store, log memory.LogID, value T) (int, error) {
	var logged []T
	j := journal.New(journal.Place{Store: store, Log: log, Remote: true}, func(old T) { logged = append(logged, old) })
	err := j.Update(ctx, func() (*T, error) {
		if slices.Contains(logged, value) {
			return nil, nil
		}
		return &value, nil
	})
	return slices.Index(logged, value), err
}
