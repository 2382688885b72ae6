package team

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/board"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A memberHost is the [host.Host] of a worker's agent for one visit.
type memberHost struct {
	place  *place
	worker *worker
	shared sharedState
	ended  map[string]memory.Status

	mu      sync.Mutex
	pending []string // the children that the agent turns out to wait for
}

func (h *memberHost) Scope() host.Scope {
	p := h.place
	return host.Scope{Store: p.run.team.store, Log: p.log(), Account: p.run.account, Secrets: p.run.secrets, Depth: p.depth, Timeout: h.worker.timeout}
}

func (h *memberHost) Brief(ctx context.Context) (*sharedctx.Brief, error) {
	brief, err := h.place.brief(ctx)
	brief.Context = h.worker.group.shared.For(h.worker.role)
	return &brief, err
}

func (h *memberHost) Peers() host.Peers { return peers{h.shared.board, h.place, h.worker} }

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
	for _, name := range slices.SortedFunc(slices.Values(h.pending), compareNames) {
		children = append(children, schedule.Child{Name: name})
	}
	return children
}

// peers are the [host.Peers] of the worker at a place.
type peers struct {
	*board.Board
	place  *place
	worker *worker
}

func (t peers) Knows(author string) bool {
	w, own := t.worker, t.place.path
	if w.member == nil || w.member == w.group.supervisor || author == own || strings.HasPrefix(author, own+"/") {
		return true
	}
	return w.member.needed[strings.TrimPrefix(author, logid.Child(t.place.team().path, ""))]
}

func (t peers) Logs(ctx context.Context) (map[string]memory.LogID, error) {
	r, team := t.place.run, t.place.team()
	paths, err := r.team.store.Logs(ctx, r.id)
	if err != nil {
		return nil, err
	}
	logs := map[string]memory.LogID{}
	for _, path := range paths {
		name, within := strings.CutPrefix(path, logid.Child(team.path, ""))
		if !within || logid.IsBookkeeping(path) {
			continue
		}
		if peer, err := r.locate(path); err == nil && peer.team().path == team.path {
			logs[name] = peer.log()
		}
	}
	return logs, nil
}
