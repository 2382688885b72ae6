package memory

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// A Log is one agent's log with its view kept up to date. It has one writer: a
// second one gets [ErrConflict].
type Log struct {
	View
	ID    LogID
	store Store

	appended time.Time // when it last was, by this writer
}

// Open reads a log from its newest compaction on, so its cost does not grow with
// the log's length. An unknown log opens empty.
func Open(ctx context.Context, store Store, id LogID) (*Log, error) {
	log := &Log{ID: id, store: store}
	if err := log.load(ctx); err != nil {
		return nil, fmt.Errorf("reading the log of %s: %w", id.Agent, err)
	}
	return log, nil
}

func (l *Log) load(ctx context.Context) error {
	checkpoint, err := Last(ctx, l.store, l.ID, KindCompaction)
	if err != nil {
		return err
	}
	if checkpoint != nil {
		if err := l.restore(ctx, checkpoint); err != nil {
			return err
		}
	}
	return l.CatchUp(ctx)
}

// CatchUp folds in whatever an earlier writer has appended since the log was read.
func (l *Log) CatchUp(ctx context.Context) error {
	for e, err := range Entries(ctx, l.store, l.ID, l.Len) {
		if err == nil {
			err = l.Apply(&e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// restore applies a compaction and the entries that it does not repeat. A
// setup that is newer than it is applied again in its turn.
func (l *Log) restore(ctx context.Context, checkpoint *Entry) error {
	for _, kind := range []Kind{KindSetup, KindTask} {
		e, err := Last(ctx, l.store, l.ID, kind)
		if err != nil {
			return err
		}
		if e == nil {
			return fmt.Errorf("%w: it has no %s", ErrFormat, kind)
		}
		if err := l.Apply(e); err != nil {
			return err
		}
	}
	for _, kept := range cmp.Or(checkpoint.Compaction, &Compaction{}).Episodes {
		if kept == nil || kept.Message != nil {
			continue
		}
		source, err := At(ctx, l.store, l.ID, kept.At)
		if err != nil {
			return err
		}
		if source != nil && source.Compaction != nil {
			l.Episodes = append(l.Episodes, source.Compaction.Episodes...)
		}
	}
	return l.Apply(checkpoint)
}

// Append saves entries, all or none, and then folds them into the view. It sets
// their positions and times. Cancelling ctx does not stop it, since what it is
// given is finished work.
func (l *Log) Append(ctx context.Context, entries ...Entry) error {
	now := time.Now()
	for i := range entries {
		e := &entries[i]
		e.Pos, e.Time = l.Len+i, now
		if e.Compaction != nil {
			e.Compaction.seal(e.Pos, &l.State)
		}
	}
	if err := l.store.Append(context.WithoutCancel(ctx), l.ID, entries...); err != nil {
		return &WriteError{Log: l.ID, Err: err}
	}
	l.appended = now
	for i := range entries {
		if err := l.Apply(&entries[i]); err != nil {
			return err
		}
	}
	return nil
}

// IsCurrent reports whether the log in a store still ends with what this one last appended.
func (l *Log) IsCurrent(ctx context.Context, store Store) (bool, error) {
	last, err := Last(ctx, store, l.ID, "")
	return last != nil && last.Pos == l.Len-1 && last.Time.Equal(l.appended), err
}

// Use has the log go on in another handle of the same store.
func (l *Log) Use(store Store) { l.store = store }

// A WriteError is a store's failure to append, such as a full disk. Work cannot
// go on without being lost, so it stops a whole run.
type WriteError struct {
	Log LogID
	Err error
}

func (e *WriteError) Error() string {
	return fmt.Sprintf("saving the log of %s: %v", e.Log.Agent, e.Err)
}

// Unwrap returns the store's error.
func (e *WriteError) Unwrap() error { return e.Err }

// At returns the entry of a log at a position, or nil.
func At(ctx context.Context, store Store, log LogID, pos int) (*Entry, error) {
	entries, err := store.Read(ctx, log, Query{From: max(pos, 0), Limit: 1})
	if err != nil || len(entries) == 0 || entries[0].Pos != pos {
		return nil, err
	}
	return &entries[0], nil
}

// OutcomeOf returns where the work on a log stands: its outcome if that is the
// newest entry, and otherwise [Pending] or [Running] with the totals so far.
func OutcomeOf(ctx context.Context, store Store, id LogID) (*Outcome, error) {
	last, err := Last(ctx, store, id, "")
	switch {
	case err != nil:
		return nil, err
	case last == nil:
		return &Outcome{Status: Pending}, nil
	case last.Outcome != nil:
		return last.Outcome, nil
	}
	log, err := Open(ctx, store, id)
	if err != nil {
		return nil, err
	}
	return &Outcome{Status: Running, Totals: log.Totals, Origin: log.Origin, TurnStart: log.TurnStart}, nil
}
