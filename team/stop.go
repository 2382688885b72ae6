package team

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/memory"
)

// Stop ends a run that no process works on, as if cause had interrupted it. It can still
// be resumed. A run in progress is [memory.ErrBusy], and one that has finished stays as it is.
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
	if err != nil || stored.finished() {
		return err
	}
	_, unsaved := t.newRun(runID, stored.Header, nil, stored.Limits).end(ctx, memory.Stopped, cause)
	stored, err = readRun(ctx, t.store, runID)
	if err == nil && !stored.finished() {
		return fmt.Errorf("the run's ending was not saved: %w", unsaved)
	}
	return err
}
