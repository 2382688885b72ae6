package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agentteam/agentteam/memory"
)

// heartbeat is how often a holder shows the server that it lives, and learns whether its session does.
const heartbeat = 2 * time.Second

// locks holds all of a store's advisory locks in one session, which lasts while there are any.
type locks struct {
	pool  *pgxpool.Pool
	store uint32
	lost  sync.Map // of the runs that another process took while the session was down

	mu      sync.Mutex
	session *lockSession
	held    map[string]bool // nil once closed; the server would grant a session the same lock twice
	pulse   *time.Timer
}

func newLocks(pool *pgxpool.Pool, store uint32) *locks {
	return &locks{pool: pool, store: store, held: map[string]bool{}}
}

func lockKey(store uint32, name string) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "agentteam %d %s", store, name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (l *locks) lock(run string) (unlock func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		return nil, errors.New("the store is closed")
	}
	if l.held[run] {
		return nil, memory.ErrBusy
	}
	defer l.rest()
	locked, err := l.ask(tryLock, run)
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, memory.ErrBusy
	}
	l.held[run] = true
	return sync.OnceFunc(func() { l.unlock(run) }), nil
}

func (l *locks) unlock(run string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held[run] {
		return
	}
	defer l.rest()
	delete(l.held, run)
	_, lost := l.lost.LoadAndDelete(run)
	if lost || len(l.held) == 0 {
		return
	}
	if _, err := l.ask(releaseLock, run); err != nil {
		l.disconnect() // which releases it
	}
}

// check refuses a write to a run that this store has locked and another has taken over.
func (l *locks) check(run string) error {
	if _, lost := l.lost.Load(run); lost {
		return fmt.Errorf("%w: the connection that held the run %q was lost, and another holds it now", memory.ErrConflict, run)
	}
	return nil
}

// rest ends a session that holds nothing, or else sets its next heartbeat.
func (l *locks) rest() {
	if l.pulse != nil {
		l.pulse.Stop()
	}
	if len(l.held) == 0 {
		l.disconnect()
		return
	}
	l.pulse = time.AfterFunc(heartbeat, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		defer l.rest()
		if len(l.held) > 0 {
			_, _ = l.ask(showLife, "") // the next beat tries again
		}
	})
}

// ask runs a query on a run's key. It finds out that the session was lost only by
// using it, and then asks again in a new one.
func (l *locks) ask(query, run string) (answer bool, err error) {
	if l.session != nil {
		answer, err = l.session.ask(query, lockKey(l.store, run))
		if !l.session.conn.IsClosed() {
			return answer, err
		}
		l.session = nil
	}
	if err := l.connect(); err != nil {
		l.disconnect()
		return false, err
	}
	return l.session.ask(query, lockKey(l.store, run))
}

// connect starts a session, and takes back what locks it can.
func (l *locks) connect() (err error) {
	l.session, err = openLockSession(l.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	for run := range l.held {
		if l.check(run) != nil {
			continue
		}
		locked, err := l.session.ask(tryLock, lockKey(l.store, run))
		if err != nil {
			return err
		}
		if !locked {
			l.lost.Store(run, true)
		}
	}
	return l.checkRoom()
}

// checkRoom refuses a session that has taken a pooler's last connection: no holder could then write.
func (l *locks) checkRoom() error {
	ctx, cancel := context.WithTimeout(context.Background(), l.pool.Config().ConnConfig.ConnectTimeout)
	defer cancel()
	err := l.pool.Ping(ctx)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no connection is left for the logs; a pooler needs one for each process that has runs in progress, and at least one more: %w", err)
	}
	return nil // a broken connection is the next statement's to report
}

func (l *locks) disconnect() {
	if l.session != nil {
		l.session.close()
		l.session = nil
	}
}

func (l *locks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = nil
	l.rest()
}
