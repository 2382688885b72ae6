package temporal_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
	"github.com/agentteam/agentteam/team/temporal"
	"github.com/agentteam/agentteam/tools"
)

func TestNewRefuses(t *testing.T) {
	durable, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	must(t, err)
	defer durable.Close()
	unused, err := client.NewLazyClient(client.Options{HostPort: "127.0.0.1:0", Logger: quiet()})
	must(t, err)
	defer unused.Close()

	for cure, spoil := range map[string]func(*team.Config, *temporal.Config){
		"needs a Store":    func(c *team.Config, _ *temporal.Config) { c.Store = nil },
		"workers reach":    func(c *team.Config, _ *temporal.Config) { c.Store = memory.NewInMemory() },
		"TaskQueue":        func(_ *team.Config, c *temporal.Config) { c.TaskQueue = "" },
		"a second or more": func(_ *team.Config, c *temporal.Config) { c.HeartbeatTimeout = 30 },
		"with Decide": func(c *team.Config, _ *temporal.Config) {
			c.Approver = func(context.Context, memory.Approval) (agent.Decision, error) { return agent.Decision{}, nil }
		},
	} {
		members := team.Config{Model: llmtest.New(), Members: members(1, team.Member{}), Store: durable}
		cfg := temporal.Config{Client: unused, TaskQueue: "queue"}
		spoil(&members, &cfg)
		cfg.Team, err = team.New(members)
		must(t, err)
		if _, err := temporal.New(cfg); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("got %v, want an error with %q", err, cure)
		}
	}
}

func TestIntegrationBothDriversAgree(t *testing.T) {
	for _, c := range scenario.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			s := newSite(t)
			s.working(t, c.Config)
			s.working(t, c.Config)
			caller := s.node(t, c.Config)
			if distributed, local := c.Play(t, caller), c.Play(t, caller.local); distributed != local {
				t.Errorf("on Temporal:\n%s\nin one process:\n%s", distributed, local)
			}
		})
	}
}

// A stall is a team whose member "slow" waits in its model call until it is let go.
type stall struct {
	config           team.Config
	entered, release chan struct{}
	quickCalls       atomic.Int32
}

func newStall() *stall {
	s := &stall{entered: make(chan struct{}, 100), release: make(chan struct{})}
	cfg := team.Config{Process: team.Sequential, Members: []team.Member{{Role: "quick"}, {Role: "slow"}}}
	s.config = scenario.Scripted(cfg, func(ctx context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent == "quick" {
			s.quickCalls.Add(1)
			return llmtest.Say("Quick.")
		}
		s.entered <- struct{}{}
		select {
		case <-s.release:
		case <-ctx.Done():
		}
		return llmtest.Say("Slow.")
	})
	return s
}

func (s *stall) start(t *testing.T, n *node) (runID string) {
	runID, err := n.Start(t.Context(), team.Request{Task: "Go."})
	must(t, err)
	<-s.entered
	return runID
}

// finish lets the member go, and checks that end completes the run without repeating finished work.
func (s *stall) finish(t *testing.T, runID string, end func(context.Context, string) (*team.Result, error)) {
	t.Helper()
	close(s.release)
	result, err := end(t.Context(), runID)
	if err != nil || result.Output != "Slow." || s.quickCalls.Load() != 1 {
		t.Errorf("got %q and %v, after %d calls by the finished member", result.Output, err, s.quickCalls.Load())
	}
}

// briskSite is for tests that wait for a heartbeat.
func briskSite(t *testing.T) site {
	s := newSite(t)
	s.Heartbeat = 6 * time.Second
	return s
}

func TestIntegrationCancel(t *testing.T) {
	s := newStall()
	n := briskSite(t).working(t, s.config)
	id := s.start(t, n)
	must(t, n.Cancel(t.Context(), id))
	result, err := n.Result(t.Context(), id)
	if !errors.Is(err, context.Canceled) || result.Status != memory.Partial || result.Output != "## quick\n\nQuick." || result.Agent("slow").Status != memory.Stopped {
		t.Fatalf("got %+v and %v", result, err)
	}
	must(t, n.Cancel(t.Context(), id))
	s.finish(t, id, n.Resume)

	if err := n.Cancel(t.Context(), "unheard-of"); !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("cancelling an unknown run: %v", err)
	}
	if _, err := n.Result(t.Context(), "unheard-of"); !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("the result of an unknown run: %v", err)
	}
}

func TestIntegrationRunOutlivesItsCallerAndExcludesOthers(t *testing.T) {
	s, place := newStall(), newSite(t)
	n := place.working(t, s.config)
	id := s.start(t, n)
	gone, leave := context.WithCancel(t.Context())
	leave()
	if result, err := n.Result(gone, id); !errors.Is(err, context.Canceled) || result.Status != memory.Running {
		t.Errorf("a caller that left got %s and %v", result.Status, err)
	}
	if _, err := n.local.Resume(t.Context(), id); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("a local resume: %v", err)
	}
	if _, err := n.Resume(t.Context(), id); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("a second workflow: %v", err)
	}
	store := place.open(t)
	if err := store.Delete(t.Context(), id); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("deleting it: %v", err)
	}
	s.finish(t, id, n.Result)
	must(t, store.Delete(t.Context(), id))
}

func TestIntegrationLocalRunMovesToTemporal(t *testing.T) {
	s, place := newStall(), newSite(t)
	n, laptop := place.working(t, s.config), place.node(t, s.config)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	id := place.Queue
	go func() {
		_, err := laptop.local.Do(ctx, team.Request{RunID: id, Task: "Go."})
		stopped <- err
	}()
	<-s.entered
	if _, err := n.Resume(t.Context(), id); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("resuming a run in progress: %v", err)
	}
	stop()
	if err := <-stopped; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.finish(t, id, n.Resume)
}

