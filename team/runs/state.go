package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// A state is what the store says of a run, short of its agents' logs.
type state struct {
	length int            // of the run's log
	ending *runlog.Ending // nil unless that is its newest entry
	orders orders
}

func readEnding(ctx context.Context, store memory.Store, runID string) (*state, error) {
	last, err := memory.Last(ctx, store, memory.RunLog(runID), "")
	if err != nil {
		return nil, err
	}
	if last == nil || isPosted(memory.RunLog(runID), last) {
		return nil, unknownRun(runID)
	}
	ending, err := runlog.EndingOf(last)
	return &state{length: last.Pos + 1, ending: ending}, err
}

// isPosted reports whether an entry only puts a session in its scope, ahead of the first turn.
func isPosted(log memory.LogID, e *memory.Entry) bool {
	info := memory.InfoIn(log, e)
	return info != nil && info.Labels[team.PostedLabel] != ""
}

func readState(ctx context.Context, store memory.Store, runID string) (*state, error) {
	s, err := readEnding(ctx, store, runID)
	if err != nil {
		return nil, err
	}
	s.orders, err = journal.All[order](ctx, store, ordersOf(runID))
	return s, err
}

func unknownRun(runID string) error { return fmt.Errorf("%w: %q", team.ErrUnknownRun, runID) }

// opened returns the position at which the run last started or resumed.
func (s *state) opened() int {
	newest := s.length - 1
	if s.ending != nil {
		return newest - 1
	}
	return newest
}

func (s *state) paused() bool { return s.ending != nil && s.ending.Status == memory.Paused }

// ordered reports whether an order of some sort has been given since the run last started or resumed.
func (s *state) ordered(sort func(order) bool) bool {
	return slices.ContainsFunc(s.orders, func(o order) bool { return o.At >= s.opened() && sort(o) })
}

// cancelled reports whether the run has since been told to stop.
func (s *state) cancelled() bool {
	return s.ordered(func(o order) bool { return o.Cancel })
}

// decidedLate reports whether a decision came too late for the run to take it up before it paused.
func (s *state) decidedLate(waiting []memory.Approval) bool {
	return s.ordered(func(o order) bool { return o.among(waiting) != nil })
}

// runOf returns a result as it stands once the orders are taken into account.
func (s *state) runOf(result *team.Result) *Run {
	run := &Run{Result: *result, orders: s.orders}
	switch {
	case s.ending.Final():
		run.Approvals, run.Cancelled = nil, errors.Is(s.ending.Err(), context.Canceled)
	case s.cancelled():
		run.Status, run.Output, run.Error, run.Missing, run.Approvals = memory.Running, "", "", nil, nil
	case !s.paused() || s.decidedLate(result.Approvals):
		run.Status, run.Output, run.Error, run.Missing = memory.Running, "", "", nil
	}
	run.Approvals = slices.DeleteFunc(run.Approvals, func(a memory.Approval) bool { return s.orders.decisionOn(idOf(a)) != nil })
	return run
}
