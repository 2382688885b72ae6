package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

// A Decision answers a [memory.Approval]. The zero value denies it.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"` // the model reads it if the call is denied

	// Always, with Approve, allows every undecided call of that tool, by any agent,
	// for the rest of the run.
	Always bool `json:"always,omitempty"`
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

func rulingsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "decisions") }

// Decide saves a decision, which takes effect when the run goes on. A call is
// decided once: a different second decision is an error. If the call no longer waits,
// the error is [ErrNotWaiting].
func Decide(ctx context.Context, store memory.Store, approval memory.Approval, d Decision) error {
	if d.Always && !d.Approve {
		return errors.New("a decision with Always must approve the call")
	}
	if approval.Key == "" {
		return errors.New("the approval names no call")
	}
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
	case d.Always:
		return Allow(ctx, store, approval.Log.Run, approval.Tool)
	}
	return nil
}

// rule saves r unless the call has a ruling already, and returns the one that stands.
func rule(ctx context.Context, store memory.Store, approval memory.Approval, r ruling) (ruling, error) {
	r.Call = callOf(approval)
	var standing ruling
	rulings := journal.New(journal.Place{Store: store, Log: rulingsOf(approval.Log), Remote: true}, func(saved ruling) {
		if saved.Call == r.Call {
			standing = saved
		}
	})
	err := rulings.Update(ctx, func() (*ruling, error) {
		if standing.Call != "" {
			return nil, nil
		}
		return &r, nil
	})
	return standing, err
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
	return memory.Approval{Log: j.call.Log, Key: j.call.Key, Tool: j.call.Name, Arguments: string(j.call.Arguments)}
}

// decision returns what has been decided about a call, or nil if it must wait for a person.
func (tr *toolRunner) decision(ctx context.Context, j *job) (*Decision, error) {
	if !j.tool.NeedsApproval {
		return &Decision{Approve: true}, nil
	}
	rulings, err := journal.All[ruling](ctx, tr.scope.Store, rulingsOf(tr.scope.Log))
	if err != nil {
		return nil, err
	}
	call := callOf(j.approval())
	for _, r := range rulings {
		if r.Call == call {
			return &r.Decision, nil
		}
	}
	allowed, err := journal.All[string](ctx, tr.scope.Store, allowancesOf(tr.scope.Log.Run))
	if err != nil || !slices.Contains(allowed, j.call.Name) {
		return nil, err
	}
	return &Decision{Approve: true}, nil
}

// checkApproval reports whether a call has been decided, and fails its job if it was
// denied or its preview shows that it cannot succeed.
func (tr *toolRunner) checkApproval(ctx context.Context, j *job, waiting *pause) (decided bool, err error) {
	decision, err := tr.decision(ctx, j)
	switch {
	case err != nil:
		return false, err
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

// refuse fails a job with its preview's error. That may quote what the tool has read,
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
	waiting.approvals = append(waiting.approvals, approval)
	tr.events.announce(Event{Kind: ApprovalNeeded, Tool: approval.Tool, Text: approval.Arguments, Approval: &approval})
	return nil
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
		if err == nil && decision == nil {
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
