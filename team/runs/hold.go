package runs

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

const defaultMaxRuns = 2000

// A hold is this process's charge of a run, from a start or resume to its ending.
type hold struct {
	released chan struct{} // closed at its end
	started  atomic.Bool   // the driver has it, and heard is set
	heard    int           // how many of the run's orders are dealt with
}

func (m *Manager) holdOf(runID string) *hold {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held[runID]
}

func (m *Manager) acquire(runID string) (*hold, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	limit := cmp.Or(m.config.MaxRuns, defaultMaxRuns)
	switch {
	case m.life.Err() != nil:
		return nil, ErrClosed
	case m.held[runID] != nil:
		return nil, fmt.Errorf("%w: %s", memory.ErrBusy, runID)
	case len(m.held) >= limit:
		return nil, fmt.Errorf("%w: the limit is %d; try again when some have ended", ErrFull, limit)
	}
	h := &hold{released: make(chan struct{})}
	m.held[runID] = h
	m.background.Add(1)
	return h, nil
}

func (m *Manager) release(runID string, h *hold) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.held, runID)
	close(h.released)
}

// awaitRelease waits out the moment between a run's ending, which others may have
// seen, and the end of this process's hold on it.
func (m *Manager) awaitRelease(ctx context.Context, runID string) error {
	h := m.holdOf(runID)
	if h == nil {
		return nil
	}
	s, err := readEnding(ctx, m.store, runID)
	if err != nil || s.ending == nil {
		return nil //nolint:nilerr // what the caller does next finds the run busy
	}
	select {
	case <-h.released:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// launch starts or resumes a run, and sees it to its ending in the background. heard is
// how many orders the run had when that was chosen.
func (m *Manager) launch(ctx context.Context, req team.Request, heard int) (string, error) {
	if !req.Resume {
		req.RunID = cmp.Or(req.RunID, logid.NewRun())
	}
	runID := req.RunID
	h, err := m.acquire(runID)
	if err != nil {
		return "", err
	}
	h.heard = heard
	began := make(chan error, 1)
	go func() {
		defer m.background.Done()
		err := m.driver.execute(ctx, req, func() {
			h.started.Store(true)
			began <- nil
		})
		m.release(runID, h)
		if !h.started.Load() {
			began <- err
			return
		}
		// An order may have come as the run paused. Any other unfinished run is left to
		// the next sweep, so that a store that fails is not tried without a pause.
		s, err := readEnding(m.life, m.store, runID)
		if err == nil && s.paused() {
			m.warn(runID, m.takeUp(m.life, runID))
		}
	}()
	if err := <-began; err != nil {
		return "", err
	}
	return runID, nil
}

func (m *Manager) warn(runID string, err error) {
	if err != nil && m.life.Err() == nil {
		m.logger.Warn().Str("run", runID).Err(redact.Default().Error(err)).Msg("a detached run could not be attended to")
	}
}
