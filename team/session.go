package team

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A Session is one conversation with a team. It holds nothing but its id and scope, so any
// process that has the team's store can take the next turn. It takes one turn at a
// time, and is [memory.ErrBusy] meanwhile; its other methods may be called at any moment.
type Session struct {
	team  *AgentTeam
	id    string
	scope string // empty for whichever the session has
}

// Session returns the conversation with an id, which goes on from whatever the team's
// store holds of it. An empty id starts a new one. A team without a Store keeps its
// sessions in memory for as long as it lives.
func (t *AgentTeam) Session(id string) (*Session, error) {
	id = cmp.Or(id, logid.NewRun())
	if err := logid.Check("session id", id); err != nil {
		return nil, err
	}
	return &Session{team: t, id: id}, nil
}

// ID returns the id of the session's run in its store.
func (s *Session) ID() string { return s.id }

// Run gives the team a message and returns its answer, as [AgentTeam.Run] does. Limits
// count from that message on. If the last turn is paused, Run first goes on with that;
// while it stays paused, so is the result, and the message waits for [Session.Resume].
// But if a question waits for the user, text is its answer.
func (s *Session) Run(ctx context.Context, text string) (*Result, error) {
	return s.Do(ctx, Request{Task: text})
}

// Resume goes on with the newest turn, and then with what was posted. It repeats no
// finished model call or tool call.
func (s *Session) Resume(ctx context.Context) (*Result, error) {
	return s.Do(ctx, Request{Resume: true})
}

// Do is Run or Resume, with all that a [Request] can say but its id.
func (s *Session) Do(ctx context.Context, req Request) (*Result, error) {
	req.RunID, req.Session, req.Scope = s.id, true, cmp.Or(s.scope, req.Scope)
	return s.team.Do(ctx, req)
}

// Stream is like Run, or like Resume if text is empty, and yields events as [AgentTeam.Stream] does.
func (s *Session) Stream(ctx context.Context, text string) iter.Seq2[Event, error] {
	return s.team.DoStream(ctx, Request{RunID: s.id, Session: true, Scope: s.scope, Task: text, Resume: text == ""})
}

// Post saves a message for the next turn. That follows the turn in progress, or else
// begins at the next Run or Resume, in whichever process that is.
func (s *Session) Post(m agent.Message) error {
	req := Request{RunID: s.id, Session: true, Task: m.Text, Images: m.Images, Files: m.Files, Facts: m.Facts, Labels: m.Labels, Limits: m.Limits}
	if _, err := s.team.runID(req); err != nil {
		return err
	}
	if err := s.enterScope(context.Background()); err != nil {
		return err
	}
	return s.team.post(context.Background(), s.id, req)
}

// Remember saves a fact, which every member has in its prompt from the next turn on.
func (s *Session) Remember(fact memory.Fact) error {
	if err := checkFacts(fact); err != nil {
		return err
	}
	if err := s.enterScope(context.Background()); err != nil {
		return err
	}
	return journal.Append(context.Background(), s.team.store, inboxLog(s.id), mail{Fact: &fact})
}

// Decide saves a decision on one of the session's approvals. Resume goes on from it.
func (s *Session) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	if err := s.checkScope(ctx, approval.Log.Run); err != nil {
		return err
	}
	return s.team.Decide(ctx, approval, d)
}

// Messages returns the conversation as its user has seen it: each message, each question
// from ask_user with its reply, and each answer.
func (s *Session) Messages(ctx context.Context) (messages []*llm.Message, err error) {
	if err := s.checkScope(ctx, s.id); err != nil {
		return nil, err
	}
	turns, err := Turns(ctx, s.team.store, s.id)
	for _, turn := range turns {
		messages = append(messages, &llm.Message{Role: llm.User, Text: turn.Task, Images: turn.Images, Files: turn.Files})
		questions, err := questionsIn(ctx, s.team.store, s.id, turn.Number)
		if err != nil {
			return nil, err
		}
		for _, q := range questions {
			messages = append(messages, &llm.Message{Role: llm.Assistant, Text: q.Text})
			if q.Reply != "" {
				messages = append(messages, &llm.Message{Role: llm.User, Text: q.Reply})
			}
		}
		if turn.Output != "" {
			messages = append(messages, &llm.Message{Role: llm.Assistant, Text: turn.Output})
		}
	}
	return messages, err
}

// Snapshot returns the state of the context of the member that holds the conversation.
func (s *Session) Snapshot(ctx context.Context) (policy.Snapshot, error) {
	if err := s.checkScope(ctx, s.id); err != nil {
		return policy.Snapshot{}, err
	}
	newest, err := readRun(ctx, s.team.store, s.id)
	if err != nil {
		return policy.Snapshot{}, err
	}
	_, holder, err := newest.handoffs(ctx, s.team.store, s.id)
	if err != nil {
		return policy.Snapshot{}, err
	}
	root := s.team.root
	holder = cmp.Or(holder, root.writer)
	if !root.carriesOn(holder) {
		return policy.Snapshot{}, errors.New("no one agent holds the conversation; set Context.MonitorPath for the snapshots of all members")
	}
	env := host.Env{Store: s.team.store, Log: memory.LogID{Run: s.id, Agent: holder}, Secrets: secrets.Of(s.team.store, s.id, false)}
	if err := env.Secrets.Sync(ctx); err != nil {
		return policy.Snapshot{}, err
	}
	w, _ := root.child(holder).(*worker)
	return host.GuestOf(w.agent).Snapshot(ctx, env)
}
