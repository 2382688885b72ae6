package team

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
)

// A worker is the node of one agent. Its children are the members that it delegates
// to, and the writers of its digests.
type worker struct {
	agent     func() (*agent.Agent, error)
	group     *group
	member    *member // nil for a writer of digests
	role      string  // as its shared context names it
	timeout   time.Duration
	delegates []string
	digester  *worker
}

func lazyAgent(config agent.Config) func() (*agent.Agent, error) {
	return sync.OnceValues(func() (*agent.Agent, error) { return agent.New(config) })
}

func (w *worker) child(name string) node {
	if isDigest(name) {
		return w.digester
	}
	if m := w.group.members[logid.Role(name)]; m != nil {
		return m.node
	}
	return nil
}

// A visit collects the children that a worker turns out to wait for.
type visit struct {
	*place
	ended map[string]memory.Status

	mu      sync.Mutex
	pending []string
}

func (v *visit) waitFor(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.pending = append(v.pending, name)
}

func (v *visit) children() (children []schedule.Child) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, name := range slices.SortedFunc(slices.Values(v.pending), compareNames) {
		children = append(children, schedule.Child{Name: name})
	}
	return children
}

func (w *worker) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	a, err := w.agent()
	if err != nil {
		return nil, err
	}
	team := p.team()
	commons, err := p.run.commonsOf(ctx, team)
	if err != nil {
		return nil, err
	}
	v := &visit{place: p, ended: ended}
	s := &seat.Seat{
		Store: p.run.team.store, Log: p.log(), Account: p.run.account, Secrets: p.run.secrets, Depth: p.depth, Timeout: w.timeout,
		Board: commons.board, Pool: commons.pool, Team: team.path, Condense: v.condense,
		Brief: func(ctx context.Context) (seat.Brief, error) {
			brief, err := p.brief(ctx)
			brief.Task = w.task(brief.Task)
			return brief, err
		},
		Knows: func(author string) bool { return w.knows(p, team, author) },
		IsPeer: func(path string) bool {
			peer, err := p.run.locate(path)
			return err == nil && peer.team().path == team.path
		},
	}
	if len(w.delegates) > 0 {
		s.DelegateTool = delegateName
	}
	result, err := a.Work(context.WithValue(ctx, visitKey{}, v), s, p.run.emit)

	rep := &report{Report: schedule.Report{Status: result.Status}, output: result.Output, err: err, approvals: result.Approvals}
	if result.Status == memory.Paused {
		rep.Children = v.children()
	}
	return rep, nil
}

// task puts the shared context, targeted at the worker's role, before what it is asked.
func (w *worker) task(asked string) string {
	if asked != "" {
		asked = "Task: " + asked
	}
	return paragraphs(w.group.shared.For(w.role), asked)
}

func (w *worker) briefFor(ctx context.Context, p *place, name string) (seat.Brief, error) {
	if isDigest(name) {
		return assignmentOf(ctx, p, name)
	}
	return briefSent(ctx, p, name)
}

// knows reports whether the worker at p has no use for an excerpt of the result at a path.
func (w *worker) knows(p, team *place, author string) bool {
	if w.member == nil || w.member == w.group.supervisor || strings.HasPrefix(author, p.path+"/") {
		return true
	}
	return w.member.needed[strings.TrimPrefix(author, logid.Child(team.path, ""))]
}
