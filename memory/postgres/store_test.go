package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/memory/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A schema is an empty part of the test database. Its name is also that of the
// stores' connections.
type schema struct {
	testing.TB
	name, url string
	admin     *pgx.Conn
}

func newSchema(t testing.TB) schema {
	base := os.Getenv("AGENTTEAM_TEST_POSTGRES_URL")
	if base == "" {
		t.Skip("AGENTTEAM_TEST_POSTGRES_URL is not set")
	}
	u, err := url.Parse(base)
	must(t, err)
	s := schema{TB: t, name: "test_" + strings.ToLower(rand.Text())}
	query := u.Query()
	query.Set("search_path", s.name)
	s.admin, err = pgx.Connect(t.Context(), withQuery(u, query))
	must(t, err)
	query.Set("application_name", s.name)
	s.url = withQuery(u, query)
	s.exec("CREATE SCHEMA " + s.name)
	ctx := context.WithoutCancel(t.Context())
	t.Cleanup(func() {
		_, err := s.admin.Exec(ctx, "DROP SCHEMA "+s.name+" CASCADE")
		must(t, errors.Join(err, s.admin.Close(ctx)))
	})
	return s
}

func withQuery(u *url.URL, query url.Values) string {
	u.RawQuery = query.Encode()
	return u.String()
}

func (s schema) exec(statement string, args ...any) {
	_, err := s.admin.Exec(s.Context(), statement, args...)
	must(s, err)
}

func (s schema) open() *postgres.Store {
	store, err := postgres.Open(s.Context(), s.url)
	must(s, err)
	s.Cleanup(func() { must(s, store.Close()) })
	return store
}

// dropConnections ends the sessions of all the schema's stores, as their death would.
func (s schema) dropConnections() {
	s.exec(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = $1`, s.name)
}

func wantLock(t *testing.T, store memory.Store, run string, want error) {
	t.Helper()
	if _, err := store.Lock(t.Context(), run); !errors.Is(err, want) {
		t.Fatalf("Lock(%q): %v, want %v", run, err, want)
	}
}

func TestIntegrationStore(t *testing.T) {
	newSchema(t)
	storetest.Run(t, func(t *testing.T) memory.Store { return newSchema(t).open() })
}

func TestIntegrationRacingOpensMakeOneStore(t *testing.T) {
	s := newSchema(t)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			store, err := postgres.Open(t.Context(), s.url)
			if err == nil {
				err = errors.Join(store.Append(t.Context(), memory.LogID{Run: fmt.Sprint(i)}, memory.Entry{}), store.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if runs, err := s.open().Runs(t.Context()); len(runs) != 8 {
		t.Errorf("Runs = %q, %v; want 8", runs, err)
	}
}

func TestIntegrationUnreadableTablesAreRefused(t *testing.T) {
	for _, spoil := range []string{
		`UPDATE agentteam_format SET version = 2`,
		`ALTER TABLE agentteam_format RENAME version TO colour`,
		`DROP TABLE agentteam_format`,
		`DROP TABLE agentteam_entries`,
	} {
		s := newSchema(t)
		s.open()
		s.exec(spoil)
		if _, err := postgres.Open(t.Context(), s.url); !errors.Is(err, memory.ErrFormat) {
			t.Errorf("after %s, Open: %v; want ErrFormat", spoil, err)
		}
	}
}

func TestIntegrationLocksSpanStores(t *testing.T) {
	s := newSchema(t)
	first, second := s.open(), s.open()
	unlock, err := first.Lock(t.Context(), "unlocked")
	must(t, err)
	wantLock(t, first, "closed", nil)
	wantLock(t, second, "unlocked", memory.ErrBusy)
	wantLock(t, newSchema(t).open(), "unlocked", nil)

	unlock()
	wantLock(t, second, "unlocked", nil)
	wantLock(t, second, "closed", memory.ErrBusy)
	must(t, first.Close())
	wantLock(t, second, "closed", nil)
}

func TestIntegrationLocksEndWithTheirSession(t *testing.T) {
	s := newSchema(t)
	first, second := s.open(), s.open()
	wantLock(t, first, "taken over", nil)
	wantLock(t, first, "taken back", nil)
	s.dropConnections()

	wantLock(t, second, "taken over", nil)
	wantLock(t, first, "new", nil)
	wantLock(t, second, "taken back", memory.ErrBusy)

	if err := first.Append(t.Context(), memory.LogID{Run: "taken over"}, memory.Entry{}); !errors.Is(err, memory.ErrConflict) {
		t.Errorf("the former holder appended: %v", err)
	}
	must(t, first.Append(t.Context(), memory.LogID{Run: "taken back"}, memory.Entry{}))
}

func TestIntegrationHeldLocksDoNotHoldBackAVacuum(t *testing.T) {
	s := newSchema(t)
	wantLock(t, s.open(), "run", nil)
	var sessions, withSnapshot int
	must(t, s.admin.QueryRow(t.Context(), `SELECT count(*), count(coalesce(backend_xmin, backend_xid)) FROM pg_stat_activity
		WHERE application_name = $1 AND state = 'idle in transaction'`, s.name).Scan(&sessions, &withSnapshot))
	if sessions != 1 || withSnapshot != 0 {
		t.Errorf("%d sessions are in a transaction, and %d have a snapshot; want 1 and 0", sessions, withSnapshot)
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	for _, form := range []string{
		"postgres://user:hunter2@HOST:PORT/db",
		"postgres://user@HOST:PORT/db?password=hunter2",
		"postgres://user:hunter2@HOST:PORT/db?sslmode=sometimes",
		"postgres://user:hunter2%zz@HOST:PORT/db",
		"postgres://HOST:PORT/hunter2@HOST/db", // a user and a password with a slash
		"host=HOST port=PORT password=hunter2",
		"host=HOST port=PORT password = 'hunter2",
	} {
		_, err := postgres.Open(t.Context(), strings.NewReplacer("HOST", host, "PORT", port).Replace(form))
		if err == nil || strings.Contains(fmt.Sprintf("%v %+v", err, err), "hunter2") {
			t.Errorf("Open(%q): %v", form, err)
		}
	}
}

func BenchmarkStore(b *testing.B) {
	storetest.Benchmark(b, func(b *testing.B) memory.Store { return newSchema(b).open() })
}
