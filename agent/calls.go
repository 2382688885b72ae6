package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

const unknownOutcome = "The call was interrupted, and its outcome is unknown: it may or may not have taken effect. Check before you repeat it."

// A job is an open call and the tool that will answer it.
type job struct {
	call ToolCall
	tool *tools.Tool

	result tools.Result
	seen   map[string]string // the tool's own Result.Seen, whatever a hook made of the result
	err    error

	question *memory.Approval // that the tool waits on

	handedOff bool                           // before the call began
	handoff   atomic.Pointer[memory.Handoff] // a hook may call the tool from any goroutine
}

func (j *job) changes() bool { return j.tool != nil && j.tool.MayChange() }

// A pause is the error of an agent whose calls cannot all be answered yet.
type pause struct {
	approvals []memory.Approval
	waitsFor  string // if any call waits for someone other than the user
}

func (p *pause) Error() string {
	if len(p.approvals) > 0 {
		return ErrPaused.Error() + ": the agent " + p.approvals[0].Need()
	}
	return ErrPaused.Error() + ": a tool has no result yet"
}

func (p *pause) Unwrap() error { return ErrPaused }

// A toolRunner answers the model's calls.
type toolRunner struct {
	*state
	compactor *compactor
	delegator *delegator
	headStart *headStart
	preamble  *preamble
	progress  *progress
	recaller  *recaller
	events    *reporter

	seen seenVersions
}

// answerCalls gives every open call a result, or returns why it cannot yet. It
// serves a fresh reply, an approval and a restart alike.
func (tr *toolRunner) answerCalls(ctx context.Context) error {
	for jobs := tr.openJobs(); len(jobs) > 0; {
		var waiting pause
		batch := nextBatch(jobs)
		if err := tr.answerBatch(ctx, batch, &waiting); err != nil {
			return err
		}
		if slices.ContainsFunc(batch, tr.isOpen) {
			return cmp.Or[error](tr.askAhead(ctx, jobs, &waiting), &waiting)
		}
		jobs = jobs[len(batch):]
	}
	if err := tr.capBatch(ctx); err != nil {
		return err
	}
	return tr.progress.checkProgress(ctx)
}

