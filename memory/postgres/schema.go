package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

const schema = `
CREATE TABLE agentteam_format (version integer NOT NULL);
INSERT INTO agentteam_format VALUES (%d);
CREATE TABLE agentteam_logs (
	id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	run    text NOT NULL,
	agent  text NOT NULL,
	length bigint NOT NULL,
	UNIQUE (run, agent)
) WITH (fillfactor = 70);
CREATE TABLE agentteam_entries (
	log      bigint NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	pos      bigint NOT NULL,
	kind     text NOT NULL,
	checksum bigint NOT NULL,
	folded   bytea NOT NULL,
	entry    bytea NOT NULL,
	PRIMARY KEY (log, pos)
);
` + sqlstore.KindIndex

// PostgreSQL's codes for tables that are not what they should be.
const (
	undefinedColumn = "42703"
	undefinedTable  = "42P01"
	duplicateTable  = "42P07"
)

// hasCode reports whether err is the server's, with one of some codes.
func hasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, e.Code)
}

// ensureSchema makes or checks the tables, and returns a number that tells them
// from those of another store in the same database.
func ensureSchema(ctx context.Context, pool *pgxpool.Pool) (id uint32, err error) {
	err = changeSchema(ctx, pool, func(tx pgx.Tx) error {
		if err := createOnce(ctx, tx, "agentteam_format", fmt.Sprintf(schema, sqlstore.Version)); err != nil {
			return err
		}
		var version int
		if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM agentteam_format`).Scan(&version); err != nil {
			return err
		}
		if err := sqlstore.CheckVersion(version); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `SELECT 'agentteam_entries'::regclass::oid`).Scan(&id)
	})
	if hasCode(err, undefinedColumn, undefinedTable, duplicateTable) {
		err = fmt.Errorf("%w: the tables are damaged or another program's: %w", memory.ErrFormat, err)
	}
	return id, err
}

// changeSchema calls change in a transaction, one process at a time.
func changeSchema(ctx context.Context, pool *pgxpool.Pool, change func(pgx.Tx) error) error {
	// Read committed, to see what the holder of the lock before us made.
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey(0, "schema")); err != nil {
			return err
		}
		return change(tx)
	})
}

// addTable makes a table that an earlier release did not, unless it exists.
func (s *Store) addTable(ctx context.Context, table, statements string) error {
	return changeSchema(ctx, s.pool, func(tx pgx.Tx) error { return createOnce(ctx, tx, table, statements) })
}

// createOnce runs statements unless a table exists. IF NOT EXISTS would need the right to create it even then.
func createOnce(ctx context.Context, tx pgx.Tx, table, statements string) error {
	var exists bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1)`, table).Scan(&exists)
	if err == nil && !exists {
		_, err = tx.Exec(ctx, statements)
	}
	return err
}
