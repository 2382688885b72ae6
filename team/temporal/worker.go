package temporal

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/distributed"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// cachedRuns bounds the runs of which a worker keeps the account and the board.
// It reads those of any other from the store again.
const cachedRuns = 512

// Register makes w a worker of the team. It must poll the runner's task queue.
func (r *Runner) Register(w worker.Registry) {
	RegisterWorkflow(w)
	w.RegisterActivityWithOptions(r.visit, activity.RegisterOptions{Name: visitName})
	w.RegisterActivityWithOptions(r.close, activity.RegisterOptions{Name: closeName})
}

// RegisterWorkflow registers the workflow alone, which needs no team. It is for a
// [worker.WorkflowReplayer], to check a new release against your own histories.
func RegisterWorkflow(w interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}) {
	w.RegisterWorkflowWithOptions(drive, workflow.RegisterOptions{Name: workflowName})
}

// The inputs and results of the activities. They are in the history, so none may hold free text.
type (
	visit struct {
		Execution execution    `json:"turn"`
		Job       schedule.Job `json:"job"`
	}
	visited struct {
		schedule.Report
		Interrupt bool `json:"interrupt,omitempty"` // cancel the jobs in progress
		Halt      halt `json:"halt,omitempty"`
	}
	closing struct {
		Execution execution     `json:"turn"`
		Status    memory.Status `json:"status"`
		Halt      halt          `json:"halt,omitempty"`
	}
)

var errExecutionOver = errors.New("the run has ended or was resumed")

// visit does a job. Whatever the agents make of it is a result, not an error, so
// Temporal repeats only a job that its worker or the store has let down.
func (r *Runner) visit(ctx context.Context, in visit) (out visited, err error) {
	err = leased(ctx, func(ctx context.Context) error {
		part, err := r.cached(ctx, in.Execution)
		if err == nil {
			out.Report, out.Interrupt, err = part.Visit(ctx, in.Job)
		}
		return err
	})
	switch stopped := (schedule.Report{Status: memory.Stopped}); {
	case errors.Is(err, errCancelled):
		return visited{Report: stopped}, nil
	case err == nil && !fits(out):
		return visited{Report: stopped, Halt: oversized}, nil
	}
	return out, forHistory(ctx, err)
}

func (r *Runner) close(ctx context.Context, in closing) error {
	r.parts.Remove(in.Execution)
	return forHistory(ctx, leased(ctx, func(ctx context.Context) error {
		part, err := r.join(ctx, in.Execution)
		if errors.Is(err, errExecutionOver) {
			return nil // an earlier attempt saved the ending
		}
		if err != nil {
			return err
		}
		return part.Close(ctx, in.Status, in.Halt.err())
	}))
}

func (h halt) err() error {
	switch h {
	case cancelled:
		return context.Canceled
	case exhausted:
		return fmt.Errorf("a job was given up, after %d attempts at most; the workers' logs say why", maxAttempts)
	case oversized:
		return errors.New("the run's schedule is too large for a Temporal payload; use fewer or shorter roles and needs, or resume it on one machine")
	}
	return nil
}

func (r *Runner) cached(ctx context.Context, e execution) (distributed.Part, error) {
	if part, ok := r.parts.Get(e); ok {
		return part, nil
	}
	part, err := r.join(ctx, e)
	if err != nil {
		return nil, err
	}
	if first, ok, _ := r.parts.PeekOrAdd(e, part); ok {
		return first, nil
	}
	return part, nil
}

func (r *Runner) join(ctx context.Context, e execution) (distributed.Part, error) {
	part, err := r.team.Join(ctx, e.Run)
	if err == nil && (part == nil || part.ExecutionID() != e.ID) {
		return nil, errExecutionOver
	}
	return part, err
}

// forHistory gives err to the worker's log, and returns an error that quotes nothing.
func forHistory(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	activity.GetLogger(ctx).Warn("A job was cut short.", "Error", err)
	for _, lasting := range []error{team.ErrUnknownRun, memory.ErrFormat, errExecutionOver} {
		if errors.Is(err, lasting) {
			return sdk.NewNonRetryableApplicationError("in the worker's store: "+lasting.Error(), "agentteam.Refused", nil)
		}
	}
	return sdk.NewApplicationError("the job was cut short; its worker's log says why", "agentteam.Interrupted")
}
