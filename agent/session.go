package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/account"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/internal/stream"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/gate"
)

// A Session is one conversation with an agent. It does one thing at a time, and
// is [memory.ErrBusy] meanwhile; Post and Remember may be called at any moment.
type Session struct {
	agent *Agent
	seat  seat.Seat
	owned atomic.Bool // the id is known not to be another agent's

	busy  sync.Mutex // guards all that follows
	inbox inbox
	log   *memory.Log
	model llm.Model
	gate  *gate.Gate

	onFallback bool

	emit        func(Event) // nil if nobody listens
	fragments   redact.Stream
	offered     *toolset // to the model, at its last step
	unlogged    memory.Spend
	deadline    deadline
	recalled    recalled
	repairs     int
	lastWarning string // from a model
	draft       draft
	live        *reply.Stream // of the reply that is arriving
	broughtBack []int         // what the recall that is being answered brings back
	summaries   backoff
	repeats     repeats
	level       policy.Level
	compactions []memory.CompactionReport // the newest; nil until a snapshot needs them
	helpers     helpers
	closing     atomic.Bool             // open calls are making way for a new message; helpers read it
	settled     map[string]memory.Spend // by the helpers that have ended for good
	seen        seenVersions
}

// A Message is something a user says.
type Message struct {
	Text     string      `json:"text,omitempty"`
	Images   []llm.Image `json:"images,omitempty"`
	Files    []llm.File  `json:"files,omitempty"`
	Critical bool        `json:"critical,omitempty"` // compaction keeps it verbatim
}

func (m *Message) check() error {
	if strings.TrimSpace(m.Text) == "" && len(m.Images)+len(m.Files) == 0 {
		return errors.New("the message is empty")
	}
	return llm.CheckFiles(m.Files)
}

// Session returns the conversation with an id, which goes on from whatever the
// agent's store holds of it. An empty id starts a new one.
func (a *Agent) Session(id string) (*Session, error) {
	s := a.newSession()
	s.seat.Log.Run = cmp.Or(id, s.seat.Log.Run)
	if err := logid.Check("session id", s.ID()); err != nil {
		return nil, err
	}
	return s, nil
}

func (a *Agent) newSession() *Session {
	place := seat.Seat{Store: a.config.Store, Log: memory.LogID{Run: logid.NewRun(), Agent: a.config.Name}}
	if place.Store == nil {
		place.Store = memory.NewInMemory()
	}
	return &Session{agent: a, seat: place, settled: map[string]memory.Spend{}}
}

// ID returns the id of the session's run in its store.
func (s *Session) ID() string { return s.seat.Log.Run }

// Post saves a message. The agent reads it at its next step, or when it is next
// resumed, in whichever process that is.
func (s *Session) Post(m Message) error {
	if err := m.check(); err != nil {
		return err
	}
	return s.deliver(delivery{Message: &m})
}

// checkOwner refuses an id that is another agent's session, or a team's run. Going
// on would look like a conversation that has forgotten everything.
func (s *Session) checkOwner(ctx context.Context) error {
	if s.owned.Load() {
		return nil
	}
	logs, err := s.seat.Store.Logs(ctx, s.ID())
	if err != nil {
		return err
	}
	other := ""
	for _, name := range logs {
		switch owner := logid.Root(name); {
		case owner == s.seat.Log.Agent:
			s.owned.Store(true)
			return nil
		case other == "":
			other = owner
		}
	}
	if other != "" {
		return fmt.Errorf("the id %s belongs to the agent %q, not to %q; use that name, or another id", s.ID(), other, s.seat.Log.Agent)
	}
	return nil
}

// Run gives the agent a message and returns its answer. Limits count from that
// message on. The error is nil only if the status is [memory.Done]; with any
// other, the result holds the work so far, and [Session.Resume] goes on from there.
func (s *Session) Run(ctx context.Context, text string) (*Result, error) {
	return s.run(ctx, &Message{Text: text}, nil)
}

