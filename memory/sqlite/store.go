// Package sqlite is the [memory.Store] in one local file, with no cgo and no server.
//
// An append is flushed to the disk before it is acknowledged, so it survives a
// killed process and a power cut. Appends that arrive together share one flush.
// Several processes of one machine may use the same file; a network file system
// will not do. Beside the file are SQLite's own "-wal" and "-shm" files, and a
// folder, "-locks".
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// A Store keeps logs in a SQLite file. It is safe for concurrent use.
type Store struct {
	path    string
	readers sqlstore.Tables
	writer  *writer
	locks   *locks
	close   func() error

	hasIndex atomic.Bool // the table of the search index is known to exist
}

// Open opens the store at path. If there is none it makes one, and any missing
// folders, for their owner alone.
//
// A file that is not a store, is of a newer release or is damaged is refused with
// [memory.ErrFormat] and left as it is. Open checks every page of a file up to
// 32 MiB; damage deeper in a larger one is reported by the call that meets it.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, explain(path, err)
	}
	return s, nil
}

func open(ctx context.Context, path string) (*Store, error) {
	path, err := ensure(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := inspect(ctx, path); err != nil {
		return nil, err
	}
	w, err := newWriter(ctx, path)
	if err != nil {
		return nil, err
	}
	const keptReaders = 4 // each has a cache of pages
	db := connect(path, "mode=ro")
	db.SetMaxOpenConns(max(runtime.GOMAXPROCS(0), keptReaders))
	db.SetMaxIdleConns(keptReaders)
	reads := &prepared{db: db, statements: map[string]*sql.Stmt{}}
	readers := sqlstore.Tables{DB: db, Frequent: reads}
	s := &Store{path: path, readers: readers, writer: w, locks: newLocks(path)}
	// The writer closes last, which folds the write-ahead log into the file.
	s.close = sync.OnceValue(func() error {
		defer s.locks.close()
		return errors.Join(db.Close(), w.close())
	})
	return s, nil
}

// Close waits for the appends in progress, and releases the file and the store's locks.
func (s *Store) Close() error { return explain(s.path, s.close()) }

// Append implements [memory.Store]. Once it has begun to write, it finishes even
// if ctx ends, so that an error means that nothing was added.
func (s *Store) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if err := ctx.Err(); err != nil || len(entries) == 0 {
		return err
	}
	batch, err := sqlstore.NewBatch(log, entries)
	if err != nil {
		return err
	}
	return explain(s.path, s.writer.append(ctx, batch))
}

// Read implements [memory.Store].
func (s *Store) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	entries, err := s.readers.Read(ctx, log, q)
	return entries, explain(s.path, err)
}

// Logs implements [memory.Store].
func (s *Store) Logs(ctx context.Context, run string) ([]string, error) {
	agents, err := s.readers.Logs(ctx, run)
	return agents, explain(s.path, err)
}

// Runs implements [memory.Store].
func (s *Store) Runs(ctx context.Context) ([]string, error) {
	runs, err := s.readers.Runs(ctx)
	return runs, explain(s.path, err)
}

// Lock implements [memory.Store], with a lock of the operating system.
func (s *Store) Lock(ctx context.Context, run string) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.locks.lock(run)
}

var errClosed = fmt.Errorf("the store is closed: %w", fs.ErrClosed)

// explain names the file in err, and makes damage a [memory.ErrFormat].
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff { // without the extended part
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
			err = fmt.Errorf("%w: the file is damaged or no database: %w", memory.ErrFormat, err)
		case codes.SQLITE_FULL, codes.SQLITE_IOERR:
			err = fmt.Errorf("%w; check that the disk has room", err)
		}
	}
	return fmt.Errorf("store %s: %w", path, err)
}
