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
	team  *team.AgentTeam
	feeds *feeds
	turns sync.Map // of *localTurn by run id, from Start to the end of Result
}

type localTurn struct {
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
	t := &localTurn{stop: stop, ended: make(chan struct{})}
	started := make(chan struct{}, 1)
	go func() {
		defer close(t.ended)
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
				t.result, t.err = event.Run, err
			default:
				f.hear(event.Event)
			}
		}
	}()
	select {
	case <-started:
	case <-t.ended:
		if len(started) == 0 {
			return "", t.err
		}
	}
	l.turns.Store(req.RunID, t)
	return req.RunID, nil
}

func (l *local) turn(runID string) *localTurn {
	value, _ := l.turns.Load(runID)
	t, _ := value.(*localTurn)
	return t
}

// Result suspends the run if ctx ends first, since it cannot outlast the process.
func (l *local) Result(ctx context.Context, runID string) (*team.Result, error) {
	t := l.turn(runID)
	defer l.turns.Delete(runID)
	defer context.AfterFunc(ctx, func() { t.stop(team.ErrSuspended) })()
	<-t.ended
	return t.result, t.err
}

func (l *local) Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error {
	return l.team.Decide(ctx, approval, d)
}

func (l *local) Cancel(_ context.Context, runID string) error {
	if t := l.turn(runID); t != nil {
		t.stop(errCancelled)
	}
	return nil
}
