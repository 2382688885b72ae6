package temporal_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/temporal"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a task queue and a database schema that one test has to itself.
type site struct {
	Address, Queue, Database string
	Heartbeat                time.Duration
}

func newSite(t testing.TB) site {
	address, database := os.Getenv("AGENTTEAM_TEST_TEMPORAL_ADDRESS"), os.Getenv("AGENTTEAM_TEST_POSTGRES_URL")
	if address == "" || database == "" {
		t.Skip("AGENTTEAM_TEST_TEMPORAL_ADDRESS or AGENTTEAM_TEST_POSTGRES_URL is not set")
	}
	name := "test_" + strings.ToLower(rand.Text())
	ctx := context.WithoutCancel(t.Context())
	admin, err := pgx.Connect(ctx, database)
	must(t, err)
	_, err = admin.Exec(ctx, "CREATE SCHEMA "+name)
	must(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(ctx, "DROP SCHEMA "+name+" CASCADE")
		must(t, errors.Join(err, admin.Close(ctx)))
	})
	u, err := url.Parse(database)
	must(t, err)
	query := u.Query()
	query.Set("search_path", name)
	u.RawQuery = query.Encode()
	return site{Address: address, Queue: name, Database: u.String()}
}

func quiet() log.Logger { return log.NewStructuredLogger(slog.New(slog.DiscardHandler)) }

// A node is what one machine has: its own connections, team and runner.
type node struct {
	*temporal.Runner
	queue  string
	client client.Client
	store  memory.Store
	local  *team.AgentTeam
}

func (s site) open(t testing.TB) memory.Store {
	store, err := postgres.Open(t.Context(), s.Database)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func (s site) node(t testing.TB, cfg team.Config) *node {
	if cfg.Store == nil {
		cfg.Store = s.open(t)
	}
	n := &node{queue: s.Queue, store: cfg.Store}
	var err error
	n.client, err = client.Dial(client.Options{HostPort: s.Address, Identity: "test", Logger: quiet()})
	must(t, err)
	t.Cleanup(n.client.Close)
	n.local, err = team.New(cfg)
	must(t, err)
	n.Runner, err = temporal.New(temporal.Config{Team: n.local, Client: n.client, TaskQueue: s.Queue, HeartbeatTimeout: s.Heartbeat})
	must(t, err)
	return n
}

// work starts a worker.
func (n *node) work(t testing.TB, options worker.Options) (stop func()) {
	w := worker.New(n.client, n.queue, options)
	n.Register(w)
	must(t, w.Start())
	stop = sync.OnceFunc(w.Stop)
	t.Cleanup(stop)
	return stop
}

// working returns a node with a worker.
func (s site) working(t testing.TB, cfg team.Config) *node {
	n := s.node(t, cfg)
	n.work(t, worker.Options{})
	return n
}

// histories returns those of all executions of a run's newest workflow, oldest first.
func (n *node) histories(t testing.TB, runID string) (all []*history.History) {
	id := temporal.WorkflowID(runID)
	described, err := n.client.DescribeWorkflow(t.Context(), id, "")
	must(t, err)
	for execution := described.RawResponse.GetWorkflowExecutionInfo().GetFirstRunId(); execution != ""; {
		var h history.History
		for events := n.client.GetWorkflowHistory(t.Context(), id, execution, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			must(t, err)
			h.Events = append(h.Events, event)
			execution = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
		all = append(all, &h)
	}
	return all
}

// members returns n copies of m, with the roles "m-1" and so on.
func members(n int, m team.Member) []team.Member {
	all := make([]team.Member, n)
	for i := range all {
		all[i], all[i].Role = m, "m-"+strconv.Itoa(i+1)
	}
	return all
}
