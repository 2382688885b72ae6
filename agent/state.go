package agent

import (
	"cmp"
	"context"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy/gate"
)

// state is what all the parts of a [loop] work on. One goroutine changes it.
type state struct {
	agent  *Agent
	host   host.Host
	env    host.Env
	budget host.Budget // nil unless it shares one
	track  tape.Track

	log   *memory.Log
	draft draft
	model llm.Model
	gate  *gate.Gate

	gateCache gate.Cache // from the last turn of a session
}

func (s *state) useModel(model llm.Model) {
	s.model, s.gate = model, gate.New(&s.agent.config.Context)
	s.gate.Logged = func(pos int) *memory.Entry { return s.logged(context.Background(), pos) }
	s.gate.Effect, s.gate.NoRecall = s.effectOf, s.agent.config.DisableMemoryTools
	if s.budget != nil {
		s.gate.Lower(s.budget.Tokens())
	}
}

// awaitsModel reports whether it is the model's turn.
func (s *state) awaitsModel() bool {
	return s.log.Task != nil && s.log.Handoff == nil && !s.log.HasOpenCalls() && (s.log.Answer() == nil || s.draft.open)
}

// logged returns the message at a position, or nil if the store fails.
func (s *state) logged(ctx context.Context, pos int) *memory.Entry {
	if e, _ := memory.At(context.WithoutCancel(ctx), s.env.Store, s.env.Log, pos); e != nil && e.Message != nil {
		return e
	}
	return nil
}

// whole returns an item's uncut text, or else what the prompt shows.
func (s *state) whole(ctx context.Context, item memory.Item) string {
	if item.Cut {
		if e := s.logged(ctx, item.Pos); e != nil {
			return e.Words()
		}
	}
	return item.Message.Text
}

// effectOf says what the calls of a tool do, for the record that outlives them.
func (s *state) effectOf(name string) episodic.Effect {
	switch tool := s.agent.tool(name); {
	case tool != nil && tool.MayChange():
		return episodic.Changes
	case tool != nil && tool.Idempotent, s.agent.config.hasOwnTool(name):
		return episodic.Reads
	}
	return episodic.Unknown
}

// redactor returns the agent's rules, with all the secrets that its run has come across.
func (s *state) redactor() *redact.Redactor { return s.agent.redactor.Sharing(&s.env.Secrets.Known) }

// withRedactor returns the context for a hook or a tool, which has rules even if the agent has turned its own off.
func (s *state) withRedactor(ctx context.Context) context.Context {
	return redact.NewContext(ctx, s.agent.redactor.OrDefault().Sharing(&s.env.Secrets.Known))
}

// hasNewBrief reports whether the agent's team has a request for it that its log does not have yet.
func (s *state) hasNewBrief() bool { return s.log.Task != nil && s.log.Origin != s.env.Origin }

// origin returns what marks the entry with which the agent takes up a brief, or nil.
func (s *state) origin() *memory.Origin {
	if s.env.Origin == (memory.Origin{}) {
		return nil
	}
	return new(s.env.Origin)
}

// earlier returns the totals from which limits count: those before the user's newest request.
func (s *state) earlier() memory.Totals {
	if s.env.Origin == (memory.Origin{}) {
		return s.log.Earlier
	}
	return s.log.StartOf(s.env.Origin.Turn).Totals
}

func (s *state) stepLimit() int { return cmp.Or(s.env.Steps, s.agent.config.Limits.Steps) }
