package runs

import (
	"context"
	"fmt"
	"sync"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

var errCancelled = fmt.Errorf("the run was cancelled: %w", context.Canceled)

// A Driver does the work of runs. Its methods are those of temporal.Runner.
type Driver interface {
	Start(ctx context.Context, req team.Request) (runID string, err error)
	Result(ctx context.Context, runID string) (*team.Result, error)
	Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error
	Cancel(ctx context.Context, runID string) error
}

// An executor is a [Driver] that starts a run and waits for it in one call, and so on one goroutine.
type executor interface {
	// execute calls started once the request is saved, and returns at the run's ending, which is in
	// the store, or when the manager is closed. The error is why it did not start, which ctx bounds.
	execute(ctx context.Context, req team.Request, started func()) error
	Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error
	Cancel(ctx context.Context, runID string) error
}

// external leaves the work to a [Config.Driver].
type external struct {
	Driver
	life context.Context // the manager's
}

func (x external) execute(ctx context.Context, req team.Request, started func()) error {
	if _, err := x.Start(ctx, req); err != nil {
		return err
	}
	started()
	_, _ = x.Result(x.life, req.RunID)
	return nil
}

// local works on this process's goroutines.
type local struct {
	team  *team.AgentTeam
	feeds *feeds
	life  context.Context // the manager's
	stops sync.Map        // a context.CancelCauseFunc for each run that is at work
}

func (l *local) execute(ctx context.Context, req team.Request, started func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The run keeps none of its caller's values: another process would not have them.
	running, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	f, done := l.feeds.use(req.RunID)
	defer done()
	defer f.setDriven(false)

	var unregister func() // nil until the run has started
	for event, err := range l.team.DoStream(running, req) {
		switch event.Kind {
		case team.RunStarted:
			f.setDriven(true)
			if unregister == nil { // a message that waits behind a turn starts another
				unregister = l.register(req.RunID, stop)
				started()
			}
		case team.RunFinished:
			if unregister == nil {
				return err
			}
			unregister()
		default:
			f.hear(event.Event)
		}
	}
	return nil
}

// register has a cancellation stop a run, and the manager's end suspend it, since it cannot outlast the process.
func (l *local) register(runID string, stop context.CancelCauseFunc) (unregister func()) {
	l.stops.Store(runID, stop)
	spare := context.AfterFunc(l.life, func() { stop(team.ErrSuspended) })
	return func() {
		spare()
		l.stops.Delete(runID)
	}
}

func (l *local) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	return l.team.Decide(ctx, approval, d)
}

func (l *local) Cancel(_ context.Context, runID string) error {
	value, _ := l.stops.Load(runID)
	if stop, atWork := value.(context.CancelCauseFunc); atWork {
		stop(errCancelled)
	}
	return nil
}
