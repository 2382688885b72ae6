package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
)

var errEmptyMessage = errors.New("the message is empty")

// beginSession records the first turn of a session. If it has no message, the error is unknown.
func (t *AgentTeam) beginSession(ctx context.Context, id string, req Request, shared *execution, unknown error) (*run, error) {
	first, err := t.turnAfter(ctx, id, req, &header{})
	if err != nil || first == nil {
		return nil, cmp.Or(err, unknown)
	}
	logs, err := t.store.Logs(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, name := range logs {
		if owner := logid.Root(name); owner != "" {
			return nil, fmt.Errorf("the id %s belongs to the agent %q, not to a team; choose another", id, owner)
		}
	}
	return t.begin(ctx, id, first, shared)
}

// nextTurn returns the header of the turn that a request begins, or nil if it goes on with
// the newest. A turn that waits for a person is not given up: a message waits behind it.
func (t *AgentTeam) nextTurn(ctx context.Context, id string, req Request, newest storedTurn) (*header, error) {
	switch {
	case newest.paused && !req.Resume:
		if err := compareRosters(newest.Header.Roster, t.roster); err != nil {
			return nil, err
		}
		return nil, t.answerOrPost(ctx, id, req)
	case newest.paused, req.Resume && newest.End == nil:
		return nil, nil
	}
	next, err := t.turnAfter(ctx, id, req, newest.Header)
	if err != nil || next == nil {
		return nil, err
	}
	_, holder, err := newest.handoffs(ctx, t.store, id)
	if t.root.handsOff() && t.root.carriesOn(holder) { // the team may change between turns
		next.Holder = holder
	}
	return next, err
}

// turnAfter returns the header of a turn that takes up all that has been posted since the last
// and then the request, unless that is a resume. It is nil if there is no message.
func (t *AgentTeam) turnAfter(ctx context.Context, id string, req Request, last *header) (*header, error) {
	waiting, err := t.mailAfter(ctx, id, last.MailTaken)
	if err != nil {
		return nil, err
	}
	taken := last.MailTaken + len(waiting)
	if !req.Resume {
		waiting = append(waiting, mail{Request: t.headerOf(req)})
	}
	if !slices.ContainsFunc(waiting, isMessage) {
		return nil, nil
	}
	next := &header{Labels: last.Labels}
	for _, m := range waiting {
		if isMessage(m) {
			next = joined(next, m.Request)
		}
	}
	next.Started, next.Roster, next.Scope = time.Now(), t.roster, req.Scope
	next.MailTaken, next.Remembered = taken, slices.Clone(last.Remembered)
	next.Turn = 1
	if last.Roster != nil {
		next.Turn += max(last.Turn, 1) // a run that began outside a session has no number
	}
	for _, m := range waiting {
		if !isMessage(m) {
			next.remember(*m.Fact)
			continue
		}
		for _, given := range m.Request.Remembered {
			next.remember(given.Fact)
		}
	}
	return next, nil
}

// joined returns two requests as one. In all but what they say, the newer stands.
func joined(older, newer *header) *header {
	both := *newer
	if older.Task != "" {
		both.Task = strings.TrimSpace(older.Task + "\n\n" + newer.Task)
	}
	both.Images, both.Files = slices.Concat(older.Images, newer.Images), slices.Concat(older.Files, newer.Files)
	if len(both.Labels) == 0 {
		both.Labels = older.Labels
	}
	both.Limits = newer.Limits.Over(older.Limits)
	return &both
}
