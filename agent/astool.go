package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

type callerKey struct{}

// Tool returns the agent as a tool, named as the agent is. Each call gives it a
// brief and nothing of the caller's context. It works within the caller's run:
// the caller's store, client and limits take the place of its own, the lower step
// limit holds, the caller's hooks wrap its own, and an approval pauses both. It
// runs in the caller's slot, so ParallelTools bounds how many run at once.
func (a *Agent) Tool(description string) tools.Tool {
	type request struct {
		Brief string `json:"brief" jsonschema:"the task, with all that is needed to do it"`
	}
	tool := tools.New(a.config.Name, description, func(ctx context.Context, r request) (string, error) {
		caller, ok := ctx.Value(callerKey{}).(*Session)
		if !ok {
			result, err := a.Run(ctx, r.Brief)
			return result.Output, err
		}
		return caller.delegate(ctx, a, r.Brief)
	})
	tool.Idempotent, tool.Timeout = true, -1 // a second call goes on from the log of the first
	return tool
}

// delegate runs helper for one of the session's calls.
func (s *Session) delegate(ctx context.Context, helper *Agent, brief string) (string, error) {
	if !s.helpers.enter() {
		return "", context.Canceled
	}
	defer s.helpers.working.Done()

	place := &seat.Seat{
		Store: s.seat.Store, Account: s.seat.Account, Secrets: s.seat.Secrets, Depth: s.seat.Depth + 1,
		Log:   memory.LogID{Run: s.ID(), Agent: logid.Child(s.seat.Log.Agent, logid.Delegated(helper.config.Name, tools.CallKey(ctx)))},
		Brief: func(context.Context) (seat.Brief, error) { return seat.Brief{Task: brief}, nil },
	}
	if err := seat.Send(ctx, place.Store, place.Account, place.Log, place.Depth, brief); err != nil {
		return "", err
	}
	result, err := helper.under(s.agent).Work(ctx, place, s.emit)
	switch {
	case result.Status == memory.Paused:
		return "", errors.Join(tools.ErrPending, err)
	case result.Status == memory.Stopped && ctx.Err() == nil:
		return "", seat.InterruptError{Err: err}
	}
	return result.Output, err
}

// under returns the agent as it works for a caller, whose guards it must not escape.
func (a *Agent) under(caller *Agent) *Agent {
	bound := *a
	bound.config.Hooks, bound.config.Client = slices.Concat(caller.config.Hooks, a.config.Hooks), caller.config.Client
	bound.config.Limits.Steps = min(a.config.Limits.Steps, caller.config.Limits.Steps)
	if len(a.prompt.RedactPatterns) == 0 && !a.prompt.RedactEmails {
		bound.redactor = cmp.Or(caller.redactor, a.redactor)
		bound.prompt.RedactPatterns, bound.prompt.RedactEmails = caller.prompt.RedactPatterns, caller.prompt.RedactEmails
	}
	return &bound
}

// helpers lets a session wait for the agents that its calls started, even when a
// cancelled call has returned without them.
type helpers struct {
	mu      sync.Mutex
	closed  bool
	working sync.WaitGroup
}

func (h *helpers) set(closed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = closed
}

func (h *helpers) open() { h.set(false) }

func (h *helpers) wait() {
	h.set(true)
	h.working.Wait()
}

func (h *helpers) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.working.Add(1)
	}
	return !h.closed
}
