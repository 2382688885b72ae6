package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

// begin readies the session for the loop: the model's limits are known, and the
// log has its task and today's setup.
func (l *loop) begin(ctx context.Context) error {
	l.delegator.helpers.open()
	l.preamble.offered = l.agent.followSources(ctx)
	if l.gate == nil || l.stepper.onFallback {
		l.stepper.onFallback = false
		l.useModel(l.agent.config.Model)
		if l.log.Task != nil {
			l.track.Restarted()
		}
	}
	if l.log.Task == nil {
		return l.start(ctx)
	}
	if err := l.generator.resize(ctx); err != nil {
		return err
	}
	l.gate.TakeOver(l.gateCache)
	if err := l.preamble.logSetup(ctx); err != nil {
		return err
	}
	if (l.inbox.hasMessage() || l.agent.overtaken || l.hasNewBrief()) && l.log.HasOpenCalls() {
		if err := l.closeEarlierCalls(ctx); err != nil {
			return err
		}
	}
	if l.hasNewBrief() {
		return l.takeNewBrief(ctx)
	}
	return nil
}

// closeEarlierCalls closes the open calls. One that still runs does so with the labels
// of the request that it was made for, not those of a team's newer one.
func (l *loop) closeEarlierCalls(ctx context.Context) error {
	if peers := l.host.Peers(); peers != nil && l.hasNewBrief() {
		labels, err := peers.LabelsOf(ctx, l.log.Origin.Turn)
		if err != nil {
			return err
		}
		ctx = tools.WithLabels(ctx, labels)
	}
	return l.calls.closeOpenCalls(ctx)
}

// takeNewBrief logs a team's further request as a user's message, all or none.
func (l *loop) takeNewBrief(ctx context.Context) error {
	brief, err := l.brief(ctx, -1)
	if err != nil {
		return err
	}
	history, err := l.host.History(ctx, &l.log.Origin)
	if err != nil {
		return err
	}
	if strings.HasPrefix(l.log.Task.Text, brief.Context) {
		brief.Context = "" // it is in every prompt already
	}
	entries, err := l.preamble.factEntries(history.Facts)
	if err != nil {
		return err
	}
	if entries, err = l.briefing.withRequest(ctx, entries, &l.log.View, brief, history); err != nil {
		return err
	}
	l.draft = draft{}
	return l.log.Append(ctx, entries...)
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
	history, err := l.host.History(ctx, nil)
	if err != nil {
		return err
	}
	task := brief
	if len(history.Exchanges) > 0 { // the message comes after them
		task, brief.Context = sharedctx.Brief{Context: brief.Context}, ""
	}
	if first >= 0 {
		history.Facts = slices.Concat(history.Facts, l.inbox.items[first].Message.Facts)
	}
	facts, err := l.openingFacts(ctx, history.Facts)
	if err != nil {
		return err
	}
	entries, view, err := l.opening(task, facts)
	switch {
	case errors.Is(err, llm.ErrOverflow) && first >= 0:
		return l.inbox.turnAway(ctx, first, err)
	case err != nil:
		return err
	case first >= 0:
		return l.inbox.take(ctx, first, entries...)
	case len(history.Exchanges) > 0:
		entries, err = l.briefing.withRequest(ctx, entries, view, brief, history)
	default:
		entries, err = l.briefing.withInputs(ctx, entries, l.gate.Room(view), brief)
	}
	if err != nil {
		return err
	}
	return l.log.Append(ctx, entries...)
}

// opening returns the entries that every prompt of a new log will hold, and their view, if they fit.
func (l *loop) opening(brief sharedctx.Brief, known []memory.Fact) ([]memory.Entry, *memory.View, error) {
	facts, err := l.preamble.factEntries(known)
	if err != nil {
		return nil, nil, err
	}
	entries := append([]memory.Entry{
		{Kind: memory.KindSetup, Setup: l.preamble.setup(nil)},
		{Kind: memory.KindTask, Message: brief.Message(), Origin: l.origin()},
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
