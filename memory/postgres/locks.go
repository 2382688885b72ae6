package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/agentteam/agentteam/memory"
)

// sessionSettings keep an idle session, and end that of a vanished machine within a minute.
const sessionSettings = `SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
	('idle_session_timeout', '0'), ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3')
) AS wanted (name, value) USING (name)`

// locks holds all of a store's advisory locks in one session. Its statements
// ignore the caller's context: to cancel one would end the session, and every lock.
type locks struct {
	cfg   *pgx.ConnConfig
	store uint32

	mu      sync.Mutex
	session *pgx.Conn
	held    map[int64]bool // nil once closed; the server would grant a session the same lock twice
}

func newLocks(cfg *pgx.ConnConfig, store uint32) *locks {
	return &locks{cfg: cfg, store: store, held: map[int64]bool{}}
}

func lockKey(store uint32, name string) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "agentteam %d %s", store, name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (l *locks) lock(run string) (unlock func(), err error) {
	key := lockKey(l.store, run)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		return nil, errors.New("the store is closed")
	}
	if l.held[key] {
		return nil, memory.ErrBusy
	}
	switch locked, err := l.ask(`SELECT pg_try_advisory_lock($1)`, key); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, memory.ErrBusy
	}
	l.held[key] = true
	return sync.OnceFunc(func() { l.unlock(key) }), nil
}

func (l *locks) unlock(key int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held[key] {
		return
	}
	delete(l.held, key)
	if _, err := l.ask(`SELECT pg_advisory_unlock($1)`, key); err != nil {
		l.disconnect() // which releases it
	}
}

// ask runs a query in the session. It finds out that the session was lost only by
// using it, and then asks again in a new one.
func (l *locks) ask(query string, key int64) (answer bool, err error) {
	try := func() error {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := l.connect(ctx); err != nil {
			return err
		}
		return l.session.QueryRow(ctx, query, key).Scan(&answer)
	}
	if err = try(); err != nil && l.session != nil && l.session.IsClosed() {
		err = try()
	}
	return answer, err
}

// connect starts a session unless one is open, and takes back what locks it can.
func (l *locks) connect(ctx context.Context) (err error) {
	if l.session != nil && !l.session.IsClosed() {
		return nil
	}
	if l.session, err = pgx.ConnectConfig(ctx, l.cfg); err != nil {
		return err
	}
	if _, err = l.session.Exec(ctx, sessionSettings); err == nil {
		_, err = l.session.Exec(ctx, `SELECT pg_try_advisory_lock(key) FROM unnest($1::bigint[]) AS key`, slices.Collect(maps.Keys(l.held)))
	}
	if err != nil {
		l.disconnect()
	}
	return err
}

func (l *locks) disconnect() {
	if l.session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// The server ends a session a moment after it is closed, and the runs must be free at once.
	_, _ = l.session.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	_ = l.session.Close(ctx)
	l.session = nil
}

func (l *locks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.disconnect()
	l.held = nil
}
