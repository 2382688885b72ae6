package temporal

import (
	"encoding/json"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// These names are in the histories of runs in progress.
const (
	workflowName = "agentteam.Run"
	visitName    = "agentteam.Visit"
	closeName    = "agentteam.Close"
	wakeSignal   = "agentteam.Wake"
)

// These keep a workflow within a Temporal server's default limits.
const (
	maxSlots   = 1000      // of 2,000 pending activities
	maxEvents  = 10_000    // of 51,200 in a history; the jobs in progress add theirs
	maxHistory = 10 << 20  // of 50 MB
	maxPayload = 1_900_000 // of 2 MB
)

// maxAttempts bounds what a job may cost if it kills its worker, or if the store
// refuses its replies. It lets a store be away for about a quarter of an hour.
const maxAttempts = 20

// An execution names a run from one start or resume to its ending.
type execution struct {
	Run string `json:"run"`
	ID  string `json:"id"`
}

// progress is the workflow's input, and all that it carries into its next execution.
type progress struct {
	Execution execution       `json:"turn"`
	Heartbeat time.Duration   `json:"heartbeat"`
	Schedule  *schedule.State `json:"schedule"`
}

// A halt is why the workflow stopped a run that no job had stopped.
type halt string

const (
	cancelled halt = "cancelled"
	exhausted halt = "exhausted"
	oversized halt = "oversized"
)

// A driver works through a run's schedule with activities. Any change to the order
// of what it asks of Temporal needs [workflow.GetVersion].
type driver struct {
	progress
	events    workflow.Selector
	jobs      workflow.Context
	interrupt workflow.CancelFunc
	halt      halt
}

func drive(ctx workflow.Context, p progress) error {
	retries := sdk.RetryPolicy{MaximumInterval: time.Minute}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 365 * 24 * time.Hour, // the team's own limits apply, and heartbeats find a dead worker
		HeartbeatTimeout:    p.Heartbeat,
		WaitForCancellation: true,
		RetryPolicy:         &retries,
	})
	retries.MaximumAttempts = maxAttempts // from here on, for jobs; closing is tried until it works
	d := &driver{progress: p, events: workflow.NewSelector(ctx)}
	d.jobs, d.interrupt = workflow.WithCancel(workflow.WithRetryPolicy(ctx, retries))

	d.work(ctx)
	if d.hasWork() {
		if fits(d.progress) {
			return workflow.NewContinueAsNewError(ctx, workflowName, d.progress)
		}
		d.stop(oversized)
	}
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteActivity(lasting, closeName, closing{p.Execution, d.Schedule.Outcome(), d.halt}).Get(lasting, nil); err != nil {
		return err
	}
	return ctx.Err()
}

// work returns when no job is running, and none can start in this execution.
func (d *driver) work(ctx workflow.Context) {
	d.events.AddReceive(workflow.GetSignalChannel(ctx, wakeSignal), func(signals workflow.ReceiveChannel, _ bool) {
		var path string
		if signals.ReceiveAsync(&path) {
			d.Schedule.Wake(path)
		}
	})
	for {
		if ctx.Err() != nil {
			d.stop(cancelled)
		}
		for hasRoom(workflow.GetInfo(ctx)) {
			job, ok := d.Schedule.Next()
			if !ok {
				break
			}
			d.start(job)
		}
		if d.Schedule.Running == 0 && !d.events.HasPending() {
			return
		}
		d.events.Select(ctx)
	}
}

func (d *driver) start(job schedule.Job) {
	d.events.AddFuture(workflow.ExecuteActivity(d.jobs, visitName, visit{d.Execution, job}), func(f workflow.Future) {
		var v visited
		if err := f.Get(d.jobs, &v); err != nil {
			v = visited{Report: schedule.Report{Status: memory.Stopped}, Halt: exhausted}
		}
		if d.jobs.Err() != nil {
			d.stop(cancelled)
		}
		if v.Halt != "" {
			d.stop(v.Halt)
		}
		if v.Interrupt {
			d.interrupt()
		}
		d.Schedule.Finish(job.Path, v.Report)
	})
}

// stop halts the run. The first reason stands.
func (d *driver) stop(why halt) {
	if !d.Schedule.Halted {
		d.Schedule.Halted, d.halt = true, why
	}
	d.interrupt()
}

func (d *driver) hasWork() bool { return !d.Schedule.Halted && len(d.Schedule.Ready) > 0 }

func hasRoom(info *workflow.Info) bool {
	return info.GetCurrentHistoryLength() < maxEvents && info.GetCurrentHistorySize() < maxHistory
}

func fits(payload any) bool {
	data, err := json.Marshal(payload)
	return err == nil && len(data) <= maxPayload
}
