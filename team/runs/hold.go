package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// orderInterval is how soon a run hears of an order that another process has given.
const orderInterval = time.Second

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
	switch {
	case m.life.Err() != nil:
		return nil, ErrClosed
	case m.held[runID] != nil:
		return nil, fmt.Errorf("%w: %s", memory.ErrBusy, runID)
	case len(m.held) >= m.config.MaxRuns:
		return nil, fmt.Errorf("%w: the limit is %d; try again when some have ended", ErrFull, m.config.MaxRuns)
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
	if s, err := readEnding(ctx, m.store, runID); err != nil || s.ending == nil {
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
	_, err = m.config.Driver.Start(ctx, req)
	if err != nil {
		m.release(runID, h)
		m.background.Done()
		return "", err
	}
	h.started.Store(true)
	go func() {
		defer m.background.Done()
		_, _ = m.config.Driver.Result(m.life, runID) // it is in the store
		m.release(runID, h)
		// An order may have come as the run paused. Any other unfinished run is left to
		// the next sweep, so that a store that fails is not tried without a pause.
		if s, err := readEnding(m.life, m.store, runID); err == nil && s.paused() {
			m.warn(runID, m.takeUp(m.life, runID))
		}
	}()
	return runID, nil
}

// attend passes the held runs the orders that other processes give, until the manager is closed.
func (m *Manager) attend() {
	for m.life.Err() == nil {
		sleep(m.life, orderInterval)
		m.mu.Lock()
		held := maps.Clone(m.held)
		m.mu.Unlock()
		for runID, h := range held {
			if h.started.Load() {
				m.warn(runID, m.relayNew(runID, h))
			}
		}
	}
}

func (m *Manager) relayNew(runID string, h *hold) error {
	for e, err := range memory.Entries(m.life, m.store, ordersOf(runID), h.heard) {
		if err != nil {
			return err
		}
		if m.holdOf(runID) != h { // the order must not reach a later turn
			return nil
		}
		var o order
		if err := json.Unmarshal(e.Data, &o); err != nil {
			return err
		}
		if err := m.relay(m.life, runID, o); err != nil {
			return err
		}
		h.heard++
	}
	return nil
}

// relay tells the driver of an order, which a run in progress then takes up at once.
func (m *Manager) relay(ctx context.Context, runID string, o order) error {
	if o.Cancel {
		return m.config.Driver.Cancel(ctx, runID)
	}
	result, err := team.Load(ctx, m.store, runID)
	if err != nil {
		return err
	}
	approval := o.among(result.Approvals)
	if approval == nil || o.Decision == nil {
		return nil
	}
	if err := m.config.Driver.Decide(ctx, *approval, *o.Decision); !errors.Is(err, agent.ErrNotWaiting) {
		return err
	}
	return nil
}

func (m *Manager) warn(runID string, err error) {
	if err != nil && m.life.Err() == nil {
		m.logger.Warn().Str("run", runID).Err(m.feeds.rules.Error(err)).Msg("a detached run could not be attended to")
	}
}
