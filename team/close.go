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

// close ends a run for now, and returns its result and error. The result's agents are read
// only once the ending is saved, so that a large run never holds both them and its survey.
func (r *run) close(ctx context.Context, status memory.Status, cause error) (*Result, error) {
	ctx = context.WithoutCancel(ctx)
	end, runErr := r.end(ctx, status, cause)
	if end == nil {
		return r.team.unstarted(r.id, runErr)
	}
	result, err := resultOf(ctx, r.team.store, r.id, storedTurn{runRecord: runRecord{Header: r.header, End: end}})
	if err != nil {
		return r.team.unstarted(r.id, errors.Join(runErr, err))
	}
	return result, runErr
}

// end saves how a run has ended for now, and returns that with the run's error. cause is what
// stopped it, or what its members failed of. The ending is nil if the run cannot be read.
func (r *run) end(ctx context.Context, status memory.Status, cause error) (*ending, error) {
	ctx = context.WithoutCancel(ctx)
	s, err := r.survey(ctx, status)
	if err != nil {
		return nil, r.redactor().Error(errors.Join(cause, err))
	}
	end := &ending{
		Ending: runlog.Ending{Status: status, Output: s.root.Output}, Missing: s.missing, Spend: s.spend,
		Handoffs: s.handoffs, Holder: s.holder, Answerer: cmp.Or(s.holder, r.team.root.writer),
	}
	switch {
	case status == memory.Done && s.missing == nil:
	case status.Answered():
		end.Status = memory.Partial
		err = errors.Join(fmt.Errorf("%w: %s", ErrPartial, cmp.Or(r.describe(s.missing), s.root.Error)), cause)
	case status == memory.Paused:
		end.Output, err = "", pausedError(s.approvals)
	case status == memory.Stopped:
		end.Status, end.Output, err = memory.Partial, sharedctx.Sections(s.work), cause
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
	if end.Output, end.OutputIn, err = r.storedOutput(ctx, end.Output); err != nil {
		return err
	}
	return journal.Append(ctx, r.store, memory.RunLog(r.id), runRecord{End: &end})
}

// A survey is what a run's ending needs to know of its logs.
type survey struct {
	root      *memory.Outcome
	spend     memory.Spend
	approvals []memory.Approval
	missing   []Gap             // unless the run is paused
	work      []sharedctx.Input // if it is stopped: the results that no larger result has taken in
	newest    string            // the path of the last of those
	handoffs  []Handoff
	holder    string
}

func (r *run) survey(ctx context.Context, status memory.Status) (*survey, error) {
	agents, err := listAgents(ctx, r.team.store, r.id, r.header)
	if err != nil {
		return nil, err
	}
	s, audit := &survey{}, newAudit(r, agents.logs)
	err = agents.each(ctx, status, func(a *AgentResult, own []memory.Approval) {
		s.spend = s.spend.Add(a.Totals.Spend)
		s.approvals = append(s.approvals, own...)
		audit.note(a)
		if status == memory.Stopped {
			s.addWork(a)
		}
	})
	if err == nil && status != memory.Paused {
		s.missing, err = audit.gaps(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.handoffs, s.holder, err = handoffsIn(ctx, r.store, r.id, r.header); err != nil {
		return nil, err
	}
	s.root, err = longtext.OutcomeOf(ctx, r.store, (&place{run: r}).log())
	return s, err
}

func (s *survey) addWork(a *AgentResult) {
	takenIn := s.newest != "" && strings.HasPrefix(a.Path, s.newest+"/")
	if a.Status.Answered() && a.Handoff == nil && !logid.IsDigest(a.Path) && !takenIn {
		s.work, s.newest = append(s.work, sharedctx.InputOf(a.Path, &a.Outcome)), a.Path
	}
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
