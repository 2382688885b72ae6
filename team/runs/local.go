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

// local is the [Driver] that works on this process's goroutines.
type local struct {
	team       *team.AgentTeam
	feeds      *feeds
	executions sync.Map // of *execution by run id, from Start to the end of Result
}

// An execution is the work on a run from a start or a resume to its ending.
type execution struct {
	stop  context.CancelCauseFunc
	ended chan struct{}

	result *team.Result
	err    error
}

func (l *local) Start(ctx context.Context, req team.Request) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// The run keeps none of its caller's values: another process would not have them.
	running, stop := context.WithCancelCause(context.Background())
	x := &execution{stop: stop, ended: make(chan struct{})}
	started := make(chan struct{}, 1)
	go func() {
		defer close(x.ended)
		defer stop(nil)
		f, done := l.feeds.use(req.RunID)
		defer done()
		defer f.setDriven(false)
		for event, err := range l.team.DoStream(running, req) {
			switch event.Kind {
			case team.RunStarted:
				f.setDriven(true)
				signal(started)
			case team.RunFinished:
				x.result, x.err = event.Run, err
			default:
				f.hear(event.Event)
			}
		}
	}()
	select {
	case <-started:
	case <-x.ended:
		if len(started) == 0 {
			return "", x.err
		}
	}
	l.executions.Store(req.RunID, x)
	return req.RunID, nil
}

func (l *local) execution(runID string) *execution {
	value, _ := l.executions.Load(runID)
	x, _ := value.(*execution)
	return x
}

// Result suspends the run if ctx ends first, since it cannot outlast the process.
func (l *local) Result(ctx context.Context, runID string) (*team.Result, error) {
	x := l.execution(runID)
	defer l.executions.Delete(runID)
	defer context.AfterFunc(ctx, func() { x.stop(team.ErrSuspended) })()
	<-x.ended
	return x.result, x.err
}

func (l *local) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	return l.team.Decide(ctx, approval, d)
}

func (l *local) Cancel(_ context.Context, runID string) error {
	if x := l.execution(runID); x != nil {
		x.stop(errCancelled)
	}
	return nil
}
