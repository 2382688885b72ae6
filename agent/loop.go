package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A loop is an agent at work on one log. Its parts have one job each, and use only those made before them.
type loop struct {
	*state
	briefing  *briefing
	delegator *delegator
	generator *generator
	headStart *headStart
	inbox     *inbox
	meter     *meter
	preamble  *preamble
	progress  *progress
	events    *reporter
	stepper   *stepper
	calls     *toolRunner
}

func newLoop(a *Agent) *loop {
	s := &state{agent: a, track: tape.None{}}
	events := &reporter{state: s}
	briefing := &briefing{state: s, events: events}
	delegator := &delegator{state: s, events: events, settled: map[string]memory.Spend{}}
	meter := &meter{state: s}
	generator := &generator{state: s, meter: meter, events: events}
	preamble := &preamble{state: s}
	progress := &progress{state: s}
	inbox := &inbox{state: s, preamble: preamble, progress: progress}
	compactor := &compactor{state: s, generator: generator, inbox: inbox, meter: meter, events: events}
	headStart := &headStart{state: s, events: events}
	judge := &judge{state: s, headStart: headStart, meter: meter, progress: progress, events: events}
	stepper := &stepper{
		state: s, briefing: briefing, compactor: compactor, events: events, generator: generator,
		inbox: inbox, judge: judge, preamble: preamble, progress: progress,
	}
	recaller := newRecaller(s)
	calls := &toolRunner{
		state: s, compactor: compactor, delegator: delegator, headStart: headStart,
		preamble: preamble, progress: progress, recaller: recaller, events: events,
	}
	return &loop{
		state: s, briefing: briefing, calls: calls, delegator: delegator, events: events, generator: generator,
		headStart: headStart, inbox: inbox, meter: meter, preamble: preamble, progress: progress, stepper: stepper,
	}
}

// work runs the loop until it ends, and logs how it ended.
func (l *loop) work(ctx context.Context, emit func(Event)) (*Result, error) {
	if done := l.log.Outcome; done != nil && done.Status == memory.Done && l.inbox.empty() && !l.hasNewBrief() {
		return &Result{RunID: l.env.Log.Run, Outcome: *done}, nil
	}
	if l.env.Timeout > 0 {
		var stop func()
		ctx, stop = l.meter.deadline.start(ctx, l.env.Timeout)
		defer stop()
	}
	ctx = l.ready(ctx, emit)

	var result *Result
	err := l.agent.aroundAgent(ctx, l.env.Log, func(ctx context.Context) (*Result, error) {
		var err error
		result, err = l.finish(ctx, host.Recovered(func() error { return l.iterate(ctx) }))
		return result, err
	})
	if result == nil { // a hook refused
		return l.finish(ctx, err)
	}
	return result, err
}

// ready announces the work, and returns its context.
func (l *loop) ready(ctx context.Context, emit func(Event)) context.Context {
	l.events.emit, l.progress.repairs, l.progress.repeats = emit, 0, repeats{}
	l.openTrack()
	l.events.announce(Event{Kind: Started})
	if len(l.agent.config.Hooks) == 0 {
		return ctx
	}
	return l.withRedactor(ctx)
}

