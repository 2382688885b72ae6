package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

func (j *job) approval() memory.Approval {
	return memory.Approval{Log: j.call.Log, Key: j.call.Key, Tool: j.call.Name, Arguments: string(j.call.Arguments), WaitsFor: j.tool.WaitsFor}
}

// storedDecision returns what the store has of a decision on a call, or nil.
func (tr *toolRunner) storedDecision(ctx context.Context, j *job) (*Decision, error) {
	if !j.tool.Guarded() {
		return &Decision{Approve: true}, nil
	}
	if decision, err := rulingOn(ctx, tr.env.Store, j.approval()); decision != nil || err != nil {
		return decision, err
	}
	allowed, err := journal.All[string](ctx, tr.env.Store, host.AllowancesOf(tr.env.Log.Run))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(allowed, j.call.Name) && !j.approvedByRule(ctx) {
		return nil, ctx.Err()
	}
	return &Decision{Approve: true}, nil
}

// approvedByRule asks the tool's ApproveIf, within the tool's timeout. If that fails, so does the job.
func (j *job) approvedByRule(ctx context.Context) bool {
	if j.tool.ApproveIf == nil {
		return false
	}
	approved := false
	rule := tools.Tool{Timeout: j.tool.Timeout, Run: func(ctx context.Context, call tools.Call) (_ tools.Result, err error) {
		approved, err = j.tool.ApproveIf(ctx, call)
		return tools.Result{}, err
	}}
	_, j.err = rule.Invoke(ctx, j.call.Call)
	return j.err == nil && approved
}

// checkApproval reports whether a call has been decided, and fails its job if it was
// denied or its preview shows that it cannot succeed.
func (tr *toolRunner) checkApproval(ctx context.Context, j *job, waiting *pause) (decided bool, err error) {
	decision, err := tr.decision(ctx, j)
	switch {
	case err != nil:
		return false, err
	case j.err != nil:
		tr.refuse(ctx, j, j.err)
		return true, ctx.Err()
	case decision == nil:
		preview, refusal := j.preview(ctx)
		if refusal == nil {
			return false, tr.ask(ctx, j, preview, waiting)
		}
		j.seen = preview.Seen
		tr.refuse(ctx, j, refusal)
		return true, ctx.Err()
	case decision.Approve:
	case decision.Reason == "":
		j.err = errors.New("a person denied this call")
	default:
		j.err = errors.New("a person denied this call: " + decision.Reason)
	}
	return true, nil
}

func (j *job) preview(ctx context.Context) (tools.Result, error) {
	if j.tool.Preview == nil {
		return tools.Result{}, nil
	}
	return tools.Tool{Run: j.tool.Preview, Timeout: j.tool.Timeout}.Invoke(ctx, j.call.Call)
}

// refuse fails a job with the error of its preview or its ApproveIf. That may quote what the tool has read,
// so it passes the hooks like any other result.
func (tr *toolRunner) refuse(ctx context.Context, j *job, refusal error) {
	_, err := tr.agent.aroundTool(ctx, j.call, func(context.Context, ToolCall) (tools.Result, error) {
		return tools.Result{}, refusal
	})
	j.err = cmp.Or(err, refusal)
}

// ask adds a call to those that wait. The versions that its preview rests on are
// logged, so that the tool can refuse to do anything but what the person was shown.
func (tr *toolRunner) ask(ctx context.Context, j *job, preview tools.Result, waiting *pause) error {
	if len(preview.Seen) > 0 {
		if err := tr.log.Append(ctx, sighting{Versions: preview.Seen, PreviewOf: j.call.Key}.entries()...); err != nil {
			return err
		}
	}
	approval := j.approval()
	approval.Preview = preview.Text
	tr.await(approval, waiting)
	return nil
}

func (tr *toolRunner) await(approval memory.Approval, waiting *pause) {
	waiting.approvals = append(waiting.approvals, approval)
	waiting.waitsFor = cmp.Or(waiting.waitsFor, approval.WaitsFor)
	tr.events.announce(Event{Kind: ApprovalNeeded, CallID: approval.Key, Tool: approval.Tool, Text: approval.Arguments, Approval: &approval})
}

// askAhead asks about the calls that are held back, so that one pause serves a whole
// reply. It stops at a call whose preview would be wrong until an earlier one has run.
func (tr *toolRunner) askAhead(ctx context.Context, jobs []*job, waiting *pause) error {
	touched := map[string]string{}
	for i, j := range jobs {
		if !j.changes() {
			continue
		}
		if err := tr.loadSeen(ctx, j); err != nil {
			return err
		}
		preview, refusal := j.preview(ctx)
		if refusal != nil || sharesKey(preview.Seen, touched) {
			return ctx.Err()
		}
		maps.Copy(touched, preview.Seen)
		if i == 0 {
			continue // it has had its turn
		}
		decision, err := tr.decision(ctx, j)
		if err == nil && decision == nil && j.err == nil {
			err = tr.ask(ctx, j, preview, waiting)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sharesKey(a, b map[string]string) bool {
	for key := range a {
		if _, shared := b[key]; shared {
			return true
		}
	}
	return false
}
