package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/longtext"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// end saves how a run has ended for now, and returns that with the run's error. cause is what
// stopped it, or what its members failed of. The ending is nil if the run cannot be read.
func (r *run) end(ctx context.Context, status memory.Status, cause error) (*ending, error) {
	ctx = context.WithoutCancel(ctx)
	s, err := r.survey(ctx, status)
	if err != nil {
		return nil, r.redactor().Error(errors.Join(cause, err))
	}
	end := &ending{
		Ending: runlog.Ending{Status: status, Output: s.root.Output, OutputIn: s.root.OutputIn}, Missing: s.missing, Spend: s.spend,
		Handoffs: s.handoffs, Holder: s.holder, Answerer: cmp.Or(s.holder, r.team.root.writer),
	}
	switch {
	case status == memory.Done && s.missing == nil:
	case status.Answered():
		end.Status = memory.Partial
		err = errors.Join(fmt.Errorf("%w: %s", ErrPartial, cmp.Or(r.describe(s.missing), s.root.Error)), cause)
	case status == memory.Paused:
		end.Output, end.OutputIn, err = "", "", pausedError(s.approvals)
	case status == memory.Stopped:
		end.Status, end.Output, end.OutputIn, err = memory.Partial, s.workSoFar, "", cause
		if errors.Is(cause, runlog.ErrFailFast) {
			end.Status = memory.Failed
		}
	default:
		err = errors.Join(errors.New(s.root.Error), cause)
	}
	err = r.redactor().Error(err)
	if err != nil {
		end.Error, end.Fault = err.Error(), runlog.FaultOf(err, r.redactor())
	}
	if saveErr := r.saveEnding(ctx, *end); saveErr != nil && status != memory.Stopped {
		err = errors.Join(err, r.redactor().Error(saveErr))
		end.Status, end.Error = memory.Partial, err.Error()
	}
	return end, err
}

func (r *run) saveEnding(ctx context.Context, end ending) (err error) {
	if end.OutputIn == "" {
		if end.Output, end.OutputIn, err = r.storedOutput(ctx, end.Output); err != nil {
			return err
		}
	}
	return journal.Append(ctx, r.store, memory.RunLog(r.id), runRecord{End: &end})
}

// resultAfter returns the result and the error of a run that [run.end] has ended. It reads the
// agents anew, so that a large run need not hold all of them while it holds anything else.
func (t *AgentTeam) resultAfter(ctx context.Context, id string, h *header, end *ending, runErr error) (*Result, error) {
	if end == nil {
		return t.unstarted(id, runErr)
	}
	result, err := resultOf(context.WithoutCancel(ctx), t.store, id, storedTurn{runRecord: runRecord{Header: h, End: end}})
	if err != nil {
		return t.unstarted(id, errors.Join(runErr, err))
	}
	return result, runErr
}

// A survey is what a run's ending needs to know of its logs.
type survey struct {
	root      *memory.Outcome
	spend     memory.Spend
	approvals []memory.Approval
	missing   []Gap  // unless the run is paused
	workSoFar string // if it is stopped
	handoffs  []Handoff
	holder    string
}

func (r *run) survey(ctx context.Context, status memory.Status) (*survey, error) {
	agents, err := listAgents(ctx, r.team.store, r.id, r.header)
	if err != nil {
		return nil, err
	}
	s, audit := &survey{}, newAudit(r, agents.logs)
	var work []*AgentResult
	err = agents.each(ctx, status, func(a *AgentResult, own []memory.Approval) {
		s.spend = s.spend.Add(a.Totals.Spend)
		s.approvals = append(s.approvals, own...)
		audit.note(a)
		if status == memory.Stopped && addsTo(work, a) {
			work = append(work, a)
		}
	})
	if err == nil && status != memory.Paused {
		s.missing, err = audit.gaps(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.workSoFar, err = r.joinWork(ctx, work); err != nil {
		return nil, err
	}
	if s.handoffs, s.holder, err = handoffsIn(ctx, r.store, r.id, r.header); err != nil {
		return nil, err
	}
	s.root, err = memory.OutcomeOf(ctx, r.store, (&place{run: r}).log())
	return s, err
}

// addsTo reports whether an agent has a result that none of those before it has taken in.
func addsTo(work []*AgentResult, a *AgentResult) bool {
	takenIn := len(work) > 0 && strings.HasPrefix(a.Path, work[len(work)-1].Path+"/")
	return a.Status.Answered() && a.Handoff == nil && !logid.IsDigest(a.Path) && !takenIn
}

func (r *run) joinWork(ctx context.Context, work []*AgentResult) (string, error) {
	inputs := make([]sharedctx.Input, len(work))
	for i, a := range work {
		outcome, err := longtext.Whole(ctx, r.store, r.id, &a.Outcome)
		if err != nil {
			return "", err
		}
		inputs[i] = sharedctx.InputOf(a.Path, outcome)
	}
	return sharedctx.Sections(inputs), nil
}

func pausedError(approvals []memory.Approval) error {
	if len(approvals) == 0 {
		return fmt.Errorf("%w: a tool has no result yet", ErrPaused)
	}
	first := approvals[0]
	return fmt.Errorf("%w: %s %s (%d waiting in all)", ErrPaused, logid.Path(first.Log.Agent), first.Need(), len(approvals))
}

// unstarted returns the result of a run of which nothing can be read.
func (t *AgentTeam) unstarted(id string, err error) (*Result, error) {
	err = t.redactor.Error(err)
	return &Result{RunID: id, Status: memory.Failed, Error: err.Error()}, err
}
