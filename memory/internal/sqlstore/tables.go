package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// Tables runs the queries of a [memory.Store] that are alike in both databases.
type Tables struct {
	DB *sql.DB
	// Query runs the statement of a Read, which has a few forms. If it is nil, DB does.
	Query func(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Read is [memory.Store.Read].
func (t Tables) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	var args arguments
	bind := args.bind
	where := []string{
		`log = (SELECT id FROM agentteam_logs WHERE run = ` + bind(escape(log.Run)) + ` AND agent = ` + bind(escape(log.Agent)) + `)`,
		`pos >= ` + bind(q.From),
	}
	if q.Kind != "" {
		where = append(where, `kind = `+bind(escape(string(q.Kind))))
	}
	query := `SELECT pos, checksum, entry FROM agentteam_entries WHERE ` + strings.Join(where, ` AND `) + ` ORDER BY pos`
	if q.Newest {
		query += ` DESC`
	}
	if q.Limit > 0 && len(q.Terms) == 0 { // terms are checked below
		query += ` LIMIT ` + bind(q.Limit)
	}

	run := t.Query
	if run == nil {
		run = t.DB.QueryContext
	}
	rows, err := run(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	var entries []memory.Entry
	err = eachRow(rows, func(rows *sql.Rows) (more bool, err error) {
		e, err := scanEntry(rows)
		if err == nil && q.Matches(&e) {
			entries = append(entries, e)
		}
		return q.Limit <= 0 || len(entries) < q.Limit, err
	})
	if err != nil {
		return nil, err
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
	return t.names(ctx, `SELECT agent FROM agentteam_logs WHERE run = $1 ORDER BY id`, escape(run))
}

// Runs is [memory.Store.Runs].
func (t Tables) Runs(ctx context.Context) ([]string, error) {
	ids, err := t.names(ctx, `SELECT run FROM agentteam_logs GROUP BY run ORDER BY min(id) DESC`)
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

// arguments are those of a statement that is being written.
type arguments []any

// bind adds an argument, and returns its placeholder.
func (a *arguments) bind(arg any) string {
	*a = append(*a, arg)
	return "$" + strconv.Itoa(len(*a))
}

func (t Tables) names(ctx context.Context, query string, args ...any) ([]string, error) {
	var names []string
	err := t.each(ctx, query, args, func(rows *sql.Rows) (bool, error) {
		var stored string
		if err := rows.Scan(&stored); err != nil {
			return false, err
		}
		name, err := unescape(stored)
		names = append(names, name)
		return true, err
	})
	if err != nil {
		return nil, err
	}
	return names, nil
}

func (t Tables) each(ctx context.Context, query string, args []any, visit func(*sql.Rows) (more bool, err error)) error {
	rows, err := t.DB.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, visit)
}

func eachRow(rows *sql.Rows, visit func(*sql.Rows) (more bool, err error)) error {
	defer rows.Close()
	for rows.Next() {
		if more, err := visit(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}
