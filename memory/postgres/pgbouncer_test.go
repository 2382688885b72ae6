package postgres_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/memory/storetest"
)

const holderURL = "AGENTTEAM_HOLDER_URL"

// TestMain lets this program be another process that holds a run.
func TestMain(m *testing.M) {
	url := os.Getenv(holderURL)
	if url == "" {
		m.Run()
		return
	}
	store, err := postgres.Open(context.Background(), url)
	if err == nil {
		_, err = store.Lock(context.Background(), "run")
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func pooledURL(t *testing.T, database string) string {
	url := os.Getenv("AGENTTEAM_TEST_PGBOUNCER_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_PGBOUNCER_URL is not set")
	}
	return strings.Replace(url, "/postgres?", "/"+database+"?", 1)
}

// newPooled returns an empty database behind PgBouncer, which passes on no search_path.
func newPooled(t *testing.T) schema {
	s := schema{TB: t, name: "test_" + strings.ToLower(rand.Text())}
	s.url = pooledURL(t, s.name)
	ctx := context.WithoutCancel(t.Context())
	var err error
	s.admin, err = pgx.Connect(ctx, os.Getenv("AGENTTEAM_TEST_POSTGRES_URL"))
	must(t, err)
	s.exec("CREATE DATABASE " + s.name)
	t.Cleanup(func() {
		_, err := s.admin.Exec(ctx, "DROP DATABASE "+s.name+" WITH (FORCE)")
		must(t, errors.Join(err, s.admin.Close(ctx)))
	})
	return s
}

func TestIntegrationPooledStore(t *testing.T) {
	pooledURL(t, "")
	storetest.Run(t, func(t *testing.T) memory.Store { return newPooled(t).open() })
}

func TestIntegrationPooledRunHasOneHolder(t *testing.T) {
	s := newPooled(t)
	stores := []*postgres.Store{s.open(), s.open(), s.open()}
	wantLock(t, stores[0], "another", nil)
	for turn := range 12 {
		holder := stores[turn%len(stores)]
		unlock, err := holder.Lock(t.Context(), "run")
		must(t, err)
		must(t, holder.Append(t.Context(), memory.LogID{Run: "run"}, memory.Entry{Pos: turn}))
		for _, store := range stores {
			wantLock(t, store, "run", memory.ErrBusy)
		}
		unlock()
	}
}

func TestIntegrationPooledRunOfADeadHolderIsTakenUp(t *testing.T) {
	s := newPooled(t)
	holder := exec.CommandContext(t.Context(), os.Args[0])
	holder.Env = append(os.Environ(), holderURL+"="+s.url)
	_, err := holder.StdinPipe()
	must(t, err)
	stdout, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	if said, _ := bufio.NewReader(stdout).ReadString('\n'); said != "<nil>\n" {
		t.Fatalf("the holder said %q", said)
	}
	store := s.open()
	wantLock(t, store, "run", memory.ErrBusy)

	must(t, holder.Process.Kill())
	_ = holder.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for err = memory.ErrBusy; errors.Is(err, memory.ErrBusy); {
		_, err = store.Lock(ctx, "run")
	}
	must(t, err)
}

func TestIntegrationPoolOfOneIsRefused(t *testing.T) {
	store := schema{TB: t, url: pooledURL(t, "single") + "&connect_timeout=1"}.open()
	if _, err := store.Lock(t.Context(), "run"); err == nil || !strings.Contains(err.Error(), "no connection is left") {
		t.Errorf("Lock: %v", err)
	}
	_, err := store.Runs(t.Context())
	must(t, err)
}
