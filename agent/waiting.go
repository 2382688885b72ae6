package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// ErrNotWaiting refuses a decision that could have no effect: its call has been
// answered or cancelled, has other arguments, or is in a run that no longer exists.
var ErrNotWaiting = errors.New("the call does not wait for a decision")

// checkWaiting returns [ErrNotWaiting] unless an approval's call is open, and so is
// every call that its agent works for.
func checkWaiting(ctx context.Context, store memory.Store, approval memory.Approval) error {
	log, err := memory.Open(ctx, store, approval.Log)
	if err != nil {
		return err
	}
	if log.Task == nil {
		return fmt.Errorf("%w: the store has no log of %s in the run %s", ErrNotWaiting, approval.Log.Agent, approval.Log.Run)
	}
	open, isOpen := openCalls(log)[approval.Key]
	switch {
	case !isOpen:
		return fmt.Errorf("%w: %s has been answered, or cancelled by a newer message", ErrNotWaiting, approval.Key)
	case host.CallOf(open) != host.CallOf(approval):
		return fmt.Errorf("%w: %s has another tool or other arguments", ErrNotWaiting, approval.Key)
	}
	for path := approval.Log.Agent; strings.Contains(path, "/"); {
		child := path
		path = path[:strings.LastIndexByte(path, '/')]
		if !logid.IsDelegated(child) {
			continue
		}
		caller, err := memory.Open(ctx, store, memory.LogID{Run: approval.Log.Run, Agent: path})
		if err != nil {
			return err
		}
		if _, isOpen := openCalls(caller)[logid.StartedBy(caller.ID, child)]; caller.Task != nil && !isOpen {
			return fmt.Errorf("%w: %s no longer waits for %s", ErrNotWaiting, path, child)
		}
	}
	return nil
}

// openCalls returns the calls of a log that have no result, by their keys.
func openCalls(log *memory.Log) map[string]memory.Approval {
	if !log.HasOpenCalls() {
		return nil
	}
	action, open := log.LastAction(), map[string]memory.Approval{}
	for i, call := range action[0].Message.Calls {
		if action.Result(call.ID) == nil {
			key := logid.CallKey(log.ID, log.Totals.Steps, i+1)
			open[key] = memory.Approval{Key: key, Tool: call.Name, Arguments: call.Arguments}
		}
	}
	return open
}

// closeOpenCalls makes way for a new message. Calls that a person has decided on are
// carried out first, since the decision was acknowledged. The rest are cancelled,
// unless one waits for someone else: it is not the user's to cancel, so the agent stays paused.
func (tr *toolRunner) closeOpenCalls(ctx context.Context) error {
	last, err := memory.Last(ctx, tr.env.Store, tr.env.Log, memory.KindOutcome)
	if err != nil {
		return err
	}
	var waiting []memory.Approval
	if last != nil {
		waiting = last.Outcome.Approvals
	}
	if last != nil && last.Outcome.WaitsFor != "" {
		if err := tr.answerCalls(ctx); !waitsForUser(err) {
			return err
		}
	}
	logs, err := tr.env.Store.Logs(ctx, tr.env.Log.Run)
	if err != nil {
		return err
	}
	var undecided []*job
	for _, j := range tr.openJobs() {
		decided, err := tr.withdraw(ctx, j, waiting)
		if err != nil {
			return err
		}
		helperHasRulings := func(name string) bool {
			path, isRulings := strings.CutSuffix(name, host.RulingsOf(memory.LogID{}).Agent)
			return isRulings && logid.StartedBy(tr.env.Log, path) == j.call.Key
		}
		if !decided && !slices.ContainsFunc(logs, helperHasRulings) {
			undecided = append(undecided, j)
		}
	}
	if err := tr.cancel(ctx, undecided); err != nil || !tr.log.HasOpenCalls() {
		return err
	}
	tr.delegator.closing.Store(true)
	defer tr.delegator.closing.Store(false)
	if err := tr.answerCalls(ctx); !waitsForUser(err) {
		return err
	}
	return tr.cancel(ctx, tr.openJobs())
}

// waitsForUser reports whether err is a pause for nobody but the user.
func waitsForUser(err error) bool {
	p, paused := errors.AsType[*pause](err)
	return paused && p.waitsFor == ""
}

// withdraw takes back the question about a call, unless it has been decided. Doing
// so among the rulings settles a race with [Decide].
func (tr *toolRunner) withdraw(ctx context.Context, j *job, waiting []memory.Approval) (decided bool, err error) {
	var asked memory.Approval
	switch at := slices.IndexFunc(waiting, func(a memory.Approval) bool { return a.Key == j.call.Key }); {
	case at >= 0:
		asked = waiting[at]
	case j.tool != nil && j.tool.Guarded():
		asked = j.approval()
	default:
		return false, nil
	}
	standing, err := rule(ctx, tr.env.Store, asked, host.Ruling{Withdrawn: true, Decision: host.Decision{Reason: "a newer message came first"}})
	return !standing.Withdrawn, err
}

func (tr *toolRunner) cancel(ctx context.Context, jobs []*job) error {
	var entries []memory.Entry
	for _, j := range jobs {
		text := "Cancelled."
		if tr.log.Started(j.call.ID) {
			text += " " + unknownOutcome
		}
		entries = append(entries, failure(j.call.ID, text))
	}
	if entries == nil {
		return nil
	}
	return tr.log.Append(ctx, entries...)
}
