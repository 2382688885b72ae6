package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// Delete implements [memory.Store]. When it returns nil, none of the store's files
// holds any of the run's text. It rewrites the file for that, so it takes time and
// free disk in proportion to the runs that remain, and appends wait for it.
func (s *Store) Delete(ctx context.Context, run string) error {
	return s.DeleteRuns(ctx, []string{run})
}

// DeleteRuns implements [memory.RunStore]. It rewrites the file once for all of them.
func (s *Store) DeleteRuns(ctx context.Context, runs []string) error {
	return explain(s.path, s.writer.inTurn(ctx, func(db *sql.DB) error { return s.deleteRuns(ctx, db, runs) }))
}

func (s *Store) deleteRuns(ctx context.Context, db *sql.DB, runs []string) error {
	gone, err := sqlstore.On(db).Delete(ctx, s, runs)
	if gone == 0 {
		return err
	}
	if unscrubbed := scrub(ctx, db); unscrubbed != nil {
		err = errors.Join(err, fmt.Errorf("the run %q is deleted, but its text may remain in the files until a Delete succeeds: %w", runs[0], unscrubbed))
	}
	return err
}

// scrub removes the copies of deleted rows. Overwriting the rows is not enough: one
// that SQLite has moved to another page may have left a copy in the old one.
func scrub(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	return emptyLog(ctx, db)
}

// emptyLog folds the write-ahead log, which holds earlier forms of pages, into the file.
func emptyLog(ctx context.Context, db *sql.DB) error {
	const pause = 10 * time.Millisecond
	// SQLite waits for readers and writers, but not for another process's checkpoint.
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		var busy, frames, folded int
		err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &folded)
		if err != nil || busy == 0 {
			return err
		}
	}
	return errors.New("another program is in the middle of reading the store")
}
