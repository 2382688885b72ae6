package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// Tables runs the queries of a [memory.Store] that are alike in both databases.
type Tables struct {
	DB *sql.DB
	// Holds is the condition that the column "folded" contains some bytes, with
	// %s for their placeholder.
	Holds string
}

// Read is [memory.Store.Read].
func (t Tables) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	var args []any
	bind := func(arg any) string {
		args = append(args, arg)
		return fmt.Sprint("$", len(args))
	}
	where := []string{
		`log = (SELECT id FROM agentteam_logs WHERE run = ` + bind(escape(log.Run)) + ` AND agent = ` + bind(escape(log.Agent)) + `)`,
		`pos >= ` + bind(q.From),
	}
	if q.Kind != "" {
		where = append(where, `kind = `+bind(escape(string(q.Kind))))
	}
	for _, term := range q.Terms[:min(len(q.Terms), maxTerms)] {
		where = append(where, fmt.Sprintf(t.Holds, bind(fold(term))))
	}
	query := `SELECT pos, checksum, entry FROM agentteam_entries WHERE ` + strings.Join(where, ` AND `) + ` ORDER BY pos`
	if q.Newest {
		query += ` DESC`
	}
	if q.Limit > 0 && len(q.Terms) <= maxTerms {
		query += ` LIMIT ` + bind(q.Limit)
	}

	var entries []memory.Entry
	err := t.each(ctx, query, args, func(rows *sql.Rows) (more bool, err error) {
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

// maxTerms keeps a query within SQLite's depth of expressions. Further terms are
// checked on the entries that these find.
const maxTerms = 64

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
	return t.names(ctx, `SELECT run FROM agentteam_logs GROUP BY run ORDER BY min(id) DESC`)
}

// Delete is [memory.Store.Delete], given the store for its lock.
func (t Tables) Delete(ctx context.Context, store memory.Store, run string) error {
	unlock, err := store.Lock(ctx, run)
	if err != nil {
		return err
	}
	defer unlock()
	if err := memory.CheckUnshared(ctx, store, run); err != nil {
		return err
	}
	_, err = t.DB.ExecContext(ctx, `DELETE FROM agentteam_logs WHERE run = $1`, escape(run))
	return err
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
	defer rows.Close()
	for rows.Next() {
		if more, err := visit(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}
