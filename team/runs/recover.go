package runs

import (
	"context"
	"errors"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A sweep reads an entry of each of the team's runs, so a large store is swept less often.
const (
	minSweepPause = 5 * time.Second
	sweepShare    = 100 // the pause is this many times as long as the sweep
)

// Recover has this process take up, from now until Close, the team's runs that are left
// to themselves: those of a process that died or closed its manager, and those that
// a process with no team has decided or cancelled. It keeps to [Config.Scopes], and does not wait.
func (m *Manager) Recover() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.config.Team == nil || m.life.Err() != nil || m.recovering.Load() {
		return
	}
	m.recovering.Store(true)
	m.background.Go(func() {
		for m.life.Err() == nil {
			began := time.Now()
			for _, query := range m.scopeQueries() {
				m.sweep(m.life, query, OwnerLabel, m.config.Name)
				m.sweep(m.life, query, team.PostedLabel, "true") // these began before they had an owner
			}
			sleep(m.life, max(minSweepPause, sweepShare*time.Since(began)))
		}
	})
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (m *Manager) sweep(ctx context.Context, query memory.RunQuery, label, value string) {
	query.Labels, query.Limit = map[string]string{label: value}, memory.MaxPage
	for {
		page, err := memory.ListRuns(ctx, m.store, query)
		m.warn("", err)
		for _, id := range page.IDs {
			err := m.takeUp(ctx, id)
			if !errors.Is(err, team.ErrUnknownRun) { // it was deleted just now
				m.warn(id, err)
			}
		}
		if page.Next == "" {
			return
		}
		query.After = page.Next
	}
}

// takeUp resumes or ends a run of this team, if it needs that and nobody works on it.
func (m *Manager) takeUp(ctx context.Context, runID string) error {
	if m.holdOf(runID) != nil {
		return nil
	}
	s, due, err := m.due(ctx, runID)
	if err != nil || !due {
		return err
	}
	if s.cancelled() {
		err = m.driver.Cancel(ctx, runID)
		if err == nil {
			err = m.config.Team.Stop(ctx, runID, errCancelled)
		}
	} else {
		_, err = m.launch(ctx, team.Request{RunID: runID, Resume: true, IfUnfinished: true}, len(s.orders))
	}
	if errors.Is(err, team.ErrChanged) { // its watchers would wait for ever
		err = m.config.Team.Stop(ctx, runID, err)
	}
	if errors.Is(err, memory.ErrBusy) || errors.Is(err, team.ErrFinished) || errors.Is(err, ErrFull) || errors.Is(err, ErrClosed) {
		return nil // another has it, or will
	}
	m.feeds.touch(runID, everyLog)
	return err
}

// due reports whether a run is this team's, and should not rest as it is.
func (m *Manager) due(ctx context.Context, runID string) (*state, bool, error) {
	s, err := readEnding(ctx, m.store, runID) // which is all that it takes for most runs of a sweep
	if err != nil || s.ending.Final() {
		return nil, false, err
	}
	s, err = readState(ctx, m.store, runID)
	if err != nil || s.ending.Final() {
		return nil, false, err
	}
	if s.paused() && !s.cancelled() {
		if !s.ordered(func(o order) bool { return o.Decision != nil }) {
			return nil, false, nil
		}
		result, err := team.Load(ctx, m.store, runID)
		if err != nil || !s.decidedLate(result.Approvals) {
			return nil, false, err
		}
	}
	owned, err := m.owns(ctx, runID)
	return s, owned, err
}

// owns reports whether a run is in one of the manager's scopes, and was started under its name.
// For a session that no manager began, the name is that of the newest turn.
func (m *Manager) owns(ctx context.Context, runID string) (bool, error) {
	info, err := memory.InfoOf(ctx, m.store, runID)
	if err != nil || info == nil || !m.worksFor(info.Scope) {
		return false, err
	}
	if owner := info.Labels[OwnerLabel]; owner != "" {
		return owner == m.config.Name, nil
	}
	result, err := team.Load(ctx, m.store, runID)
	if err != nil {
		return false, err
	}
	return result.Labels[OwnerLabel] == m.config.Name, nil
}
