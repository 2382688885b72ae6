package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/internal/stream"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// A Session is one conversation with an agent. It does one thing at a time, and
// is [memory.ErrBusy] meanwhile; Post and Remember may be called at any moment.
type Session struct {
	agent *Agent
	store memory.Store
	log   memory.LogID
	scope *scope.Scope // nil if it has none
	owned atomic.Bool  // the id is known not to be another agent's, or a scope's

	busy sync.Mutex // guards loop
	loop *loop
}

// Session returns the conversation with an id, which goes on from whatever the
// agent's store holds of it. An empty id starts a new one.
func (a *Agent) Session(id string) (*Session, error) {
	id = cmp.Or(id, logid.NewRun())
	if err := logid.Check("session id", id); err != nil {
		return nil, err
	}
	return a.session(id), nil
}

// SessionIn is like Session, for a conversation in a scope of the agent's store. The agent starts it with
// the facts that it has remembered in that scope, recalls its earlier conversations there, and spends
// from the scope's budget. See package [scope].
func (a *Agent) SessionIn(scopeName, id string) (*Session, error) {
	in, err := scope.New(a.config.Store, scopeName)
	if err != nil {
		return nil, err
	}
	s, err := a.Session(id)
	if err != nil {
		return nil, err
	}
	s.scope = in
	s.loop.env.Scope, s.loop.env.Role = in, a.config.Name
	s.loop.host = host.Solo(s.loop.env, nil)
	return s, nil
}

func (a *Agent) session(id string) *Session {
	s := &Session{agent: a, store: a.config.Store, log: memory.LogID{Run: id, Agent: a.config.Name}, loop: newLoop(a)}
	found := secrets.Of(s.store, id, false)
	if s.store == nil {
		own := memory.NewInMemory()
		s.store, found = own, secrets.Private(own, id)
	}
	s.loop.env = host.Env{Store: s.store, Log: s.log, Secrets: found}
	s.loop.host = host.Solo(s.loop.env, nil)
	s.loop.inbox.open = true
	return s
}

// ID returns the id of the session's run in its store.
func (s *Session) ID() string { return s.log.Run }

// Post saves a message. The agent reads it at its next step, or when it is next
// resumed, in whichever process that is.
func (s *Session) Post(m Message) error {
	if err := m.check(); err != nil {
		return err
	}
	if m.Limits != (policy.Limits{}) {
		return errors.New("a posted message joins the work under way, so it cannot set limits; give them to Do")
	}
	return s.deliver(delivery{Message: &m})
}

// Run gives the agent a message and returns its answer. Limits count from that
// message on. The error is nil only if the status is [memory.Done]; with any
// other, the result holds the work so far, and [Session.Resume] goes on from there.
//
// If a question waits for the user, text is its answer. If a call waits for someone
// else, the result is still paused, and the message is saved until that call has ended.
func (s *Session) Run(ctx context.Context, text string) (*Result, error) {
	return s.run(ctx, &Message{Text: text}, policy.Limits{}, nil)
}

// Resume goes on from the log and from what was posted. It repeats no finished
// model call or tool call.
func (s *Session) Resume(ctx context.Context) (*Result, error) { return s.Do(ctx, Message{}) }

// Do is Run with all that a [Message] can say. One that has only Limits resumes under those.
func (s *Session) Do(ctx context.Context, m Message) (*Result, error) { return s.do(ctx, m, nil) }

// Stream is like Run, or like Resume if text is empty, and yields events as they
// happen. The last is [Finished], with the result and Run's error. Leaving the
// loop stops the agent.
func (s *Session) Stream(ctx context.Context, text string) iter.Seq2[Event, error] {
	return s.DoStream(ctx, Message{Text: text})
}

// DoStream is to Do as Stream is to Run.
func (s *Session) DoStream(ctx context.Context, m Message) iter.Seq2[Event, error] {
	return stream.Of(ctx, func(ctx context.Context, emit func(Event)) (Event, error) {
		result, err := s.do(ctx, m, emit)
		return s.loop.events.finished(result), err
	})
}

