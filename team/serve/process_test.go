package serve_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

// The test binary is the server, if it is given a store.
const (
	storeVariable = "SERVE_TEST_STORE"
	callsVariable = "SERVE_TEST_CALLS" // a file, which gets the key of each call of a tool
	gateVariable  = "SERVE_TEST_GATE"  // if set, tools wait until the first line comes on stdin
)

func TestMain(m *testing.M) {
	if place := os.Getenv(storeVariable); place != "" {
		beServer(place)
		return
	}
	m.Run()
}

// beServer prints its address, and then its live heap and goroutines for each line on
// stdin. It ends when that does.
func beServer(place string) {
	ctx, stop := context.WithCancel(context.Background())
	var store memory.Store
	if strings.HasPrefix(place, "postgres://") {
		store = must(postgres.Open(ctx, place))
	} else {
		store = must(sqlite.Open(ctx, place))
	}
	calls := must(os.OpenFile(os.Getenv(callsVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	gate, open := context.WithCancel(ctx)
	if os.Getenv(gateVariable) == "" {
		open()
	}
	cfg := shop.Config(store, func(_ context.Context, key string) error {
		<-gate.Done()
		_, err := fmt.Fprintln(calls, key)
		time.Sleep(5 * time.Millisecond) // a tool's work, in which a kill may fall
		return err
	})
	manager := must(runs.New(runs.Config{Team: must(team.New(cfg)), Name: "shop"}))
	listener := must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr())
	go func() {
		defer stop()
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			fmt.Println(stats.HeapAlloc, runtime.NumGoroutine())
			open()
		}
	}()
	_ = must(serve.New(manager, serve.Config{Auth: byToken})).Serve(ctx, listener)
	open()
}

type process struct {
	client
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func startServer(t *testing.T, place, calls string, env ...string) *process {
	p := &process{cmd: exec.CommandContext(t.Context(), must(os.Executable()))}
	p.cmd.Env, p.cmd.Stderr = append([]string{storeVariable + "=" + place, callsVariable + "=" + calls}, env...), os.Stderr
	p.stdin, p.stdout = must(p.cmd.StdinPipe()), bufio.NewReader(must(p.cmd.StdoutPipe()))
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	p.client = client{t, "http://" + strings.TrimSpace(must(p.stdout.ReadString('\n'))), "anyone"}
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// onEachStore runs a test with the place of an empty store of each kind.
func onEachStore(t *testing.T, test func(t *testing.T, place string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "runs.db")) })
	t.Run("postgres", func(t *testing.T) {
		database := os.Getenv("AGENTTEAM_TEST_POSTGRES_URL")
		if database == "" {
			t.Skip("AGENTTEAM_TEST_POSTGRES_URL is not set")
		}
		ctx, schema := context.WithoutCancel(t.Context()), "test_"+strings.ToLower(rand.Text())
		admin := must(pgx.Connect(ctx, database))
		must(admin.Exec(ctx, "CREATE SCHEMA "+schema))
		t.Cleanup(func() {
			must(admin.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE"))
			_ = admin.Close(ctx)
		})
		test(t, database+"&search_path="+schema)
	})
}
