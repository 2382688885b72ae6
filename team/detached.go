package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/memory"
)

// ErrSuspended is the cause of a run's context when its process is leaving, and
// another should take the run up.
var ErrSuspended = errors.New("the run was saved for another process to take up")

// ErrFinished refuses a request with [Request.IfUnfinished].
var ErrFinished = errors.New("the run has finished")

// Config returns what the team was made from. The caller must not change what it points to.
func (t *AgentTeam) Config() Config { return t.config }

// An Ending is how a run has ended for now.
type Ending struct {
	Status memory.Status
	Output string
	Err    error // in which [errors.Is] finds this module's errors
}

// EndingOf reads an entry of a [memory.RunLog]. It returns nil for one that starts or resumes the run.
func EndingOf(e *memory.Entry) (*Ending, error) {
	var record struct {
		End *ending `json:"end"`
	}
	if err := json.Unmarshal(e.Data, &record); err != nil {
		return nil, fmt.Errorf("%w: entry %d of a run's log: %w", memory.ErrFormat, e.Pos, err)
	}
	return record.End.public(), nil
}

func (e *ending) public() *Ending {
	if e == nil {
		return nil
	}
	return &Ending{Status: e.Status, Output: e.Output, Err: e.Fault.err()}
}

// Final reports whether the run stays as it is unless someone resumes it. One that has
// not ended, is paused or is suspended does not.
func (e *Ending) Final() bool {
	return e != nil && e.Status != memory.Paused && !errors.Is(e.Err, ErrSuspended)
}

// TurnOf returns the number of the turn that an entry of a [memory.RunLog] begins. It is
// zero for any other entry, and outside a session.
func TurnOf(e *memory.Entry) int {
	var record struct{ Header struct{ Turn int } }
	_ = json.Unmarshal(e.Data, &record) // [EndingOf] reports an entry that cannot be read
	return record.Header.Turn
}

// LogsOf returns the logs that one turn of a session has written to, and perhaps others.
func LogsOf(ctx context.Context, store memory.Store, runID string, turn int) ([]string, error) {
	return storeFor(store, runID, turn, false).Logs(ctx, runID)
}

// Stop ends a run that no process works on, as if cause had interrupted it. It can still
// be resumed. A run in progress is [memory.ErrBusy], and one whose ending is final stays as it is.
func (t *AgentTeam) Stop(ctx context.Context, runID string, cause error) error {
	unlock, err := t.store.Lock(ctx, runID)
	if err != nil {
		return err
	}
	defer unlock()
	if err := memory.CheckUnshared(ctx, t.store, runID); err != nil {
		return err
	}
	stored, err := readRun(ctx, t.store, runID)
	if err != nil || stored.End.public().Final() {
		return err
	}
	_, unsaved := t.newRun(runID, stored.Header, nil, stored.Limits).end(ctx, memory.Stopped, cause)
	stored, err = readRun(ctx, t.store, runID)
	if err == nil && !stored.End.public().Final() {
		return fmt.Errorf("the run's ending was not saved: %w", unsaved)
	}
	return err
}
