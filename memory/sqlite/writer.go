package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

const writerOptions = "mode=rw&_txlock=immediate&_synchronous=FULL&_foreign_keys=on" +
	"&_pragma=fullfsync(on)" + // a plain fsync does not reach the disk on macOS
	"&_pragma=secure_delete(on)&_pragma=journal_size_limit(16777216)"

const insertEntry = `INSERT INTO agentteam_entries (log, pos, kind, checksum, folded, entry) VALUES (?, ?, ?, ?, x'', ?)`

// maxGroup bounds the appends of one transaction, and so how long other processes wait.
const maxGroup = 256

// A writer commits appends in groups: those that arrive during one flush share the next.
// Whoever has the turn writes for all who wait, so an append that is alone wakes nobody.
type writer struct {
	db         *sql.DB
	statements map[string]*sql.Stmt
	queue      chan *write
	turn       chan struct{} // full while a group is being written, and after close
	stop       chan struct{}
}

type write struct {
	batch    *sqlstore.Batch
	conflict error
	done     chan error
}

func newWriter(ctx context.Context, path string) (*writer, error) {
	w := &writer{
		db: connect(path, writerOptions), statements: map[string]*sql.Stmt{},
		queue: make(chan *write), stop: make(chan struct{}), turn: make(chan struct{}, 1),
	}
	w.db.SetMaxOpenConns(1)
	if err := ensureTags(ctx, w.db); err != nil {
		return nil, errors.Join(err, w.db.Close())
	}
	for _, text := range []string{sqlstore.StartLog, sqlstore.ExtendLog, sqlstore.InsertTag, insertEntry} {
		statement, err := w.db.PrepareContext(ctx, text)
		if err != nil {
			return nil, errors.Join(err, w.db.Close())
		}
		w.statements[text] = statement
	}
	return w, nil
}

func (w *writer) close() error {
	close(w.stop)
	w.turn <- struct{}{}
	return w.db.Close()
}

func (w *writer) append(ctx context.Context, batch *sqlstore.Batch) error {
	next := &write{batch: batch, done: make(chan error, 1)}
	select {
	case w.turn <- struct{}{}:
		w.lead(next)
		return <-next.done
	case w.queue <- next:
		return <-next.done
	case <-w.stop:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lead writes first and those behind it, and gives up the turn.
func (w *writer) lead(first *write) {
	defer func() { <-w.turn }()
	group, err := w.commit(first)
	for _, each := range group {
		each.done <- cmp.Or(err, each.conflict)
	}
}

// commit writes next and whatever is waiting behind it, and returns them all.
func (w *writer) commit(next *write) (group []*write, err error) {
	tx, err := w.db.Begin()
	if err != nil {
		return []*write{next}, err
	}
	for next != nil {
		group = append(group, next)
		if err := w.insert(tx, next); err != nil {
			_ = tx.Rollback() // after a full disk, SQLite has done so itself
			return group, err
		}
		next = nil
		if len(group) < maxGroup {
			select {
			case next = <-w.queue:
			default:
			}
		}
	}
	return group, tx.Commit()
}

func (w *writer) insert(tx *sql.Tx, next *write) error {
	b := next.batch
	claim, args := b.Claim()
	var log int64
	switch err := tx.Stmt(w.statements[claim]).QueryRow(args...).Scan(&log); {
	case errors.Is(err, sql.ErrNoRows):
		next.conflict = b.Conflict()
		return nil
	case err != nil:
		return err
	}
	insert := tx.Stmt(w.statements[insertEntry])
	for i := range b.Entries {
		if _, err := insert.Exec(log, b.First+i, b.Kinds[i], b.Sums[i], b.Entries[i]); err != nil {
			return err
		}
	}
	for _, tag := range sqlstore.Tags(b.Info) {
		if _, err := tx.Stmt(w.statements[sqlstore.InsertTag]).Exec(tag, log); err != nil {
			return err
		}
	}
	return nil
}