// iterate is the agent. It returns nil once the log ends in an answer.
func (l *loop) iterate(ctx context.Context) error {
	if err := l.takeUp(ctx); err != nil {
		return err
	}
	for {
		ctx := l.inbox.labelled(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		if l.log.HasOpenCalls() {
			if err := l.calls.answerCalls(ctx); err != nil {
				return err
			}
		}
		if err := l.inbox.fetchMail(ctx); err != nil {
			return err
		}
		if l.inbox.hasMail() {
			if err := l.inbox.readInbox(ctx); err != nil {
				return err
			}
			continue
		}
		if !l.awaitsModel() {
			return nil
		}
		if err := l.checkSteps(); err != nil {
			return err
		}
		if err := l.briefing.readAnswers(ctx); err != nil {
			return err
		}
		if !l.draft.open {
			if err := l.briefing.readBoard(ctx); err != nil {
				return err
			}
		}
		if err := l.preamble.offerCurrentTools(ctx); err != nil {
			return err
		}
		if err := l.stepper.step(ctx); err != nil {
			return err
		}
	}
}

// takeUp goes on from wherever the log stands.
func (l *loop) takeUp(ctx context.Context) error {
	if err := l.loadDraft(ctx); err != nil {
		return err
	}
	crashed := l.log.Outcome == nil && l.awaitsModel() && !l.hasNewBrief()
	if err := l.begin(l.inbox.labelled(ctx)); err != nil {
		return err
	}
	if err := l.meter.countCrash(ctx, crashed); err != nil {
		return err
	}
	if l.inbox.hasMessage() {
		l.draft = draft{} // the user has moved on
	}
	return nil
}

func (l *loop) checkSteps() error {
	if limit := l.stepLimit(); l.log.Totals.Steps-l.earlier().Steps >= limit {
		return &policy.LimitError{Limit: "steps", Value: strconv.Itoa(limit)}
	}
	return nil
}

// output returns the answer, or else the newest words of the work so far.
func (l *loop) output(ctx context.Context, answered bool) (string, error) {
	action := l.log.LastAction()
	switch {
	case l.hasNewBrief() || l.log.Handoff != nil:
		return "", nil
	case l.draft.open:
		return l.draft.text, nil
	case action == nil || action[0].Pos < l.log.Request:
		return "", nil
	case !answered:
		return l.whole(ctx, action[0]), nil
	}
	text := action[0].Message.Text
	if action[0].Cut {
		e, err := memory.At(context.WithoutCancel(ctx), l.env.Store, l.env.Log, action[0].Pos)
		if e == nil {
			return "", fmt.Errorf("reading the answer: %w", cmp.Or(err, memory.ErrFormat))
		}
		text = e.Words()
	}
	if value, err := l.agent.config.Output.read(text); err == nil {
		return value, nil
	}
	return text, nil // it was accepted under another Output
}

// finish logs the outcome of a loop that ended with err.
func (l *loop) finish(ctx context.Context, err error) (*Result, error) {
	err = cmp.Or(l.headStart.undo(ctx), err)
	l.delegator.helpers.wait()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	err = l.endTrack(ctx, err)
	if errors.Is(err, llm.ErrOverflow) {
		l.gate = nil // what it has learnt may be what is wrong, and must not bar the next request
	}
	output, unread := l.output(ctx, err == nil)
	err = cmp.Or(err, unread)
	outcome := memory.Outcome{Status: statusAfter(ctx, err), Output: output, Totals: l.log.Totals, Citations: l.log.Citations}
	outcome.Totals.Spend = outcome.Totals.Spend.Add(l.meter.unlogged)
	outcome.Origin, outcome.TurnStart = l.env.Origin, l.log.StartOf(l.env.Origin.Turn)
	if err == nil {
		outcome.Handoff = l.log.Handoff
	} else {
		if p, ok := errors.AsType[*pause](err); ok {
			outcome.Approvals, outcome.WaitsFor = p.approvals, p.waitsFor
		}
		err = l.redactor().Error(err)
		outcome.Error = err.Error()
	}

	// After a conflict the log is another writer's, and so is the place in the pool.
	if !errors.Is(err, memory.ErrConflict) {
		if saveErr := l.leave(ctx, &outcome); saveErr != nil {
			err = l.redactor().Error(saveErr)
			outcome.Status, outcome.Error = memory.Stopped, err.Error()
		}
	}
	l.events.logOutcome(&outcome)
	return &Result{RunID: l.env.Log.Run, Outcome: outcome}, err
}

func (l *loop) leave(ctx context.Context, outcome *memory.Outcome) error {
	if l.budget != nil {
		if err := l.budget.Leave(ctx, l.env.Log.Agent); err != nil {
			return err
		}
	}
	// A process that died in a call may have left a hold behind.
	if err := l.env.Account.Settle(ctx, l.env.Log.Agent, l.meter.spent()); err != nil {
		return err
	}
	if err := l.fileWork(ctx, outcome.Status); err != nil {
		return err
	}
	saved := *outcome
	return l.log.Append(ctx, memory.Entry{Kind: memory.KindOutcome, Outcome: &saved, Spend: l.meter.takeSpend()})
}

func statusAfter(ctx context.Context, err error) memory.Status {
	switch {
	case err == nil:
		return memory.Done
	case errors.Is(err, ErrPaused):
		return memory.Paused
	case errors.Is(err, ErrDeadline):
		return memory.Failed
	case ctx.Err() != nil || host.Halts(err):
		return memory.Stopped
	}
	return memory.Failed
}
