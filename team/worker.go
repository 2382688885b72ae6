package team

import (
	"context"
	"sync"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A worker is the node of one agent. Its children are the members that it delegates
// to, and the writers of its digests.
type worker struct {
	agent     *agent.Agent // nil for a writer of digests
	guest     func() (host.Guest[agent.Event], error)
	group     *group
	member    *member // nil for a writer of digests
	role      string  // as its shared context names it
	timeout   time.Duration
	delegates []string
	digester  *worker
}

func (w *worker) child(name string) node {
	if logid.IsDigest(name) {
		return w.digester
	}
	if m := w.group.members[logid.Role(name)]; m != nil {
		return m.node
	}
	return nil
}

func (w *worker) briefFor(ctx context.Context, p *place, name string) (sharedctx.Brief, error) {
	if logid.IsDigest(name) {
		return host.AssignmentOf(ctx, p.run.store, p.childLog(name))
	}
	return briefSent(ctx, p, name)
}

func (w *worker) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	guest, err := w.guest()
	if err != nil {
		return nil, err
	}
	shared, err := p.run.sharedBy(ctx, p.team())
	if err != nil {
		return nil, err
	}
	h := &memberHost{place: p, worker: w, shared: shared, ended: ended}
	if h.origin, err = p.origin(ctx); err != nil {
		return nil, err
	}
	outcome, err := guest.Work(ctx, h, p.run.emit)

	rep := &report{Report: schedule.Report{Status: outcome.Status}, output: outcome.Output, err: err, approvals: outcome.Approvals}
	rep.handedOff = outcome.Handoff != nil
	if outcome.Status == memory.Paused {
		rep.Children = h.awaited()
	}
	return rep, nil
}

// digesterFor returns the worker that writes a reader's digests. Few readers need one,
// so its agent is made when one does.
func digesterFor(reader *worker) *worker {
	w := &worker{guest: sync.OnceValues(host.GuestOf(reader.agent).Digester), group: reader.group, role: "digest writer for " + reader.role, timeout: reader.timeout}
	w.digester = w // a part that was planned for a larger window is divided again
	return w
}
