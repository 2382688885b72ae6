package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// begin readies the session for the loop: the model's limits are known, and the
// log has its task and today's setup.
func (l *loop) begin(ctx context.Context) error {
	l.delegator.helpers.open()
	l.preamble.offered = l.agent.followSources(ctx)
	if l.gate == nil || l.stepper.onFallback {
		l.stepper.onFallback = false
		l.useModel(l.agent.config.Model)
	}
	if l.log.Task == nil {
		return l.start(ctx)
	}
	if err := l.generator.resize(ctx); err != nil {
		return err
	}
	if err := l.preamble.logSetup(ctx); err != nil {
		return err
	}
	if (l.inbox.hasMessage() || l.agent.overtaken) && l.log.HasOpenCalls() {
		return l.calls.closeOpenCalls(ctx)
	}
	return nil
}

// start writes the first entries of a log, all or none.
func (l *loop) start(ctx context.Context) error {
	if err := l.generator.resize(ctx); err != nil {
		return err
	}
	first := slices.IndexFunc(l.inbox.items, isMessage) // the task, unless another agent gives that
	brief, err := l.brief(ctx, first)
	if err != nil {
		return err
	}
	entries, view, err := l.opening(brief)
	switch {
	case errors.Is(err, llm.ErrOverflow) && first >= 0:
		return l.inbox.turnAway(ctx, first, err)
	case err != nil:
		return err
	case first >= 0:
		return l.inbox.take(ctx, first, entries...)
	}
	if len(brief.Inputs) > 0 {
		free := l.gate.Room(view)
		inputs, err := l.briefing.inputsEntry(ctx, sharedctx.RecordOf(brief.Inputs), l.briefing.roomForInputs(free), free, l.log.Len+len(entries))
		if err != nil {
			return err
		}
		inputs.Critical = true
		if inputs.Full == "" && brief.SharesInputs(inputs.Message.Text) {
			inputs.Message.Shared = len(inputs.Message.Text)
		}
		entries = append(entries, inputs)
	}
	return l.log.Append(ctx, entries...)
}

// opening returns the entries that every prompt of a new log will hold, and their view, if they fit.
func (l *loop) opening(brief sharedctx.Brief) ([]memory.Entry, *memory.View, error) {
	facts, err := l.preamble.factEntries(l.agent.config.Facts)
	if err != nil {
		return nil, nil, err
	}
	entries := append([]memory.Entry{
		{Kind: memory.KindSetup, Setup: l.preamble.setup(nil)},
		{Kind: memory.KindTask, Message: brief.Message()},
	}, facts...)
	view := new(memory.View)
	for i := range entries {
		if err := view.Apply(&entries[i]); err != nil {
			return nil, nil, err
		}
	}
	return entries, view, l.gate.Admit(view, nil)
}

func (l *loop) brief(ctx context.Context, first int) (sharedctx.Brief, error) {
	switch brief, err := l.host.Brief(ctx); {
	case err != nil:
		return sharedctx.Brief{}, err
	case brief != nil:
		return *brief, nil
	case first < 0:
		return sharedctx.Brief{}, errors.New("there is nothing to resume: the session has no task")
	}
	m := l.inbox.items[first].Message
	return sharedctx.Brief{Task: m.Text, Images: m.Images, Files: m.Files}, nil
}

func noteEntry(text string) memory.Entry {
	return memory.Entry{Kind: memory.KindNote, Message: &llm.Message{Role: llm.User, Text: text}}
}

// validText replaces bytes that JSON cannot carry, so that every store keeps the same text.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
