package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// DelegateTool is the name of the tool with which a member of a team sends briefs.
const DelegateTool = "delegate"

// A Caller is the call of an agent that a tool is answering.
type Caller interface {
	// Delegate sends a brief to a member of the agent's team, and returns what the tool should.
	Delegate(ctx context.Context, role, brief string) (string, error)
	// HandOff ends the agent's work on the request, if the call succeeds, once all its calls are answered.
	HandOff(h memory.Handoff) error
}

type callerKey struct{}

// WithCaller returns the context in which a tool answers a call. The caller goes by context
// because users' hooks and tools wrap our tools, and hand nothing else on to them.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the caller of a tool, or nil if it is no agent.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// Send saves the brief for a child, and counts that child against the run's limits, once
// however often it is asked. The error is for the sender's tool to return: the model reads
// of a limit and can finish without, and any other error interrupts.
func (e Env) Send(ctx context.Context, child, brief string) error {
	log := e.Child(child)
	saved, err := BriefOf(ctx, e.Store, log)
	if err == nil && saved == "" {
		err = journal.Append(ctx, e.Store, briefLog(log), brief)
	}
	if err == nil {
		err = e.Account.Delegate(ctx, log.Agent, e.Depth+1)
	}
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		err = journal.Append(ctx, e.Store, refusalLog(log), limit.Error())
		if err == nil {
			return fmt.Errorf("nobody was sent: %w; finish with what you have", limit)
		}
	}
	if err != nil {
		return InterruptError{err}
	}
	return nil
}

// BriefOf returns the brief that was sent to the agent of a log, or "".
func BriefOf(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	return firstIn(ctx, store, briefLog(log))
}

// RefusalOf returns why the agent of a log was not started, or "".
func RefusalOf(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	return firstIn(ctx, store, refusalLog(log))
}

func briefLog(of memory.LogID) memory.LogID   { return logid.Bookkeeping(of, "brief") }
func refusalLog(of memory.LogID) memory.LogID { return logid.Bookkeeping(of, "refusal") }

func firstIn(ctx context.Context, store memory.Store, log memory.LogID) (string, error) {
	all, err := journal.All[string](ctx, store, log)
	if len(all) == 0 {
		return "", err
	}
	return all[0], err
}
