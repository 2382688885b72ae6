package team

import (
	"context"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A memberHost is the [host.Host] of a worker's agent for one visit.
type memberHost struct {
	place  *place
	worker *worker
	shared sharedState
	origin memory.Origin
	ended  map[string]memory.Status

	mu      sync.Mutex
	pending []string // the children that the agent turns out to wait for
}

func (h *memberHost) Env() host.Env {
	p := h.place
	return host.Env{
		Store: p.run.store, Log: p.log(), Account: p.run.account, Secrets: p.run.secrets,
		Depth: p.depth, Steps: p.run.limits.Steps, Timeout: h.worker.timeout, Origin: h.origin,
		Scope: p.run.scope, Role: p.role(),
	}
}

func (h *memberHost) Brief(ctx context.Context) (*sharedctx.Brief, error) {
	brief, err := h.place.brief(ctx)
	brief.Context = h.worker.group.shared.For(h.worker.role)
	return &brief, err
}

func (h *memberHost) History(ctx context.Context, last *memory.Origin) (sharedctx.History, error) {
	p := h.place
	history := sharedctx.History{Facts: p.run.header.factsSince(last)}
	if p.depth > 0 || h.worker.member == nil { // a delegate has its brief, and a writer of digests its part
		return history, nil
	}
	err := p.run.readHistory(ctx, p.path, last, &history)
	return history, err
}

func (h *memberHost) Peers() host.Peers { return peers{h} }

func (h *memberHost) Budget() host.Budget { return h.shared.budget }

// Await has the agent give up its slot until the scheduler has run the child.
func (h *memberHost) Await(ctx context.Context, child string) (*memory.Outcome, error) {
	outcome, err := h.place.outcomeOf(ctx, child)
	if err != nil {
		return nil, err
	}
	// A failure from before a resume gets another try.
	if _, ended := h.ended[child]; ended || outcome.Status.Answered() {
		return outcome, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pending = append(h.pending, child)
	return nil, nil
}

func (h *memberHost) awaited() (children []schedule.Child) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range slices.SortedFunc(slices.Values(h.pending), logid.CompareNames) {
		children = append(children, schedule.Child{Name: name})
	}
	return children
}