func (tr *toolRunner) openJobs() []*job {
	var jobs []*job
	step := tr.log.Totals.Steps
	for i, call := range tr.log.LastAction()[0].Message.Calls {
		j := &job{tool: tr.agent.tool(call.Name), call: ToolCall{
			Log: tr.env.Log, Step: step, ID: call.ID, Name: call.Name,
			Call: tools.Call{Key: logid.CallKey(tr.env.Log, step, i+1), Arguments: json.RawMessage(call.Arguments)},
		}}
		if tr.isOpen(j) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (tr *toolRunner) isOpen(j *job) bool { return tr.log.LastAction().Result(j.call.ID) == nil }

// nextBatch returns the leading jobs that may run side by side. A call that changes
// things runs alone, so that every call finds what it would if all ran in order.
func nextBatch(jobs []*job) []*job {
	firstChange := slices.IndexFunc(jobs, (*job).changes)
	if firstChange < 0 {
		return jobs
	}
	return jobs[:max(firstChange, 1)]
}

func (tr *toolRunner) answerBatch(ctx context.Context, batch []*job, waiting *pause) error {
	var ready []*job
	for _, j := range batch {
		runnable, err := tr.triage(ctx, j, waiting)
		if err != nil {
			return err
		}
		if runnable {
			ready = append(ready, j)
		}
	}
	return tr.runJobs(ctx, ready, waiting)
}

// triage answers a call that needs no tool to run, and reports whether one should.
func (tr *toolRunner) triage(ctx context.Context, j *job, waiting *pause) (runnable bool, err error) {
	if err := tr.loadSeen(ctx, j); err != nil {
		return false, err
	}
	switch {
	case tr.agent.config.hasOwnTool(j.call.Name):
		return false, tr.answerOwn(ctx, j)
	case j.tool == nil:
		j.err = suggest.Unknown("tool", j.call.Name, tr.agent.toolNames())
	case tr.log.Started(j.call.ID) && !j.tool.Idempotent && j.call.ID != tr.headStart.callID:
		j.err = errors.New(unknownOutcome) //nolint:staticcheck // a sentence for the model
	case j.tool.Guarded():
		if decided, err := tr.checkApproval(ctx, j, waiting); err != nil || !decided {
			return false, err
		}
	}
	if j.err != nil {
		return false, tr.logResult(ctx, j, j.sighting()...)
	}
	return true, nil
}

// runJobs runs tools side by side. This goroutine alone writes the log: a start
// before each tool that cannot be run twice, and each result as soon as it is there.
func (tr *toolRunner) runJobs(ctx context.Context, jobs []*job, waiting *pause) (err error) {
	finished := make(chan *job, len(jobs))
	for running := 0; ; {
		if len(jobs) > 0 && running < tr.agent.config.ParallelTools && err == nil && ctx.Err() == nil {
			j := jobs[0]
			jobs = jobs[1:]
			err = tr.logStart(ctx, j)
			if err != nil {
				continue
			}
			running++
			if running == 1 && len(jobs) == 0 {
				finished <- tr.invoke(ctx, j)
			} else {
				go func() { finished <- tr.invoke(ctx, j) }()
			}
			continue
		}
		if running == 0 {
			return cmp.Or(err, ctx.Err())
		}
		running--
		if settleErr := tr.settle(ctx, <-finished, waiting); err == nil {
			err = settleErr
		}
	}
}

func (tr *toolRunner) logStart(ctx context.Context, j *job) error {
	j.handedOff = tr.log.Handoff != nil
	logged := tr.headStart.take(j.call.ID)
	if !logged && !j.tool.Idempotent {
		if err := tr.log.Append(ctx, memory.Entry{Kind: memory.KindToolStart, CallID: j.call.ID}); err != nil {
			return err
		}
	}
	tr.events.announce(Event{Kind: ToolStarted, CallID: j.call.Key, Tool: j.call.Name, Text: string(j.call.Arguments)})
	return nil
}

func (tr *toolRunner) invoke(ctx context.Context, j *job) *job {
	tr.onTrack(ctx, j, func(ctx context.Context) { tr.runTool(ctx, j) })
	return j
}

func (tr *toolRunner) runTool(ctx context.Context, j *job) {
	var seen atomic.Pointer[map[string]string] // a hook may call the tool from any goroutine
	ctx = tr.withRedactor(ctx)                 // a tool may know of secrets
	questions := &interview{store: tr.env.Store, call: j.approval()}
	if j.tool.Converses && j.tool.WaitsFor == "" {
		questions.audience = tr.host.Peers()
	}
	ctx = tools.WithAsker(ctx, questions.ask)
	j.err = host.Recovered(func() (err error) {
		j.result, err = tr.agent.aroundTool(host.WithCaller(ctx, caller{tr.delegator, j}), j.call, func(ctx context.Context, call ToolCall) (tools.Result, error) {
			call.Seen = j.call.Seen
			result, err := j.tool.Invoke(ctx, call.Call)
			seen.Store(&result.Seen)
			return result, err
		})
		return err
	})
	j.question, j.err = questions.close(j.err)
	if versions := seen.Load(); versions != nil {
		j.seen = *versions
	}
}

// settle logs what came of a job. A call that was cut short stays open.
func (tr *toolRunner) settle(ctx context.Context, j *job, waiting *pause) error {
	if interruption, ok := errors.AsType[host.InterruptError](j.err); ok {
		return interruption.Err
	}
	switch {
	case errors.Is(j.err, tools.ErrPending):
		if inner, ok := errors.AsType[*pause](j.err); ok {
			waiting.approvals = append(waiting.approvals, inner.approvals...)
			waiting.waitsFor = cmp.Or(waiting.waitsFor, inner.waitsFor)
		}
		waiting.waitsFor = cmp.Or(waiting.waitsFor, j.tool.WaitsFor)
		if j.question != nil {
			tr.await(*j.question, waiting)
		}
		if j.tool.Idempotent {
			return nil
		}
		return tr.log.Append(ctx, memory.Entry{Kind: memory.KindToolWait, CallID: j.call.ID})
	case j.err != nil && ctx.Err() != nil:
		return nil
	}
	return tr.logResult(ctx, j, j.sighting()...)
}

// answerOwn answers a call of one of the agent's own tools. They work on the log,
// so they run on its writer's goroutine.
func (tr *toolRunner) answerOwn(ctx context.Context, j *job) error {
	tr.events.announce(Event{Kind: ToolStarted, CallID: j.call.Key, Tool: j.call.Name, Text: string(j.call.Arguments)})
	var also []memory.Entry
	answer := func(ctx context.Context, call ToolCall) (result tools.Result, err error) {
		switch j.call.Name {
		case recallName:
			result, err = tr.recaller.recall(ctx, call.Arguments)
		case rememberName:
			result.Text, also, err = tr.preamble.remember(ctx, call.Arguments)
		default:
			result.Text, also, err = tr.preamble.findTools(call.Arguments)
		}
		return result, err
	}
	tr.onTrack(ctx, j, func(ctx context.Context) { j.result, j.err = tr.agent.aroundTool(ctx, j.call, answer) })
	if interruption, ok := errors.AsType[host.InterruptError](j.err); ok {
		return interruption.Err
	}
	if j.err != nil && (ctx.Err() != nil || host.Halts(j.err)) {
		return j.err
	}
	return tr.logResult(ctx, j, also...)
}
