package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// Tables runs the queries of a [memory.Store] that are alike in both databases.
type Tables struct {
	DB *sql.DB
	// Frequent runs the queries that every step or search makes, which have few forms.
	Frequent Querier
}

// A Querier runs queries, as a [sql.DB] does.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// On returns the tables of a database that runs all queries alike.
func On(db *sql.DB) Tables { return Tables{DB: db, Frequent: db} }

// logOf selects the id of the log whose run and agent are the first two arguments.
const logOf = `SELECT id FROM agentteam_logs WHERE run = $1 AND agent = $2`

// Read is [memory.Store.Read].
func (t Tables) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	query := `SELECT pos, checksum, entry FROM agentteam_entries WHERE log = (` + logOf + `) AND pos >= $3`
	args := arguments{escape(log.Run), escape(log.Agent), q.From}
	if q.Kind != "" {
		query += ` AND kind = ` + args.bind(escape(string(q.Kind)))
		if isIndexed(q.Kind) {
			query += ` AND ` + indexedKinds
		}
	}
	query += ` ORDER BY pos`
	if q.Newest {
		query += ` DESC`
	}
	if q.Limit > 0 && len(q.Terms) == 0 { // terms are checked below
		query += args.limit(q.Limit)
	}

	var entries []memory.Entry
	for e, err := range scanned(ctx, t.Frequent, query, args, scanEntry) {
		if err != nil {
			return nil, err
		}
		if !q.Matches(&e) {
			continue
		}
		entries = append(entries, e)
		if len(entries) == q.Limit {
			break
		}
	}
	return entries, nil
}

func scanEntry(rows *sql.Rows) (memory.Entry, error) {
	var (
		pos  int
		sum  int64
		data sql.RawBytes
	)
	if err := rows.Scan(&pos, &sum, &data); err != nil {
		return memory.Entry{}, err
	}
	if sum != checksum(data) {
		return memory.Entry{}, fmt.Errorf("%w: entry %d is damaged", memory.ErrFormat, pos)
	}
	return memory.Decode(data)
}

// Logs is [memory.Store.Logs].
func (t Tables) Logs(ctx context.Context, run string) ([]string, error) {
	return all(ctx, t.Frequent, `SELECT agent FROM agentteam_logs WHERE run = $1 ORDER BY id`, arguments{escape(run)}, scanName)
}

// Runs is [memory.Store.Runs].
func (t Tables) Runs(ctx context.Context) ([]string, error) {
	ids, err := all(ctx, t.DB, `SELECT run FROM agentteam_logs GROUP BY run ORDER BY min(id) DESC`, nil, scanName)
	return slices.DeleteFunc(ids, func(id string) bool { return strings.HasPrefix(id, memory.ScopePrefix) }), err
}

// deleteBatch is how many runs are locked at once, and deleted by one statement.
const deleteBatch = 100

// Delete is [memory.RunStore.DeleteRuns], given the store for its locks. It returns how many of the runs are gone.
func (t Tables) Delete(ctx context.Context, store memory.Store, runs []string) (gone int, err error) {
	for batch := range slices.Chunk(runs, deleteBatch) {
		deleted, err := t.deleteSome(ctx, store, batch)
		gone += deleted
		if err != nil {
			return gone, err
		}
	}
	return gone, nil
}

func (t Tables) deleteSome(ctx context.Context, store memory.Store, runs []string) (gone int, refusal error) {
	var args arguments
	var places []string
	for _, run := range runs {
		unlock, err := memory.LockIdle(ctx, store, run)
		if err != nil {
			refusal = err
			break
		}
		defer unlock()
		places = append(places, args.bind(escape(run)))
	}
	if len(places) == 0 {
		return 0, refusal
	}
	if _, err := t.DB.ExecContext(ctx, `DELETE FROM agentteam_logs WHERE run IN (`+strings.Join(places, ", ")+`)`, args...); err != nil {
		return 0, err
	}
	return len(places), refusal
}

func scanName(rows *sql.Rows) (string, error) {
	var stored string
	if err := rows.Scan(&stored); err != nil {
		return "", err
	}
	return unescape(stored)
}
