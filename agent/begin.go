package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy/gate"
)

// begin readies the session for the loop: the model's limits are known, and the
// log has its task and today's setup.
func (s *Session) begin(ctx context.Context) error {
	s.helpers.open()
	s.offered = s.agent.followSources(ctx)
	if s.gate == nil || s.onFallback {
		s.onFallback = false
		s.useModel(s.agent.config.Model)
	}
	if s.log.Task == nil {
		return s.start(ctx)
	}
	if err := s.resize(ctx); err != nil {
		return err
	}
	if err := s.logSetup(ctx); err != nil {
		return err
	}
	if (s.inbox.hasMessage() || s.agent.overtaken) && s.log.HasOpenCalls() {
		return s.closeOpenCalls(ctx)
	}
	return nil
}

func (s *Session) useModel(model llm.Model) {
	s.model, s.gate = model, gate.New(&s.agent.config.Context)
	s.gate.Logged = func(pos int) *memory.Entry { return s.logged(context.Background(), pos) }
	s.gate.Effect, s.gate.NoRecall = s.effectOf, s.agent.config.DisableMemoryTools
	if s.seat.Pool != nil {
		s.gate.Lower(s.seat.Pool.Budget)
	}
}

// resize gives the gate what is now known of the model.
func (s *Session) resize(ctx context.Context) error {
	info, err := s.agent.config.Client.Info(ctx, s.model)
	if err != nil {
		return err
	}
	if info.Assumed && s.gate.Counter == nil && !s.gate.Off() {
		s.warn(fmt.Errorf("the window of %s is unknown, so %s tokens are assumed; state it to use all of it", info.Name, plain.Number(info.Window)))
	}
	if effort := s.agent.config.Settings.ReasoningEffort; effort != "" && effort != llm.NoReasoning {
		info.Reasons = true
	}
	return s.gate.Resize(info)
}

func (s *Session) setup(loaded []*llm.ToolSpec) *memory.Setup {
	setup := s.agent.prompt
	setup.Model, setup.OutputReserve, setup.Tools = s.gate.Model, s.gate.Budget.OutputReserve, s.toolSpecs(loaded)
	return &setup
}

// logSetup logs the setup, if it is not the one in the log.
func (s *Session) logSetup(ctx context.Context) error {
	old := s.log.Setup
	setup := s.setup(old.Tools)
	setup.Resized = setup.SamePrompt(old)
	facts, err := s.factEntries(slices.DeleteFunc(slices.Clone(setup.Facts), func(f memory.Fact) bool { return slices.Contains(old.Facts, f) }))
	if err != nil || setup.Resized && facts == nil && setup.Model.Window == old.Model.Window && setup.OutputReserve == old.OutputReserve {
		return err
	}
	return s.log.Append(ctx, append(facts, memory.Entry{Kind: memory.KindSetup, Setup: setup})...)
}

// start writes the first entries of a log, all or none.
func (s *Session) start(ctx context.Context) error {
	if err := s.resize(ctx); err != nil {
		return err
	}
	first := slices.IndexFunc(s.inbox.items, isMessage) // the task, unless another agent gives that
	brief, err := s.brief(ctx, first)
	if err != nil {
		return err
	}
	entries, view, err := s.opening(brief)
	switch {
	case errors.Is(err, llm.ErrOverflow) && first >= 0:
		return s.turnAway(ctx, first, err)
	case err != nil:
		return err
	case first >= 0:
		return s.take(ctx, first, entries...)
	}
	if len(brief.Inputs) > 0 {
		free := s.gate.Room(view)
		inputs, err := s.inputsEntry(ctx, brief.Inputs, s.roomForInputs(free), free, s.log.Len+len(entries))
		if err != nil {
			return err
		}
		inputs.Critical = true
		shareInputs(brief, &inputs)
		entries = append(entries, inputs)
	}
	return s.log.Append(ctx, entries...)
}

// opening returns the entries that every prompt of a new log will hold, and their view, if they fit.
func (s *Session) opening(brief seat.Brief) ([]memory.Entry, *memory.View, error) {
	facts, err := s.factEntries(s.agent.config.Facts)
	if err != nil {
		return nil, nil, err
	}
	entries := append([]memory.Entry{
		{Kind: memory.KindSetup, Setup: s.setup(nil)},
		{Kind: memory.KindTask, Message: taskMessage(brief)},
	}, facts...)
	view := new(memory.View)
	for i := range entries {
		if err := view.Apply(&entries[i]); err != nil {
			return nil, nil, err
		}
	}
	return entries, view, s.gate.Admit(view, nil)
}

func (s *Session) brief(ctx context.Context, first int) (seat.Brief, error) {
	if s.seat.Brief != nil {
		return s.seat.Brief(ctx)
	}
	if first < 0 {
		return seat.Brief{}, errors.New("there is nothing to resume: the session has no task")
	}
	m := s.inbox.items[first].Message
	return seat.Brief{Task: m.Text, Images: m.Images, Files: m.Files}, nil
}

func noteEntry(text string) memory.Entry {
	return memory.Entry{Kind: memory.KindNote, Message: &llm.Message{Role: llm.User, Text: text}}
}

// validText replaces bytes that JSON cannot carry, so that every store keeps the same text.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
