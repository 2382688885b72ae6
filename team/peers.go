package team

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// peers are the [host.Peers] of a member.
type peers struct{ *memberHost }

func (t peers) News(ctx context.Context, told memory.Peers) ([]sharedctx.Post, []memory.Fact, error) {
	posts, facts, err := t.shared.board.News(ctx, told)
	if err == nil && t.shared.facts != t.shared.board {
		_, facts, err = t.shared.facts.News(ctx, told)
	}
	return posts, facts, err
}

func (t peers) Boards() (results, facts string) { return t.shared.board.Name, t.shared.facts.Name }

func (t peers) LabelsOf(ctx context.Context, turn int) (map[string]string, error) {
	for stored, err := range turnsBackward(ctx, t.place.run.store, t.place.run.id) {
		if err != nil {
			return nil, err
		}
		if stored.Header.Turn <= turn {
			return stored.Header.Labels, nil
		}
	}
	return nil, fmt.Errorf("%w: the run has no turn %d", memory.ErrFormat, turn)
}

func (t peers) Owns(tool string) bool {
	return tool == host.DelegateTool && len(t.worker.delegates) > 0 || tool == handoffToolName && t.worker.group.handsOff()
}

func (t peers) PostFact(ctx context.Context, fact memory.Fact, admit func([]memory.Fact) error) error {
	return t.shared.facts.PostFact(ctx, fact, admit)
}

func (t peers) CheckHandoff() error {
	switch {
	case logid.IsDelegated(t.place.name):
		return errors.New("you are working on a member's brief, not talking to the user; answer the brief")
	case t.origin.Handoffs >= MaxHandoffs:
		return fmt.Errorf("this message has been handed on %d times, and goes no further; answer the user yourself", t.origin.Handoffs)
	}
	return nil
}

func (t peers) Knows(author string) bool {
	if t.origin.Handoffs > 0 && t.shared.budget == nil {
		return true // the results of its sender's delegates are its sender's
	}
	w, own := t.worker, t.place.path
	if w.member == nil || w.member == w.group.supervisor || author == own || strings.HasPrefix(author, own+"/") {
		return true
	}
	return w.member.needed[strings.TrimPrefix(author, logid.Child(t.place.team().path, ""))]
}

func (t peers) Logs(ctx context.Context) (map[string]memory.LogID, error) {
	r, team := t.place.run, t.place.team()
	paths, err := r.store.Logs(ctx, r.id)
	if err != nil {
		return nil, err
	}
	logs := map[string]memory.LogID{}
	if team.parent == nil && r.header.Turn > 1 {
		for _, m := range r.team.root.everyone { // who may last have worked in an earlier turn
			if r.team.root.carriesOn(m.role) {
				paths = append(paths, m.role)
			}
		}
	}
	for _, log := range paths {
		path := logid.Path(log)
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