// Resume goes on from the log and from what was posted. It repeats no finished
// model call or tool call.
func (s *Session) Resume(ctx context.Context) (*Result, error) { return s.run(ctx, nil, nil) }

// Stream is like Run, or like Resume if text is empty, and yields events as they
// happen. The last is [Finished], with the result and Run's error. Leaving the
// loop stops the agent.
func (s *Session) Stream(ctx context.Context, text string) iter.Seq2[Event, error] {
	var message *Message
	if text != "" {
		message = &Message{Text: text}
	}
	return stream.Of(ctx, func(ctx context.Context, emit func(Event)) (Event, error) {
		result, err := s.run(ctx, message, emit)
		return s.finished(result), err
	})
}

func (s *Session) run(ctx context.Context, message *Message, emit func(Event)) (result *Result, err error) {
	ctx, cancel := seat.WithinTime(ctx, s.agent.config.Limits)
	defer cancel()
	err = s.exclusively(ctx, func() error {
		if err := s.fetchMail(ctx); err != nil {
			return err
		}
		if message != nil {
			if err := message.check(); err != nil {
				return err
			}
			s.inbox.add(message)
		}
		if err := s.openAccount(ctx); err != nil {
			return err
		}
		result, err = s.work(ctx, emit)
		// Only the result has them: every stored outcome counts its own log alone.
		helpers, unread := s.helpersSpend(context.WithoutCancel(ctx))
		if unread != nil {
			s.warn(fmt.Errorf("the totals leave out agents used as tools: %w", unread))
		}
		result.Totals.Spend = result.Totals.Spend.Add(helpers)
		return err
	})
	if result == nil {
		return s.agent.unstarted(s.ID(), err)
	}
	return result, err
}

// openAccount gives the session an account of what its newest request has spent.
func (s *Session) openAccount(ctx context.Context) error {
	s.seat.Account = account.New(s.agent.config.Limits, journal.Place{})
	if s.log.Task == nil || s.inbox.hasMessage() {
		return nil
	}
	if err := s.seat.Account.Restore(ctx, s.seat.Store, s.ID(), s.log.Earlier.Steps); err != nil {
		return err
	}
	return s.seat.Account.Settle(ctx, s.seat.Log.Agent, s.spent())
}

// exclusively calls do with the run locked and the log up to date.
func (s *Session) exclusively(ctx context.Context, do func() error) error {
	if !s.busy.TryLock() {
		return memory.ErrBusy
	}
	defer s.busy.Unlock()
	unlock, err := s.seat.Store.Lock(ctx, s.ID())
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.checkOwner(ctx); err != nil {
		return err
	}
	if s.seat.Secrets == nil {
		s.seat.Secrets = secrets.Of(s.seat.Store, s.ID(), false)
	}
	if err := s.seat.Secrets.Sync(ctx); err != nil {
		return err
	}
	if s.log == nil {
		s.log, err = s.seat.Secrets.Open(ctx, s.seat.Log, s.agent.redactor)
	} else {
		err = s.log.CatchUp(ctx)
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

// Work runs the agent in its place in a larger run. It is for package team.
func (a *Agent) Work(ctx context.Context, place *seat.Seat, emit func(Event)) (*Result, error) {
	log, err := place.Secrets.Open(ctx, place.Log, a.redactor)
	if err != nil {
		result, err := a.unstarted(place.Log.Run, err)
		result.Status = memory.Stopped // the store's fault, not the agent's
		return result, err
	}
	s := &Session{agent: a, seat: *place, log: log}
	result, err := s.work(ctx, emit)
	if emit != nil {
		emit(s.finished(result))
	}
	return result, err
}

// Messages returns the conversation as the model would now see it. It is always
// valid: a call that a stop left open is shown as cancelled.
func (s *Session) Messages(ctx context.Context) (messages []*llm.Message, err error) {
	err = s.exclusively(ctx, func() error {
		messages = s.log.Prompt().Messages
		return nil
	})
	return messages, err
}
