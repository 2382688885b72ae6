package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/runlog"
)

// A Span is a stretch of time in which work went on.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// readSittings notes each start and resume of a team's run, and each ending. A
// sitting whose process died has no end.
func (r *Run) readSittings(ctx context.Context) error {
	for e, err := range memory.Entries(ctx, r.store, memory.RunLog(r.RunID), 0) {
		if err != nil {
			return err
		}
		ending, err := runlog.EndingOf(&e)
		if err != nil {
			return err
		}
		if ending == nil {
			r.sittings = append(r.sittings, Span{From: e.Time})
		} else if len(r.sittings) > 0 {
			r.sittings[len(r.sittings)-1].To = e.Time
		}
	}
	return nil
}

// sittingAt returns the place of the sitting that a moment lies in.
func (r *Run) sittingAt(moment time.Time) int {
	at, exact := slices.BinarySearchFunc(r.sittings, moment, func(s Span, t time.Time) int { return s.From.Compare(t) })
	if exact {
		return at
	}
	return max(at-1, 0)
}

// addTime counts an entry towards the agent's time. An outcome ends a span, and so
// does the death of its process.
func (a *Agent) addTime(e *memory.Entry) {
	if last := len(a.Spans) - 1; a.atWork && a.run.sittingAt(a.Spans[last].To) == a.run.sittingAt(e.Time) {
		a.Spans[last].To = e.Time
	} else {
		a.Spans = append(a.Spans, Span{e.Time, e.Time})
	}
	if e.Pos == 0 {
		a.Started = e.Time
	}
	a.Ended, a.atWork = e.Time, e.Kind != memory.KindOutcome
}

// A Timeline says when a run was worked on.
type Timeline struct {
	Sittings []Span `json:"sittings"` // between them it was stopped
	Live     bool   `json:"live"`     // the last goes on, and ends at the time of reading
}

// Timeline takes the histories of all the run's agents. If the run is live, it
// extends the spans of those at work to now.
func (r *Run) Timeline(ctx context.Context, agents []*Agent) Timeline {
	t := Timeline{Sittings: slices.Clone(r.sittings), Live: r.isLive(ctx)}
	if t.Live {
		now := time.Now()
		for _, a := range agents {
			if a.atWork && r.sittingAt(a.Ended) == r.sittingAt(now) {
				a.Spans[len(a.Spans)-1].To = now
			}
		}
		if len(t.Sittings) > 0 {
			t.Sittings[len(t.Sittings)-1].To = now
		}
	}
	if len(t.Sittings) == 0 { // a lone agent, which waits for its helpers
		t.Sittings = agents[0].Spans
		return t
	}
	for i, s := range t.Sittings {
		if s.To.IsZero() {
			t.Sittings[i].To = r.lastWrite(i, agents)
		}
	}
	return t
}

// lastWrite returns the last moment at which a sitting is known to have been alive.
func (r *Run) lastWrite(sitting int, agents []*Agent) time.Time {
	last := r.sittings[sitting].From
	for _, a := range agents {
		for _, s := range a.Spans {
			if r.sittingAt(s.To) == sitting && s.To.After(last) {
				last = s.To
			}
		}
	}
	return last
}

// isLive tells a run that goes on from one whose process died. Their logs are
// alike, so only the run's lock can.
func (r *Run) isLive(ctx context.Context) bool {
	if r.Status != memory.Running {
		return false
	}
	if errors.Is(memory.CheckUnshared(ctx, r.store, r.RunID), memory.ErrBusy) {
		return true
	}
	unlock, err := r.store.Lock(ctx, r.RunID)
	if err == nil {
		unlock()
	}
	return errors.Is(err, memory.ErrBusy)
}
