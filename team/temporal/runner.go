// Package temporal runs an [team.AgentTeam] across machines. A run is a Temporal
// workflow, and each piece of its work a heartbeating activity that goes on from
// the team's store, so any worker can take over from any other.
//
// The workflow's history holds ids, roles and statuses. Tasks, prompts, results and
// the text of errors are only in the store.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/distributed"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

const defaultHeartbeatTimeout = 30 * time.Second

// Config says where a team runs. Workers and the services that start runs use the same one.
type Config struct {
	// Team needs a Store that all workers reach, and may not have an Approver.
	Team   *team.AgentTeam
	Client client.Client
	// TaskQueue is the queue of the team's workers. Each team needs its own.
	TaskQueue string
	// HeartbeatTimeout is how long a worker may be silent before its agents move to
	// another: 30 seconds, and at least one. A cancellation reaches an agent within a third of it.
	HeartbeatTimeout time.Duration
}

// A Runner starts a team's runs, and does their work on the workers that it is
// registered with. It is safe for concurrent use.
type Runner struct {
	config Config
	team   distributed.Team[team.Request, team.Result]
	parts  *lru.Cache[execution, distributed.Part]
}

// New checks cfg and returns its runner. It contacts nothing.
func New(cfg Config) (*Runner, error) {
	cfg.HeartbeatTimeout = cmp.Or(cfg.HeartbeatTimeout, defaultHeartbeatTimeout)
	switch {
	case cfg.Team == nil || cfg.Client == nil || cfg.TaskQueue == "":
		return nil, errors.New("a runner needs a Team, a Client and a TaskQueue")
	case cfg.HeartbeatTimeout < time.Second:
		return nil, fmt.Errorf("the heartbeat timeout is %v; make it a second or more", cfg.HeartbeatTimeout)
	}
	shared, err := distributed.TeamOf[team.Request, team.Result](cfg.Team, fenced)
	if err != nil {
		return nil, err
	}
	parts, err := lru.New[execution, distributed.Part](cachedRuns)
	return &Runner{cfg, shared, parts}, err
}

// WorkflowID returns the id of a run's workflow.
func WorkflowID(runID string) string { return "agentteam/" + runID }

// Run does a task and returns what [team.AgentTeam.Run] would. If ctx ends first,
// only the wait is over: see [Runner.Result] and [Runner.Cancel].
func (r *Runner) Run(ctx context.Context, task string) (*team.Result, error) {
	return r.Do(ctx, team.Request{Task: task})
}

// Resume goes on with a run that has ended without being done, under either driver.
// One that is in progress is [memory.ErrBusy].
func (r *Runner) Resume(ctx context.Context, runID string) (*team.Result, error) {
	return r.Do(ctx, team.Request{RunID: runID, Resume: true})
}

// Do is Start followed by Result. In a session, it then takes any message that waits behind the turn.
func (r *Runner) Do(ctx context.Context, req team.Request) (*team.Result, error) {
	return r.team.Converse(ctx, req, r.doTurn)
}

func (r *Runner) doTurn(ctx context.Context, req team.Request) (*team.Result, error) {
	id, err := r.Start(ctx, req)
	if err != nil {
		return r.team.Unstarted(id, err)
	}
	return r.Result(ctx, id)
}

// Start saves a request in the store and starts its workflow. It returns the run's id at once.
func (r *Runner) Start(ctx context.Context, req team.Request) (runID string, err error) {
	runID, unlock, err := r.team.Lock(ctx, req)
	if err != nil {
		return runID, err
	}
	defer unlock()
	if err := r.checkIdle(ctx, runID); err != nil {
		return runID, err
	}
	executionID, slots, err := r.team.Open(ctx, runID, req)
	if err != nil {
		return runID, err
	}
	options := client.StartWorkflowOptions{ID: WorkflowID(runID), TaskQueue: r.config.TaskQueue, WorkflowExecutionErrorWhenAlreadyStarted: true}
	_, err = r.config.Client.ExecuteWorkflow(ctx, options, workflowName, progress{
		Execution: execution{runID, executionID}, Heartbeat: r.config.HeartbeatTimeout, Schedule: schedule.New(min(slots, maxSlots)),
	})
	if err != nil {
		return runID, fmt.Errorf("the run %s is saved, but its workflow may not have started; resume it: %w", runID, err)
	}
	return runID, nil
}

// checkIdle returns [memory.ErrBusy] while a run has a workflow.
func (r *Runner) checkIdle(ctx context.Context, runID string) error {
	described, err := r.config.Client.DescribeWorkflow(ctx, WorkflowID(runID), "")
	if err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return fmt.Errorf("%w: %s has a workflow; wait for its result, or cancel it", memory.ErrBusy, runID)
	}
	return unlessGone(err)
}

// Result waits until a run has ended or paused, and returns what [team.AgentTeam.Run]
// would. Any process may call it, at any time. If ctx ends first, the run goes on,
// and the result's status is [memory.Running].
func (r *Runner) Result(ctx context.Context, runID string) (*team.Result, error) {
	err := unlessGone(r.config.Client.GetWorkflow(ctx, WorkflowID(runID), "").Get(ctx, nil))
	if _, ended := errors.AsType[*sdk.WorkflowExecutionError](err); ended || err == nil {
		err = r.closeOrphan(ctx, runID, errors.Join(errors.New("the run's workflow is gone"), err))
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	result, runErr := r.team.Result(context.WithoutCancel(ctx), runID)
	if result.Status == memory.Running && err != nil {
		return result, err
	}
	return result, runErr
}

// Decide saves a decision on an approval. A run in progress takes it up at once,
// and a paused one when it is resumed.
func (r *Runner) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	if err := r.config.Team.Decide(ctx, approval, d); err != nil {
		return err
	}
	paths, err := r.team.Released(ctx, approval, d)
	for _, path := range paths {
		err = errors.Join(err, unlessGone(r.config.Client.SignalWorkflow(ctx, WorkflowID(approval.Log.Run), "", wakeSignal, path)))
	}
	return err
}

// Cancel asks a run to stop, and does not wait. Its result then has the work so far
// and [context.Canceled], and it can be resumed. A run that has ended stays as it is.
func (r *Runner) Cancel(ctx context.Context, runID string) error {
	if err := unlessGone(r.config.Client.CancelWorkflow(ctx, WorkflowID(runID), "")); err != nil {
		return err
	}
	if err := r.closeOrphan(ctx, runID, context.Canceled); !errors.Is(err, memory.ErrBusy) {
		return err
	}
	return nil
}

// closeOrphan ends a run whose workflow was terminated or never started. Until
// then, the store says that it is in progress.
func (r *Runner) closeOrphan(ctx context.Context, runID string, cause error) error {
	if part, err := r.team.Join(ctx, runID); part == nil {
		return err
	}
	_, unlock, err := r.team.Lock(ctx, team.Request{RunID: runID, Resume: true})
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.checkIdle(ctx, runID); err != nil {
		return err
	}
	part, err := r.team.Join(ctx, runID) // again, now that nobody else can end or resume it
	if part == nil {
		return err
	}
	return part.Close(ctx, memory.Stopped, cause)
}

// unlessGone returns err, unless it says that a workflow has ended or never was.
func unlessGone(err error) error {
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}
