package team

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A session is a run that takes further requests, each a turn. What is posted to it waits
// in an inbox, a log to which anyone may append, until a turn's header stands for it.

// mail is a message or else a fact.
type mail struct {
	Request *header      `json:"request,omitempty"`
	Fact    *memory.Fact `json:"fact,omitempty"`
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
