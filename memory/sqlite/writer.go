package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"runtime"

	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

const writerOptions = "mode=rw&_txlock=immediate&_synchronous=FULL&_foreign_keys=on" +
	"&_pragma=fullfsync(on)" + // a plain fsync does not reach the disk on macOS
	"&_pragma=secure_delete(on)" +
	"&_pragma=journal_size_limit(16777216)" // a write-ahead log that a large append has grown is cut back to 16 MiB

// continueLog yields the id of a log if it has a given length.
const continueLog = `SELECT id FROM agentteam_logs
	WHERE run = $1 AND agent = $2 AND (SELECT max(pos) FROM agentteam_entries WHERE log = id) = $3 - 1`

const insertEntry = `INSERT INTO agentteam_entries (log, pos, kind, checksum, folded, entry) VALUES (?, ?, ?, ?, x'', ?)`

const (
	begin    = `BEGIN IMMEDIATE`
	commit   = `COMMIT`
	rollback = `ROLLBACK`
)

// maxGroup bounds the appends of one transaction, and so how long other processes wait.
const maxGroup = 256

// A writer commits appends in groups: those that arrive during one flush share the next.
// Whoever has the turn writes for all who wait, so an append that is alone wakes nobody.
type writer struct {
	db         *sql.DB   // for whoever has the turn
	conn       *sql.Conn // for appends: a sql.Tx would start a goroutine and parse two statements for each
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
	w.db.SetMaxOpenConns(2) // conn, and one for all else
	if err := w.prepare(ctx); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *writer) prepare(ctx context.Context) error {
	if err := ensureTags(ctx, w.db); err != nil {
		return err
	}
	conn, err := w.db.Conn(ctx)
	if err != nil {
		return err
	}
	w.conn = conn
	for _, text := range []string{begin, commit, rollback, sqlstore.StartLog, continueLog, sqlstore.InsertTag, insertEntry} {
		statement, err := w.conn.PrepareContext(ctx, text)
		if err != nil {
			return err
		}
		w.statements[text] = statement
	}
	return nil
}

func (w *writer) close() error {
	close(w.stop)
	w.turn <- struct{}{}
	var err error
	for _, statement := range w.statements {
		err = errors.Join(err, statement.Close())
	}
	if w.conn != nil {
		err = errors.Join(err, w.conn.Close())
	}
	return errors.Join(err, w.db.Close())
}

// inTurn makes a change other than an append. Appends wait for it, however long it takes.
func (w *writer) inTurn(ctx context.Context, change func(db *sql.DB) error) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
		return change(w.db)
	case <-w.stop:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) exec(statement string, args ...any) error {
	_, err := w.statements[statement].Exec(args...)
	return err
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
	runtime.Gosched() // goroutines that are about to append then join this commit
	group, err := w.commit(first)
	for _, each := range group {
		each.done <- cmp.Or(err, each.conflict)
	}
}

// commit writes next and whatever is waiting behind it, and returns them all.
func (w *writer) commit(next *write) (group []*write, err error) {
	if err := w.exec(begin); err != nil {
		return []*write{next}, err
	}
	defer func() {
		if err != nil {
			_ = w.exec(rollback) // after a full disk, SQLite has done so itself
		}
	}()
	for next != nil {
		group = append(group, next)
		if err := w.insert(next); err != nil {
			return group, err
		}
		if len(group) == maxGroup {
			break
		}
		next = w.waiting()
	}
	return group, w.exec(commit)
}

// waiting takes an append that waits for its turn, or returns nil.
func (w *writer) waiting() *write {
	select {
	case next := <-w.queue:
		return next
	default:
		return nil
	}
}

func (w *writer) insert(next *write) error {
	b := next.batch
	log, err := w.logFor(b)
	if errors.Is(err, sql.ErrNoRows) {
		next.conflict = b.Conflict()
		return nil
	}
	if err != nil {
		return err
	}
	for i := range b.Entries {
		if err := w.exec(insertEntry, log, b.First+i, b.Kinds[i], b.Sums[i], b.Entries[i]); err != nil {
			return err
		}
	}
	for _, tag := range sqlstore.Tags(b.Info) {
		if err := w.exec(sqlstore.InsertTag, tag, log); err != nil {
			return err
		}
	}
	return nil
}

// logFor returns the id of the log that a batch starts or continues, or [sql.ErrNoRows] if it does neither.
func (w *writer) logFor(b *sqlstore.Batch) (id int64, err error) {
	statement, length := continueLog, b.First
	if b.First == 0 {
		statement, length = sqlstore.StartLog, len(b.Entries)
	}
	err = w.statements[statement].QueryRow(b.Run, b.Agent, length).Scan(&id)
	return id, err
}
