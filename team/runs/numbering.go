package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/turnstore"
)

// marksAtOnce is about how many marks one query reads or writes.
const marksAtOnce = 500

// A numbering puts the entries of a run's many logs into one order, and saves it as marks.
//
// Watchers do this, not the run, which so pays nothing for it and cannot lose an event
// to a crash. When several processes number at once, the first append stands and the
// others go on from it.
type numbering struct {
	store memory.Store
	runID string

	count   int
	stage   agent.EventKind // of the newest event of the run as a whole
	turn    int             // the newest of a session
	cursors map[string]*cursor
	rules   redact.Config // those of all its agents, since results travel between them
	newest  time.Time     // of all the entries that have been read

	checkpoint checkpoint // the newest
	handedOff  bool       // so that a member of a nested team may go on after it was done
}

func (n *numbering) cursor(log string) *cursor {
	if n.cursors[log] == nil {
		n.cursors[log] = &cursor{}
	}
	return n.cursors[log]
}

func (n *numbering) apply(k *mark) {
	if k.Before != nil {
		n.restore(k.Before)
	}
	n.count++
	n.cursor(k.Log).apply(k)
	if k.Log == memory.RunLog(n.runID).Agent {
		n.stage, n.turn = k.Kind, max(n.turn, k.Turn)
	}
	n.handedOff = n.handedOff || k.Kind == team.HandedOff
	n.addRules(k.Patterns, k.Emails)
}

func (n *numbering) addRules(patterns []string, emails bool) {
	n.rules.Emails = n.rules.Emails || emails
	for _, pattern := range patterns {
		if !slices.Contains(n.rules.Patterns, pattern) {
			n.rules.Patterns = append(n.rules.Patterns, pattern)
		}
	}
}

// catchUp reads the marks that others have saved.
func (n *numbering) catchUp(ctx context.Context) error {
	for {
		marks, err := readMarks(ctx, n.store, n.runID, n.count, marksAtOnce)
		for i := range marks {
			n.apply(&marks[i])
		}
		if len(marks) < marksAtOnce {
			return err
		}
	}
}

