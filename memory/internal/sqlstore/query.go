package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"strconv"
)

// arguments are those of a statement that is being written.
type arguments []any

// bind adds an argument, and returns its placeholder.
func (a *arguments) bind(arg any) string {
	*a = append(*a, arg)
	return "$" + strconv.Itoa(len(*a))
}

// limit adds the most rows that a query is to return, and returns its clause. Without
// the cast, SQLite would plan a prepared statement again whenever it is run.
func (a *arguments) limit(rows int) string { return ` LIMIT CAST(` + a.bind(rows) + ` AS BIGINT)` }

// scanned yields what scan makes of each row of a query, until an error or the end of ctx.
func scanned[T any](ctx context.Context, db Querier, query string, args arguments, scan func(*sql.Rows) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			yield(none, err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			row, err := scan(rows)
			err = cmp.Or(ctx.Err(), err)
			if !yield(row, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, err)
		}
	}
}

// all returns what [scanned] yields.
func all[T any](ctx context.Context, db Querier, query string, args arguments, scan func(*sql.Rows) (T, error)) ([]T, error) {
	var found []T
	for row, err := range scanned(ctx, db, query, args, scan) {
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, nil
}
