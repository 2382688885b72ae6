package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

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
		call, ok := host.CallerOf(ctx).(caller)
		if !ok {
			result, err := a.Run(ctx, r.Brief)
			return result.Output, err
		}
		return call.delegator.delegate(ctx, call.job.call.Key, a.config.Name, r.Brief, a)
	})
	tool.Shape = tools.Digest
	tool.Idempotent, tool.Timeout = true, -1 // a second call goes on from the log of the first
	return tool
}

// runHelper runs an agent that is a tool, in the caller's own slot.
func (d *delegator) runHelper(ctx context.Context, helper *Agent, child, brief string, resumed bool) (string, error) {
	env := d.env
	env.Log, env.Timeout, env.Origin = d.env.Child(child), 0, memory.Origin{}
	env.Depth++
	env.Steps = min(helper.config.Limits.Steps, d.stepLimit())
	env.Role = logid.Child(env.Role, helper.config.Name)
	env.Account = d.env.Account.Within(helper.ownLimits, env.Depth)
	if resumed {
		if err := env.Account.RestoreBelow(ctx, env.Store, env.Log); err != nil {
			return "", host.InterruptError{Err: err}
		}
	}
	timed, cancel := host.WithinTime(ctx, helper.ownLimits)
	defer cancel()
	bound := helper.under(d.agent)
	bound.overtaken = d.closing.Load()

	outcome, err := guest{bound}.Work(timed, host.Solo(env, &sharedctx.Brief{Task: brief}), d.events.emit)
	switch {
	case outcome.Status == memory.Paused:
		return "", errors.Join(tools.ErrPending, err)
	case outcome.Status != memory.Stopped || ctx.Err() != nil:
		return outcome.Output, err
	case env.Account.Refused(err) || timed.Err() != nil:
		return "", fmt.Errorf("%s gave no answer within its own limits: %s", helper.config.Name, err.Error()) // not wrapped: the run goes on
	}
	return "", host.InterruptError{Err: err}
}

// childFor returns the name of the child for a brief, and whether work on it has begun. One
// call may give several briefs, in another order after a resume, and each has its own.
func (d *delegator) childFor(ctx context.Context, first, brief string) (child string, resumed bool, _ error) {
	child = first
	for n := 2; ; n++ {
		task, err := memory.Last(ctx, d.env.Store, d.env.Child(child), memory.KindTask)
		if err != nil {
			return "", false, err
		}
		if (task == nil || task.Text() == brief) && d.helpers.claim(child) {
			return child, task != nil, nil
		}
		child = logid.Again(first, n)
	}
}

// helpersSpend returns what the agents that this one used as tools have spent, at any depth.
func (d *delegator) helpersSpend(ctx context.Context) (sum memory.Spend, err error) {
	logs, err := d.env.Store.Logs(ctx, d.env.Log.Run)
	if err != nil {
		return sum, err
	}
	for _, name := range logs {
		if logid.IsBookkeeping(name) || !strings.HasPrefix(name, d.env.Log.Agent+"/") {
			continue
		}
		spend, known := d.settled[name]
		if !known {
			outcome, err := memory.OutcomeOf(ctx, d.env.Store, memory.LogID{Run: d.env.Log.Run, Agent: name})
			if err != nil {
				return sum, err
			}
			spend = outcome.Totals.Spend
		}
		if logid.FirstStep(name) < d.log.Totals.Steps { // its call has been answered
			d.settled[name] = spend
		}
		sum = sum.Add(spend)
	}
	return sum, nil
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