func TestIntegrationTerminatedRunResumesLocally(t *testing.T) {
	s := newStall()
	n := newSite(t).node(t, s.config)
	id, err := n.Start(t.Context(), team.Request{Task: "Go."})
	must(t, err)
	must(t, n.client.TerminateWorkflow(t.Context(), temporal.WorkflowID(id), "", "by an operator"))
	if result, err := n.Result(t.Context(), id); result.Status != memory.Partial || err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Fatalf("got %s and %v", result.Status, err)
	}
	s.finish(t, id, n.local.Resume)
}

func TestIntegrationWorkerShutdownHandsOver(t *testing.T) {
	s, place := newStall(), newSite(t)
	first := place.node(t, s.config)
	stop := first.work(t, worker.Options{})
	id := s.start(t, first)
	stop()
	second := place.working(t, s.config)
	<-s.entered
	s.finish(t, id, second.Result)
}

func TestIntegrationTimeLimitStopsACall(t *testing.T) {
	s := newStall()
	s.config.Limits.Time = 3 * time.Second
	result, err := newSite(t).working(t, s.config).Run(t.Context(), "Go.")
	if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != "time" || result.Status != memory.Partial {
		t.Errorf("got %s and %v", result.Status, err)
	}
}

func TestIntegrationFailFastStopsSiblings(t *testing.T) {
	entered := make(chan struct{})
	var refusals atomic.Int32
	cfg := team.Config{FailFast: true, Members: []team.Member{{Role: "endless"}, {Role: "broken"}}}
	n := briskSite(t).working(t, scenario.Scripted(cfg, func(ctx context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent == "endless" {
			close(entered)
			<-ctx.Done()
		} else {
			<-entered
			refusals.Add(1)
		}
		return llmtest.Fail(&llm.Error{Kind: llm.ErrQuota})
	}))
	result, err := n.Run(t.Context(), "Go.")
	if !errors.Is(err, llm.ErrQuota) || result.Status != memory.Failed || result.Agent("endless").Status != memory.Stopped || refusals.Load() != 1 {
		t.Errorf("got %+v and %v, after %d refusals", result, err, refusals.Load())
	}
}

func TestIntegrationDecisionWakesARunInProgress(t *testing.T) {
	deployed := make(chan struct{})
	deploy := tools.New("deploy", "Deploy.", func(context.Context, struct{}) (string, error) {
		close(deployed)
		return "deployed", nil
	})
	deploy.NeedsApproval = true
	paused := make(chan memory.Approval, 1)
	cfg := team.Config{
		Members: []team.Member{{Role: "ops", Tools: []tools.Tool{deploy}}, {Role: "watch"}},
		Hooks: []agent.Hooks{{Agent: func(ctx context.Context, _ memory.LogID, next agent.WorkFunc) error {
			result, err := next(ctx)
			for _, approval := range result.Approvals {
				paused <- approval
			}
			return err
		}}},
	}
	n := newSite(t).working(t, scenario.Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent == "ops" && call.Step == 1 {
			return llmtest.Call("deploy", "{}")
		}
		<-deployed // so the run cannot pause, and only the signal can move it
		return llmtest.Say("Done.")
	}))
	id, err := n.Start(t.Context(), team.Request{Task: "Go."})
	must(t, err)
	must(t, n.Decide(t.Context(), <-paused, agent.Decision{Approve: true}))
	_, err = n.Result(t.Context(), id)
	must(t, err)
}

// A flakyStore fails its first read of the board, and its first append to the log of m-1.
type flakyStore struct {
	memory.Store
	read, appended atomic.Bool
}

var errFlaky = errors.New("the database is restarting")

func (s *flakyStore) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	if strings.HasSuffix(log.Agent, "#board") && !s.read.Swap(true) {
		return nil, errFlaky
	}
	return s.Store.Read(ctx, log, q)
}

func (s *flakyStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if log.Agent == "m-1" && !s.appended.Swap(true) {
		return errFlaky
	}
	return s.Store.Append(ctx, log, entries...)
}

func TestIntegrationStoreFailuresAreRetried(t *testing.T) {
	s := newSite(t)
	store := &flakyStore{Store: s.open(t)}
	n := s.working(t, team.Config{Model: llmtest.New(llmtest.Say("Done.")), Members: members(1, team.Member{}), Store: store})
	result, err := n.Run(t.Context(), "Go.")
	if err != nil || result.Output != "Done." || !store.read.Load() || !store.appended.Load() {
		t.Fatalf("got %q and %v", result.Output, err)
	}
	if text := textOf(t, n.histories(t, result.RunID)[0]); strings.Contains(text, errFlaky.Error()) || !strings.Contains(text, "agentteam.Interrupted") {
		t.Errorf("the history should hold the retry without the store's words:\n%s", text)
	}
}

func TestIntegrationWorkerThatDiffersIsReported(t *testing.T) {
	cfg := team.Config{Model: llmtest.New(), Members: members(1, team.Member{})}
	t.Run("in its team", func(t *testing.T) {
		s := newSite(t)
		s.working(t, team.Config{Model: cfg.Model, Members: members(2, team.Member{})})
		if _, err := s.node(t, cfg).Run(t.Context(), "Go."); !errors.Is(err, team.ErrChanged) {
			t.Error(err)
		}
	})
	t.Run("in its store", func(t *testing.T) {
		s, astray := newSite(t), newSite(t)
		astray.Queue = s.Queue
		astray.working(t, cfg)
		if _, err := s.node(t, cfg).Run(t.Context(), "Go."); err == nil || !strings.Contains(err.Error(), "in the worker's store") {
			t.Error(err)
		}
	})
}
