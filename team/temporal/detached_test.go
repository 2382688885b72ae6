package temporal_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
)

func (n *node) manager(t *testing.T) *runs.Manager {
	m, err := runs.New(runs.Config{Team: n.local, Name: "shop", Driver: n.Runner})
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

// awaitEvent returns the first event of a kind.
func awaitEvent(t *testing.T, m *runs.Manager, id string, kind agent.EventKind) runs.Event {
	t.Helper()
	seen := 0
	for e, err := range m.Watch(t.Context(), id, runs.Watch{}) {
		must(t, err)
		seen++
		if e.Number != seen {
			t.Fatalf("event %d is %+v", seen, e)
		}
		if e.Kind == kind {
			return e
		}
	}
	t.Fatalf("the run ended without %s", kind)
	return runs.Event{}
}

func TestADetachedRunOutlivesItsStarterAndIsDecidedElsewhere(t *testing.T) {
	t.Parallel()
	s, cfg := newSite(t), shop.Config(nil, func(context.Context, string) error { return nil })
	starter, other := s.node(t, cfg).manager(t), s.node(t, cfg).manager(t)
	other.Recover()
	id, err := starter.Start(t.Context(), team.Request{Task: "refund order-7"})
	must(t, err)
	starter.Close()
	s.working(t, cfg)

	asked := awaitEvent(t, other, id, agent.ApprovalNeeded)
	must(t, other.Decide(t.Context(), id, asked.CallID, agent.Decision{Approve: true}))
	if end := awaitEvent(t, other, id, team.RunFinished); end.Status != memory.Done || !strings.HasSuffix(end.Output, "paid") {
		t.Errorf("it ends with %+v", end)
	}
}

func TestADetachedRunIsCancelledElsewhere(t *testing.T) {
	for _, at := range []agent.EventKind{runs.ToolCalled, runs.RunPaused} {
		t.Run(string(at), func(t *testing.T) {
			t.Parallel()
			s, cfg := newSite(t), shop.Config(nil, func(ctx context.Context, _ string) error {
				if at == runs.ToolCalled {
					<-ctx.Done()
				}
				return ctx.Err()
			})
			s.Heartbeat = 3 * time.Second
			starter, other := s.working(t, cfg).manager(t), s.node(t, cfg).manager(t)
			id, err := starter.Start(t.Context(), team.Request{Task: "refund order-7"})
			must(t, err)
			awaitEvent(t, other, id, at)
			must(t, other.Cancel(t.Context(), id))
			end := awaitEvent(t, other, id, team.RunFinished)
			run, err := other.Get(t.Context(), id)
			must(t, err)
			if end.Status != memory.Partial || !run.Cancelled {
				t.Errorf("it ends with %+v, and is %+v", end, run)
			}
		})
	}
}
