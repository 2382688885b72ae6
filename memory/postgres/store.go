// Package postgres is the [memory.Store] in PostgreSQL, for runs that span machines.
//
// It keeps five tables whose names begin with "agentteam_", in the first schema
// of the connection's search_path. An append is one statement, and as durable as
// the server's commits.
//
// Runs are claimed with advisory locks, all on one connection outside the pool,
// which stays in a transaction while it holds any. So the store works behind a
// pooler in transaction mode, such as PgBouncer. The server's lock table has room
// for 64 locks for each of max_connections by default. If that connection is lost,
// the store takes its runs back within seconds; an append to one that another
// process has taken up meanwhile is [memory.ErrConflict].
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// patience bounds a connection attempt, and a statement whose caller has left.
const patience = 10 * time.Second

// A Store keeps logs in PostgreSQL. It is safe for concurrent use.
type Store struct {
	pool   *pgxpool.Pool
	tables sqlstore.Tables
	locks  *locks

	hasIndex atomic.Bool // the table of the search index is known to exist
	untagged error       // why the table of tags cannot be used, or nil
}

// Open connects to the database at url, in any form that [pgxpool.ParseConfig]
// takes, and makes the tables if they are missing. Tables of a newer release or
// of another program are refused with [memory.ErrFormat]. No error holds the password.
func Open(ctx context.Context, url string) (*Store, error) {
	cfg, err := pgxpool.ParseConfig(url)
	// The parser's error quotes the URL, and an unescaped character moves part of
	// a password into the host or database, which a failure to connect names.
	if err != nil || strings.Contains(cfg.ConnConfig.Host+cfg.ConnConfig.Database, "@") {
		return nil, errors.New("the PostgreSQL URL is not valid: write postgres://user:password@host:port/database?option=value, " +
			"with special characters percent-encoded")
	}
	cfg.ConnConfig.ConnectTimeout = cmp.Or(cfg.ConnConfig.ConnectTimeout, patience)
	if !strings.Contains(url, "default_query_exec_mode") {
		// A named statement would stay behind on whichever connection a pooler had lent.
		cfg.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("opening the PostgreSQL store: %w", err)
	}
	id, err := ensureSchema(ctx, pool)
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the PostgreSQL store: %w", err)
	}
	s := &Store{
		pool:   pool,
		tables: sqlstore.On(stdlib.OpenDBFromPool(pool)),
		locks:  newLocks(pool, id),
	}
	if err := s.ensureTags(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the PostgreSQL store: %w", err), s.Close())
	}
	return s, nil
}

// Close waits for the calls in progress, and releases the connections and the store's locks.
func (s *Store) Close() error {
	err := s.tables.DB.Close()
	s.pool.Close()
	s.locks.close()
	return err
}

// extendLog is [sqlstore.StartLog] for a later batch, whose first position is the fourth argument.
const extendLog = `UPDATE agentteam_logs SET length = length + $3 WHERE run = $1 AND agent = $2 AND length = $4 RETURNING id`

const insertEntries = `WITH claimed AS (%s)%s
	INSERT INTO agentteam_entries (log, pos, kind, checksum, folded, entry)
	SELECT id, $4 + n - 1, kind, checksum, '', entry
	FROM claimed, unnest($5::text[], $6::bigint[], $7::bytea[]) WITH ORDINALITY AS batch (kind, checksum, entry, n)`

// Append implements [memory.Store]. Once its statement is sent, it waits some
// seconds for the outcome even if ctx ends. Only a lost connection leaves it
// unknown whether the entries were added.
func (s *Store) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if err := ctx.Err(); err != nil || len(entries) == 0 {
		return err
	}
	if err := s.locks.check(log.Run); err != nil {
		return err
	}
	b, err := sqlstore.NewBatch(log, entries)
	if err != nil {
		return err
	}
	statement, args, err := s.insertion(b)
	if err != nil {
		return err
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, cancel) })()

	inserted, err := conn.Exec(lingering, statement, args...)
	if err == nil && inserted.RowsAffected() == 0 {
		return b.Conflict()
	}
	return err
}

// insertion returns the one statement that appends a batch.
func (s *Store) insertion(b *sqlstore.Batch) (statement string, args []any, err error) {
	claim := extendLog
	if b.First == 0 {
		claim = sqlstore.StartLog
	}
	args = []any{b.Run, b.Agent, len(b.Entries), b.First, b.Kinds, b.Sums, b.Entries}
	switch {
	case b.Info != nil && s.untagged == nil:
		return fmt.Sprintf(insertEntries, claim, insertTags), append(args, sqlstore.Tags(b.Info)), nil
	case b.Info != nil && b.Info.Scope != "": // deleting its scope would miss it
		return "", nil, s.untagged
	}
	return fmt.Sprintf(insertEntries, claim, ""), args, nil
}

// Read implements [memory.Store].
func (s *Store) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	return s.tables.Read(ctx, log, q)
}

// Logs implements [memory.Store].
func (s *Store) Logs(ctx context.Context, run string) ([]string, error) {
	return s.tables.Logs(ctx, run)
}

// Runs implements [memory.Store].
func (s *Store) Runs(ctx context.Context) ([]string, error) { return s.tables.Runs(ctx) }

// Delete implements [memory.Store].
func (s *Store) Delete(ctx context.Context, run string) error {
	return s.DeleteRuns(ctx, []string{run})
}

// DeleteRuns implements [memory.RunStore].
func (s *Store) DeleteRuns(ctx context.Context, runs []string) error {
	_, err := s.tables.Delete(ctx, s, runs)
	return err
}

// Lock implements [memory.Store].
func (s *Store) Lock(ctx context.Context, run string) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	unlock, err = s.locks.lock(run)
	if err != nil {
		return nil, fmt.Errorf("run %q: %w", run, err)
	}
	return unlock, nil
}
