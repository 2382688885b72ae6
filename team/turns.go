package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
)

// A session is a run that takes further requests, each a turn. What is posted to it waits
// in an inbox, a log to which anyone may append, until a turn's header stands for it.

var errEmptyMessage = errors.New("the message is empty")

// mail is a message or else a fact.
type mail struct {
	Request *header      `json:"request,omitempty"`
	Fact    *memory.Fact `json:"fact,omitempty"`
}

// remembered is a fact of a session, and the turn from which it holds.
type remembered struct {
	memory.Fact
	Turn int `json:"turn"`
}

func inboxLog(id string) memory.LogID { return logid.Bookkeeping(memory.LogID{Run: id}, "inbox") }

// mailAfter returns what no turn stands for yet.
func (t *AgentTeam) mailAfter(ctx context.Context, id string, taken int) (all []mail, err error) {
	for e, err := range memory.Entries(ctx, t.store, inboxLog(id), taken) {
		if err != nil {
			return nil, err
		}
		var m mail
		if err := json.Unmarshal(e.Data, &m); err != nil {
			return nil, fmt.Errorf("%w: entry %d of the inbox: %w", memory.ErrFormat, e.Pos, err)
		}
		all = append(all, m)
	}
	return all, nil
}

func (t *AgentTeam) post(ctx context.Context, id string, req Request) error {
	h := t.headerOf(req)
	h.Roster = nil
	return journal.Append(ctx, t.store, inboxLog(id), mail{Request: h})
}

// answerOrPost takes a message to a paused turn as the answer to a question for the user, if
// one waits and the message is only text. Any other is kept for the next turn.
func (t *AgentTeam) answerOrPost(ctx context.Context, id string, req Request) error {
	if len(req.Images)+len(req.Files) > 0 {
		return t.post(ctx, id, req)
	}
	paused, err := Load(ctx, t.store, id)
	if err != nil {
		return err
	}
	switch answered, err := agent.Answer(ctx, t.store, paused.Approvals, req.Task); {
	case err != nil:
		return err
	case !answered:
		return t.post(ctx, id, req)
	}
	for _, fact := range req.Facts {
		if err := journal.Append(ctx, t.store, inboxLog(id), mail{Fact: &fact}); err != nil {
			return err
		}
	}
	if req.Limits == (policy.Limits{}) {
		return nil
	}
	return journal.Append(ctx, t.store, memory.RunLog(id), runRecord{AnswerLimits: req.Limits})
}

func isMessage(m mail) bool { return m.Request != nil }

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
	next := &header{Labels: last.Labels}
	if !slices.ContainsFunc(waiting, isMessage) {
		return nil, nil
	}
	for _, m := range waiting {
		if isMessage(m) {
			next = joined(next, m.Request)
		}
	}
	next.Started, next.Roster, next.Scope = time.Now(), t.roster, req.Scope
	next.Turn, next.MailTaken, next.Remembered = max(last.Turn, 1)+1, taken, slices.Clone(last.Remembered)
	if last.Roster == nil {
		next.Turn = 1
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

// remember has a fact hold from the header's turn on, unless it holds already.
func (h *header) remember(fact memory.Fact) {
	if slices.ContainsFunc(h.Remembered, func(old remembered) bool { return old.Fact == fact }) {
		return
	}
	h.Remembered = slices.DeleteFunc(h.Remembered, func(old remembered) bool { return old.Key == fact.Key })
	h.Remembered = append(h.Remembered, remembered{fact, h.Turn})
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

// converse takes a request through do and then, in a session, any message that waits behind it.
func (t *AgentTeam) converse(ctx context.Context, req Request, do func(context.Context, Request) (*Result, error)) (*Result, error) {
	var earlier []*Result
	for {
		result, err := do(ctx, req)
		if !req.Session && !req.Resume || result.Status == memory.Paused || result.Started.IsZero() || ctx.Err() != nil || !t.hasMessage(ctx, result.RunID) {
			result.Earlier = earlier
			return result, err
		}
		earlier = append(earlier, result)
		req = Request{RunID: result.RunID, Resume: true}
	}
}

// hasMessage reports whether a message is known to wait behind a turn that has ended.
func (t *AgentTeam) hasMessage(ctx context.Context, id string) bool {
	newest, err := readRun(ctx, t.store, id)
	if err != nil || newest.End == nil {
		return false
	}
	waiting, _ := t.mailAfter(ctx, id, newest.Header.MailTaken) // the next request reads it again
	return slices.ContainsFunc(waiting, isMessage)
}

// factsSince returns the session's facts that are new to an agent which last worked on a request.
func (h *header) factsSince(last *memory.Origin) (facts []memory.Fact) {
	for _, r := range h.Remembered {
		if last == nil || r.Turn > last.Turn {
			facts = append(facts, r.Fact)
		}
	}
	return facts
}

// readHistory gives the agent at a path the exchanges since the request that it last worked on.
func (r *run) readHistory(ctx context.Context, path string, last *memory.Origin, history *sharedctx.History) error {
	from := 1
	switch {
	case last != nil:
		from = max(last.Turn, 1)
	case !r.team.root.carriesOn(path):
		from = max(1, r.header.Turn-sharedctx.RecentTurns)
		history.LeftOut = from - 1
	}
	if from >= r.header.Turn {
		return nil
	}
	for stored, err := range turnsBackward(ctx, r.store, r.id) {
		if err != nil {
			return err
		}
		turn := stored.public()
		exchange := sharedctx.Exchange{Turn: turn.Number, User: turn.Task, Answerer: turn.Answerer, Answer: turn.Output}
		tookPart := last != nil && turn.Number == from
		if tookPart {
			exchange.User = ""
		}
		if turn.Number < r.header.Turn && (!tookPart || turn.Answerer != path) {
			if exchange.Questions, err = r.questionsFor(ctx, path, turn.Number); err != nil {
				return err
			}
			history.Exchanges = append(history.Exchanges, exchange)
		}
		if turn.Number <= from {
			break
		}
	}
	slices.Reverse(history.Exchanges)
	return nil
}

// A Turn is one request of a run, and what has come of it.
type Turn struct {
	Number  int         `json:"number"` // from 1
	Started time.Time   `json:"started"`
	Task    string      `json:"task"`
	Images  []llm.Image `json:"-"`
	Files   []llm.File  `json:"-"`

	Status   memory.Status `json:"status"`
	Output   string        `json:"output"`
	Error    string        `json:"error,omitempty"`
	Answerer string        `json:"answerer,omitempty"` // the member that had the last word; empty if several make up the answer
	Handoffs []Handoff     `json:"handoffs,omitempty"`
	Spend    memory.Spend  `json:"spend"`
}

func (s storedTurn) public() Turn {
	h, end := s.Header, s.ending()
	return Turn{
		Number: max(h.Turn, 1), Started: h.Started, Task: h.Task, Images: h.Images, Files: h.Files,
		Status: end.Status, Output: end.Output, Error: end.Error, Answerer: end.Answerer, Handoffs: end.Handoffs, Spend: end.Spend,
	}
}

// Turns reads the turns of a session from a store, oldest first. Any other run has one.
func Turns(ctx context.Context, store memory.Store, runID string) (turns []Turn, err error) {
	for stored, err := range turnsBackward(ctx, store, runID) {
		if err != nil {
			return nil, err
		}
		turns = append(turns, stored.public())
	}
	slices.Reverse(turns)
	return turns, nil
}
