package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// A lockSession is a connection that stays in one transaction. A pooler in
// transaction mode then leaves it on one server connection, and closes that if
// the client dies, which frees its advisory locks. Between statements it has no
// snapshot and no transaction id, so it does not hold back a vacuum.
//
// Its statements take no caller's context: to cancel one would end it, and every lock.
type lockSession struct{ conn *pgx.Conn }

// beginSession has the server end the session of a holder that is silent for a minute, and no other.
const beginSession = `BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT set_config(name, value, true) FROM pg_settings JOIN (VALUES
	('idle_in_transaction_session_timeout', '1min'), ('transaction_timeout', '0')
) AS wanted (name, value) USING (name);
SAVEPOINT sound`

// The queries that [lockSession.ask] takes.
const (
	tryLock     = `SELECT pg_try_advisory_lock($1::bigint)`
	releaseLock = `SELECT pg_advisory_unlock($1::bigint)`
	showLife    = `SELECT $1::bigint IS NOT NULL`
)

func openLockSession(cfg *pgx.ConnConfig) (*lockSession, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cfg.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol // a portal would keep its snapshot
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, beginSession); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return &lockSession{conn}, nil
}

func (s *lockSession) ask(query string, key int64) (answer bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err = s.conn.QueryRow(ctx, query, key).Scan(&answer)
	if err != nil {
		// A refusal, as by a full lock table, must not cost the locks that are held.
		if _, err := s.conn.Exec(ctx, `ROLLBACK TO sound`); err != nil {
			_ = s.conn.Close(ctx)
		}
	}
	return answer, err
}

func (s *lockSession) close() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// The runs must be free at once, and a pooler may give the connection to another.
	_, _ = s.conn.Exec(ctx, `SELECT pg_advisory_unlock_all(); ROLLBACK`)
	_ = s.conn.Close(ctx)
}
