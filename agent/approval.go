package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

// A Decision answers a [memory.Approval]. The zero value denies the call, or declines its question.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"` // the model reads it if the call is denied

	Answer string `json:"answer,omitempty"` // to the approval's Question

	// Always, with Approve, allows every undecided call of that tool, by any agent,
	// for the rest of the run.
	Always bool `json:"always,omitempty"`
}

func (d Decision) check(approval memory.Approval) error {
	switch isQuestion := approval.Question != ""; {
	case d.Always && !d.Approve:
		return errors.New("a decision with Always must approve the call")
	case approval.Key == "":
		return errors.New("the approval names no call")
	case !isQuestion && d.Answer != "":
		return fmt.Errorf("the call %s has asked no question; approve it or deny it", approval.Key)
	case isQuestion && (d.Always || strings.TrimSpace(d.Answer) == "" && (d.Approve || d.Answer != "")):
		return fmt.Errorf("the call %s has asked a question; give it an answer, or decline it", approval.Key)
	}
	return nil
}

// A ruling is a decision as it is stored. Rulings have a log of their own, so that
// one can be made at any time, by any process.
type ruling struct {
	Call string `json:"call"`
	Decision
	Withdrawn bool `json:"withdrawn,omitempty"` // by the agent, before anyone had decided
}

// callOf identifies what a person was shown, so that a decision covers nothing else.
func callOf(a memory.Approval) string {
	shown := string([]rune(a.Tool + " " + a.Arguments)) // as a store would return it
	return fmt.Sprintf("%s %x", a.Key, sha256.Sum256([]byte(shown)))
}

// matterOf is [callOf] for a call, and tells each of its questions from the others.
func matterOf(a memory.Approval) string {
	if a.Question == "" {
		return callOf(a)
	}
	return fmt.Sprintf("%s %d %x", callOf(a), a.Number, sha256.Sum256([]byte(a.Question)))
}

func rulingsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "decisions") }

// Decide saves a decision, which takes effect when the run goes on. A call is
// decided once: a different second decision is an error. If the call no longer waits,
// the error is [ErrNotWaiting].
func Decide(ctx context.Context, store memory.Store, approval memory.Approval, d Decision) error {
	if err := d.check(approval); err != nil {
		return err
	}
	d.Answer = validText(d.Answer)
	d.Approve = d.Approve || d.Answer != ""
	if err := checkWaiting(ctx, store, approval); err != nil {
		return err
	}
	standing, err := rule(ctx, store, approval, ruling{Decision: d})
	switch {
	case err != nil:
		return err
	case standing.Withdrawn:
		return fmt.Errorf("%w: %s was cancelled by a newer message", ErrNotWaiting, approval.Key)
	case standing.Approve != d.Approve:
		return fmt.Errorf("the call %s has already been decided the other way", approval.Key)
	case standing.Answer != d.Answer:
		return fmt.Errorf("the question of %s already has another answer", approval.Key)
	case d.Always:
		return Allow(ctx, store, approval.Log.Run, approval.Tool)
	}
	return nil
}

// rule saves r unless the call has a ruling already, and returns the one that stands.
func rule(ctx context.Context, store memory.Store, approval memory.Approval, r ruling) (ruling, error) {
	r.Call = matterOf(approval)
	var standing ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err != nil {
		return standing, err
	}
	err = rulings.Update(ctx, func() (*ruling, error) {
		if standing.Call != "" {
			return nil, nil
		}
		return &r, nil
	})
	return standing, err
}

// rulingsOn returns an agent's rulings, and keeps the one on an approval in standing. Those
// from before the call's step are left unread, so that a long session does not slow it.
func rulingsOn(ctx context.Context, store memory.Store, approval memory.Approval, standing *ruling) (*journal.Journal[ruling], error) {
	matter, step := matterOf(approval), logid.StepOf(approval.Log, approval.Key)
	rulings := journal.New(journal.Place{Store: store, Log: rulingsOf(approval.Log), Remote: true}, func(saved ruling) {
		if saved.Call == matter {
			*standing = saved
		}
	})
	return rulings, rulings.SkipOld(ctx, func(saved ruling) bool { return logid.StepOf(approval.Log, saved.Call) < step })
}

func allowancesOf(run string) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: run}, "allowed")
}

// Allow lets every agent of a run call the tool of that name without approval from
// now on. A call that was denied stays denied.
func Allow(ctx context.Context, store memory.Store, run, tool string) error {
	return journal.Append(ctx, store, allowancesOf(run), tool)
}

// Decide saves a decision on one of the session's approvals. Resume goes on from it.
func (s *Session) Decide(ctx context.Context, approval memory.Approval, d Decision) error {
	return Decide(ctx, s.store, approval, d)
}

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
	allowed, err := journal.All[string](ctx, tr.env.Store, allowancesOf(tr.env.Log.Run))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(allowed, j.call.Name) && !j.approvedByRule(ctx) {
		return nil, ctx.Err()
	}
	return &Decision{Approve: true}, nil
}

// rulingOn returns what a person has decided or answered, or nil.
func rulingOn(ctx context.Context, store memory.Store, approval memory.Approval) (*Decision, error) {
	var standing ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err == nil {
		err = rulings.Read(ctx, func() {})
	}
	if standing.Call == "" {
		return nil, err
	}
	return &standing.Decision, err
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
	tr.events.announce(Event{Kind: ApprovalNeeded, Tool: approval.Tool, Text: approval.Arguments, Approval: &approval})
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
