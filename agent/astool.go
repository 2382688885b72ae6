package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// A caller is the call that a tool is answering. An agent that is a tool finds it in its context.
type caller struct {
	session *Session
	key     string
}

type callerKey struct{}

// Tool returns the agent as a tool, named as the agent is. Each call gives it a
// brief and nothing of the caller's context. It works within the caller's run:
// the caller's store and client take the place of its own, the caller's hooks wrap
// its own, and an approval pauses both. The caller's limits hold, and so do those
// that it sets itself, for each brief: the caller reads of those as a tool's error.
// It runs in the caller's slot, so ParallelTools bounds how many run at once.
func (a *Agent) Tool(description string) tools.Tool {
	type request struct {
		Brief string `json:"brief" jsonschema:"the task, with all that is needed to do it"`
	}
	tool := tools.New(a.config.Name, description, func(ctx context.Context, r request) (string, error) {
		call, ok := ctx.Value(callerKey{}).(caller)
		if !ok {
			result, err := a.Run(ctx, r.Brief)
			return result.Output, err
		}
		return call.session.delegate(ctx, call.key, a, r.Brief)
	})
	tool.Idempotent, tool.Timeout = true, -1 // a second call goes on from the log of the first
	return tool
}

// delegate runs helper for one of the session's calls.
func (s *Session) delegate(ctx context.Context, callKey string, helper *Agent, brief string) (string, error) {
	if !s.helpers.enter() {
		return "", context.Canceled
	}
	defer s.helpers.working.Done()

	log, resumed, err := s.helperLog(ctx, logid.Delegated(helper.config.Name, callKey), brief)
	if err != nil {
		return "", seat.InterruptError{Err: err}
	}
	depth := s.seat.Depth + 1
	if err := seat.Send(ctx, s.seat.Store, s.seat.Account, log, depth, brief); err != nil {
		return "", err
	}
	place := &seat.Seat{
		Store: s.seat.Store, Log: log, Account: s.seat.Account.Within(helper.ownLimits, depth), Secrets: s.seat.Secrets, Depth: depth,
		Brief: func(context.Context) (seat.Brief, error) { return seat.Brief{Task: brief}, nil },
	}
	if resumed {
		if err := place.Account.RestoreBelow(ctx, place.Store, log); err != nil {
			return "", seat.InterruptError{Err: err}
		}
	}
	timed, cancel := seat.WithinTime(ctx, helper.ownLimits)
	defer cancel()
	bound := helper.under(s.agent)
	bound.overtaken = s.closing.Load()

	result, err := bound.Work(timed, place, s.emit)
	switch {
	case result.Status == memory.Paused:
		return "", errors.Join(tools.ErrPending, err)
	case result.Status != memory.Stopped || ctx.Err() != nil:
		return result.Output, err
	case place.Account.Refused(err) || timed.Err() != nil:
		return "", fmt.Errorf("%s gave no answer within its own limits: %s", helper.config.Name, err.Error()) // not wrapped: the run goes on
	}
	return "", seat.InterruptError{Err: err}
}

// helperLog returns the log for a brief, and whether work on it has begun. One call
// may give several briefs, in another order after a resume, and each has its own.
func (s *Session) helperLog(ctx context.Context, name, brief string) (_ memory.LogID, resumed bool, _ error) {
	log := memory.LogID{Run: s.ID(), Agent: logid.Child(s.seat.Log.Agent, name)}
	for n := 2; ; n++ {
		task, err := memory.Last(ctx, s.seat.Store, log, memory.KindTask)
		if err != nil {
			return log, false, err
		}
		if (task == nil || task.Text() == brief) && s.helpers.claim(log.Agent) {
			return log, task != nil, nil
		}
		log.Agent = logid.Child(s.seat.Log.Agent, logid.Again(name, n))
	}
}

// setLimits returns resolved limits in which those that were not set are lifted.
// A helper's defaults would otherwise undo what its caller allows.
func setLimits(l policy.Limits) (policy.Limits, error) {
	for _, limit := range []*int{&l.Tokens, &l.Depth, &l.Delegations} {
		*limit = cmp.Or(*limit, policy.Unlimited)
	}
	return l.Resolve()
}

// under returns the agent as it works for a caller, whose guards it must not escape.
func (a *Agent) under(outer *Agent) *Agent {
	bound := *a
	bound.config.Hooks, bound.config.Client = slices.Concat(outer.config.Hooks, a.config.Hooks), outer.config.Client
	bound.config.Limits.Steps = min(a.config.Limits.Steps, outer.config.Limits.Steps)
	if len(a.prompt.RedactPatterns) == 0 && !a.prompt.RedactEmails {
		bound.redactor = cmp.Or(outer.redactor, a.redactor)
		bound.prompt.RedactPatterns, bound.prompt.RedactEmails = outer.prompt.RedactPatterns, outer.prompt.RedactEmails
	}
	return &bound
}

// helpers lets a session wait for the agents that its calls started, even when a
// cancelled call has returned without them.
type helpers struct {
	mu      sync.Mutex
	closed  bool
	working sync.WaitGroup
	claimed map[string]bool // the logs that have been given a brief since work began
}

func (h *helpers) set(closed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = closed
	if !closed {
		h.claimed = nil
	}
}

func (h *helpers) open() { h.set(false) }

func (h *helpers) wait() {
	h.set(true)
	h.working.Wait()
}

// claim reports whether a log is still free, and takes it.
func (h *helpers) claim(path string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claimed == nil {
		h.claimed = map[string]bool{}
	}
	free := !h.claimed[path]
	h.claimed[path] = true
	return free
}

func (h *helpers) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.working.Add(1)
	}
	return !h.closed
}