func (s *Session) do(ctx context.Context, m Message, emit func(Event)) (*Result, error) {
	if m.isResume() {
		return s.run(ctx, nil, m.Limits, emit)
	}
	return s.run(ctx, &m, m.Limits, emit)
}

// run works on a message, or resumes if there is none, with some limits overridden.
func (s *Session) run(ctx context.Context, message *Message, override policy.Limits, emit func(Event)) (result *Result, err error) {
	err = s.exclusively(ctx, func() error {
		if err := s.receive(ctx, message); err != nil {
			return err
		}
		terms := s.loop.inbox.comingTerms()
		limits, err := override.Over(terms.Limits).Over(s.agent.config.Limits).Resolve()
		if err != nil {
			return err
		}
		ctx, cancel := host.WithinTime(tools.WithLabels(ctx, terms.Labels), limits)
		defer cancel()
		if err := s.openAccount(ctx, limits); err != nil {
			return err
		}
		result, err = s.workAttended(ctx, emit)
		if result.Status == memory.Paused {
			err = cmp.Or(s.keepMessages(), err)
		}
		// Only the result has them: every stored outcome counts its own log alone.
		helpers, unread := s.loop.delegator.helpersSpend(context.WithoutCancel(ctx))
		if unread != nil {
			s.loop.events.warn(fmt.Errorf("the totals leave out agents used as tools: %w", unread))
		}
		result.Totals.Spend = result.Totals.Spend.Add(helpers)
		return err
	})
	if result == nil {
		return s.agent.unstarted(s.ID(), err)
	}
	return result, err
}

// receive fills the inbox with what has been posted, and with a message unless that answers a question.
func (s *Session) receive(ctx context.Context, message *Message) error {
	box := s.loop.inbox
	if err := box.loadTerms(ctx); err != nil {
		return err
	}
	if err := box.fetchMail(ctx); err != nil || message == nil {
		return err
	}
	if err := message.check(); err != nil {
		return err
	}
	answered, err := s.answerWith(ctx, message)
	if err == nil && !answered {
		box.add(message)
	}
	return err
}

// openAccount gives the session an account of what its newest request has spent.
func (s *Session) openAccount(ctx context.Context, limits policy.Limits) error {
	s.loop.env.Steps = limits.Steps
	s.loop.env.Account = account.New(limits, journal.Place{})
	if s.loop.log.Task == nil || s.loop.inbox.hasMessage() {
		return nil
	}
	if err := s.loop.env.Account.Restore(ctx, s.store, s.ID(), s.loop.log.Earlier.Steps); err != nil {
		return err
	}
	return s.loop.env.Account.Settle(ctx, s.log.Agent, s.loop.meter.spent())
}

// exclusively calls do with the run locked and the log up to date.
func (s *Session) exclusively(ctx context.Context, do func() error) error {
	if !s.busy.TryLock() {
		return memory.ErrBusy
	}
	defer s.busy.Unlock()
	unlock, err := s.store.Lock(ctx, s.ID())
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.checkOwner(ctx); err != nil {
		return err
	}
	if err := s.loop.env.Secrets.Sync(ctx); err != nil {
		return err
	}
	if s.loop.log == nil {
		s.loop.log, err = s.loop.env.Secrets.Open(ctx, s.log, s.agent.redactor)
	} else {
		err = s.loop.log.CatchUp(ctx)
	}
	if err != nil {
		return err
	}
	return do()
}

// unstarted returns the result of work that failed before it had a log.
func (a *Agent) unstarted(run string, err error) (*Result, error) {
	err = a.redactor.Error(err)
	return &Result{RunID: run, Outcome: memory.Outcome{Status: memory.Failed, Error: err.Error()}}, err
}

// Messages returns the conversation as the model would now see it. It is always
// valid: a call that a stop left open is shown as cancelled.
func (s *Session) Messages(ctx context.Context) (messages []*llm.Message, err error) {
	err = s.exclusively(ctx, func() error {
		messages = s.loop.log.Prompt().Messages
		return nil
	})
	return messages, err
}
