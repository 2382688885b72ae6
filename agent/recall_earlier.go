package agent

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/search"
	"github.com/agentteam/agentteam/tools"
)

// earlierMark begins the handle of an entry of an earlier run.
const earlierMark = "e"

// earlier returns the lookup of the same call in the role's earlier runs. It is nil if the agent
// has no scope, and in a peer's log: earlier runs are the role's alone.
func (l *lookup) earlier() *lookup {
	if !l.lasts() || l.from != l.env.Log {
		return nil
	}
	if l.recalled.history == nil {
		l.recalled.history = l.earlierWork()
		l.recalled.indexes[l.recalled.history.Log] = l.recalled.history.NewIndex()
	}
	h := l.recalled.history
	h.Refresh()
	return &lookup{recaller: l.recaller, from: h.Log, history: h, room: l.room}
}

// readAll reads handles of the agent's own log, and then those of earlier runs. The two share the room.
func (l *lookup) readAll(ctx context.Context, handles []handleRange, offset int) (tools.Result, error) {
	own := slices.DeleteFunc(slices.Clone(handles), func(r handleRange) bool { return r.earlier })
	old := slices.DeleteFunc(slices.Clone(handles), func(r handleRange) bool { return !r.earlier })
	earlier := l.earlier()
	switch {
	case len(old) == 0:
		return l.readHandles(ctx, own, offset)
	case earlier == nil:
		return tools.Result{}, noSuchHandles(old)
	case len(own) == 0:
		return earlier.readHandles(ctx, old, offset)
	}
	l.room, earlier.room = l.room/2, l.room/2
	first, second, firstHandles, secondHandles := l, earlier, own, old
	if handles[0].earlier {
		first, second, firstHandles, secondHandles = earlier, l, old, own
	}
	result, err := first.readHandles(ctx, firstHandles, offset)
	if err != nil {
		return result, err
	}
	more, err := second.readHandles(ctx, secondHandles, 0)
	return tools.Result{Text: result.Text + "\n\n" + more.Text, Images: append(result.Images, more.Images...), Files: append(result.Files, more.Files...)}, err
}

// source returns the part of the lookup's log that a search may find.
func (l *lookup) source(ctx context.Context) (search.Source, error) {
	index, err := l.index(ctx)
	source := search.Source{Index: index, Before: math.MaxInt}
	switch {
	case l.history != nil:
		source.Shows = l.history.Earlier
	case l.from == l.env.Log:
		source.Before = l.log.LastAction()[0].Pos // the reply that asks may say what it looks for
	}
	return source, err
}

// noteShown is told of each text that a lookup shows of an entry.
func (l *lookup) noteShown(ctx context.Context, e *memory.Entry, text string) error {
	if l.history == nil {
		return nil
	}
	run, err := l.history.RunAt(ctx, e.Pos)
	if err != nil {
		return err
	}
	return l.adoptSecrets(ctx, run, text)
}

// handleOf returns the handle of an entry, as headings show it.
func (l *lookup) handleOf(pos int) string {
	if l.history != nil {
		return handleRange{first: pos, last: pos, earlier: true}.String()
	}
	return "#" + handleRange{first: pos, last: pos}.String()
}

// dateOf returns the day of an entry, in UTC so that every process says the same.
func dateOf(e *memory.Entry) string { return e.Time.UTC().Format(time.DateOnly) }
