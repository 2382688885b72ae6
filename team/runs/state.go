package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// An order tells whichever process has a run, or takes it up next, what a person wants.
type order struct {
	At int `json:"at"` // the length of the run's log when it was given

	Cancel bool `json:"cancel,omitempty"`

	// The decision is already saved where its agent reads it.
	matter
	Agent    string          `json:"agent,omitempty"`
	Decision *agent.Decision `json:"decision,omitempty"`
}

// A matter is a call's approval, or one of its questions.
type matter struct {
	Key    string `json:"key,omitempty"`
	Number int    `json:"number,omitempty"` // of the question
}

func matterOf(a memory.Approval) matter { return matter{KeyOf(a), a.Number} }

func (m matter) among(approvals []memory.Approval) *memory.Approval {
	for i := range approvals {
		if matterOf(approvals[i]) == m {
			return &approvals[i]
		}
	}
	return nil
}

func ordersOf(runID string) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: runID}, "orders")
}

// give saves an order, and carries it out if this process can.
func (m *Manager) give(ctx context.Context, runID string, o order) error {
	ctx = context.WithoutCancel(ctx) // a saved decision must not be left without its order
	s, err := readEnding(ctx, m.store, runID)
	if err != nil {
		return err
	}
	o.At = s.length
	if err := journal.Append(ctx, m.store, ordersOf(runID), o); err != nil {
		return err
	}
	m.feeds.touch(runID, everyLog)
	if m.config.Team == nil {
		return nil
	}
	if err := m.relay(ctx, runID, o); err != nil {
		return err
	}
	return m.takeUp(ctx, runID)
}

// A state is what the store says of a run, short of its agents' logs.
type state struct {
	length int            // of the run's log
	ending *runlog.Ending // nil unless that is its newest entry
	orders []order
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
	if s.ending != nil {
		return s.length - 2
	}
	return s.length - 1
}

func (s *state) paused() bool { return s.ending != nil && s.ending.Status == memory.Paused }

// cancelled reports whether the run has been told to stop since it last started or resumed.
func (s *state) cancelled() bool {
	return slices.ContainsFunc(s.orders, func(o order) bool { return o.Cancel && o.At >= s.opened() })
}

func (s *state) decisionOn(about matter) *agent.Decision {
	for _, o := range s.orders {
		if o.matter == about && o.Decision != nil {
			return o.Decision
		}
	}
	return nil
}

// released reports whether a decision came too late for the run to take it up before it paused.
func (s *state) released(waiting []memory.Approval) bool {
	return slices.ContainsFunc(s.orders, func(o order) bool {
		return o.At >= s.opened() && o.among(waiting) != nil
	})
}

// lay returns a result as it stands once the orders are taken into account.
func (s *state) lay(result *team.Result) *Run {
	run := &Run{Result: *result, state: s}
	switch {
	case s.ending.Final():
		run.Approvals, run.Cancelled = nil, errors.Is(s.ending.Err(), context.Canceled)
	case s.cancelled():
		run.Status, run.Output, run.Error, run.Missing, run.Approvals = memory.Running, "", "", nil, nil
	case !s.paused() || s.released(result.Approvals):
		run.Status, run.Output, run.Error, run.Missing = memory.Running, "", "", nil
	}
	run.Approvals = slices.DeleteFunc(run.Approvals, func(a memory.Approval) bool { return s.decisionOn(matterOf(a)) != nil })
	return run
}
