package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Delete implements [memory.Store]. When it returns nil, none of the store's files
// holds any of the run's text. It rewrites the file for that, so it takes time and
// free disk in proportion to the runs that remain, and appends wait for it.
func (s *Store) Delete(ctx context.Context, run string) error {
	if err := tables(s.writer.db).Delete(ctx, s, run); err != nil {
		return explain(s.path, err)
	}
	if err := s.writer.scrub(ctx); err != nil {
		return explain(s.path, fmt.Errorf("the run %q is deleted, but its text may remain in the files until a Delete succeeds: %w", run, err))
	}
	return nil
}

// scrub removes the copies of deleted rows. Overwriting the rows is not enough: one
// that SQLite has moved to another page may have left a copy in the old one.
func (w *writer) scrub(ctx context.Context) error {
	if _, err := w.db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	return w.emptyLog(ctx)
}

// emptyLog folds the write-ahead log, which holds earlier forms of pages, into the file.
func (w *writer) emptyLog(ctx context.Context) error {
	const (
		patience = time.Minute
		pause    = 10 * time.Millisecond
	)
	// SQLite waits for readers and writers, but not for another process's checkpoint.
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		var busy, frames, folded int
		err := w.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &folded)
		if err != nil || busy == 0 {
			return err
		}
	}
	return errors.New("another program is in the middle of reading the store")
}
