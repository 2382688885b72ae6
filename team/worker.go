package team

import (
	"context"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/memory"
)

// A worker is the node of one agent. Its children are the members that it delegates to.
type worker struct {
	agent   *agent.Agent
	group   *group
	member  *member
	role    string // as its shared context names it
	timeout time.Duration
}

func (w *worker) child(name string) node {
	if m := w.group.members[logid.Role(name)]; m != nil {
		return m.node
	}
	return nil
}

func (w *worker) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	team := p.team()
	commons, err := p.run.commonsOf(ctx, team)
	if err != nil {
		return nil, err
	}
	sent := &delegations{from: p, ended: ended}
	result, err := w.agent.Work(context.WithValue(ctx, delegationsKey{}, sent), &seat.Seat{
		Store: p.run.team.store, Log: p.log(), Account: p.run.account, Secrets: p.run.secrets, Depth: p.depth, Timeout: w.timeout,
		Board: commons.board, Pool: commons.pool, Team: team.path,
		Brief: func(ctx context.Context) (seat.Brief, error) { return w.brief(ctx, p) },
		Knows: func(author string) bool { return w.knows(p, team, author) },
		IsPeer: func(path string) bool {
			peer, err := p.run.locate(path)
			return err == nil && peer.team().path == team.path
		},
	}, p.run.emit)

	rep := &report{Report: schedule.Report{Status: result.Status}, output: result.Output, err: err, approvals: result.Approvals}
	if result.Status == memory.Paused {
		rep.Children = sent.pending()
	}
	return rep, nil
}

// brief puts the shared context, targeted at the worker's role, before its task.
func (w *worker) brief(ctx context.Context, p *place) (seat.Brief, error) {
	brief, err := p.brief(ctx)
	if brief.Task != "" {
		brief.Task = "Task: " + brief.Task
	}
	brief.Task = paragraphs(w.group.shared.For(w.role), brief.Task)
	return brief, err
}

// knows reports whether the worker at p gets the result at a path in full.
func (w *worker) knows(p, team *place, author string) bool {
	if w.member == w.group.supervisor || strings.HasPrefix(author, p.path+"/") {
		return true
	}
	return w.member.needed[strings.TrimPrefix(author, logid.Child(team.path, ""))]
}