// advance numbers what is new in some agents' logs, or in all if changed is nil. It
// reports whether it has left anything for the next time.
func (n *numbering) advance(ctx context.Context, began time.Time, changed []string) (more bool, err error) {
	if n.count == 0 {
		if err := n.load(ctx); err != nil {
			return false, err
		}
	}
	// The logs are not read in one instant. An entry written since the reading began
	// may follow from one that it has missed, so that entry waits for the next.
	horizon := later(began, n.newest)
	marks, err := n.scan(ctx, changed)
	if err != nil {
		return false, err
	}
	for _, k := range marks {
		n.newest = later(n.newest, k.time)
	}
	if late := slices.IndexFunc(marks, func(k mark) bool { return k.time.After(horizon) }); late >= 0 {
		marks, more = marks[:late], true
	}
	err = n.save(ctx, marks)
	if !errors.Is(err, memory.ErrConflict) {
		return more, err
	}
	return true, n.catchUp(ctx)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// scan returns the marks of the new entries, in the order of their times.
func (n *numbering) scan(ctx context.Context, changed []string) ([]mark, error) {
	// The run's log comes first: once that holds an ending, the others hold all that led to it.
	own, err := n.scanLog(ctx, memory.RunLog(n.runID).Agent)
	if err != nil {
		return nil, err
	}
	logs, err := n.logsToScan(ctx, own, changed)
	if err != nil {
		return nil, err
	}
	var marks []mark
	for _, log := range logs {
		found, err := n.scanLog(ctx, log)
		if err != nil {
			return nil, err
		}
		marks = append(marks, found...)
	}
	return merge(own, marks), nil
}

// logsToScan returns the other logs that may have news, given that of the run's own.
func (n *numbering) logsToScan(ctx context.Context, own []mark, changed []string) (logs []string, err error) {
	if changed != nil && len(own) == 0 {
		for _, path := range changed { // a session names some of its logs by their turn
			logs = append(logs, path, logid.InTurn(n.turn, path))
		}
		return slices.DeleteFunc(slices.Compact(logs), n.checkpoint.closes), nil
	}
	if err := n.checkExists(ctx, own); err != nil {
		return nil, err
	}
	switch {
	case len(own) > 0 || n.stage == team.RunStarted:
		logs, err = turnstore.For(n.store, n.runID, n.onlyTurn(own), false).Logs(ctx, n.runID)
	case n.stage == team.RunFinished:
		return nil, nil
	}
	logs = slices.DeleteFunc(logs, func(log string) bool {
		return logid.IsBookkeeping(log) || n.checkpoint.closes(log) || len(own) == 0 && n.isOver(log)
	})
	return append(logs, ordersOf(n.runID).Agent), err
}

// isOver reports whether a log need not be polled before the run's ending. Most logs of a large
// run are items that are done, and only a member goes on after that, at a handoff or a new turn.
func (n *numbering) isOver(log string) bool {
	c := n.cursors[log]
	return c != nil && c.Done && !n.handedOff && logid.Root(log) != log
}

// onlyTurn returns the turn of a session that all the news is of, or else zero.
func (n *numbering) onlyTurn(own []mark) int {
	turn := n.turn
	for i, k := range own {
		switch {
		case k.Turn == 0:
		case i == 0 && n.stage == team.RunFinished:
			turn = k.Turn
		default:
			return 0
		}
	}
	return turn
}

// checkExists finds out that the run is unknown, or was deleted since it was last read.
func (n *numbering) checkExists(ctx context.Context, own []mark) error {
	if n.count == 0 && len(own) > 0 {
		return nil
	}
	newest, err := memory.At(ctx, n.store, marksOf(n.runID), n.count-1)
	if err == nil && (newest == nil || n.count == 0) {
		return unknownRun(n.runID)
	}
	return err
}

// merge orders the run's own marks and those of its other logs. Whatever the clocks of
// their machines say, the run's start comes first and its newest ending last.
func merge(own, others []mark) []mark {
	if len(own) > 0 && own[0].Pos == 0 {
		own[0].time = time.Time{}
	}
	marks := slices.Concat(others, own)
	if len(own) > 0 && own[len(own)-1].Kind != team.RunStarted {
		marks[len(marks)-1].time = slices.MaxFunc(marks, byTime).time
	}
	slices.SortStableFunc(marks, byTime)
	return marks
}

func byTime(a, b mark) int { return a.time.Compare(b.time) }

func (n *numbering) scanLog(ctx context.Context, name string) (marks []mark, _ error) {
	log, c := memory.LogID{Run: n.runID, Agent: name}, cmp.Or(n.cursors[name], &cursor{}).clone()
	var newest time.Time
	for e, err := range memory.Entries(ctx, n.store, log, c.Next) {
		if err != nil {
			return nil, err
		}
		newest = later(newest, e.Time) // a log keeps its order even if a clock goes back
		e.Time = newest
		found, err := c.read(log, &e)
		if err != nil {
			return nil, err
		}
		marks = append(marks, found...)
	}
	return marks, nil
}

func (n *numbering) save(ctx context.Context, marks []mark) error {
	for len(marks) > 0 {
		// The marks of one entry are saved together, since a cursor moves by entries.
		size := min(len(marks), marksAtOnce)
		for size < len(marks) && marks[size].Log == marks[size-1].Log && marks[size].Pos == marks[size-1].Pos {
			size++
		}
		if err := n.append(ctx, marks[:size]); err != nil {
			return err
		}
		marks = marks[size:]
	}
	return nil
}

func (n *numbering) append(ctx context.Context, marks []mark) error {
	marks[0].Before = n.checkpointFor(&marks[0])
	entries, now := make([]memory.Entry, len(marks)), time.Now()
	for i := range marks {
		data, err := json.Marshal(&marks[i])
		if err != nil {
			return err
		}
		entries[i] = memory.Entry{Pos: n.count + i, Kind: memory.KindRecord, Time: now, Data: data}
	}
	if err := n.store.Append(ctx, marksOf(n.runID), entries...); err != nil {
		return err
	}
	if n.count == 0 {
		if err := n.checkNotDeleted(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	for i := range marks {
		n.apply(&marks[i])
	}
	return nil
}

// checkNotDeleted takes back the first marks of a run that was deleted as they were written.
func (n *numbering) checkNotDeleted(ctx context.Context) error {
	header, err := memory.At(ctx, n.store, memory.RunLog(n.runID), 0)
	if err != nil || header != nil {
		return err
	}
	return errors.Join(unknownRun(n.runID), n.store.Delete(ctx, n.runID))
}
