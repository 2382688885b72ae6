package runs_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a store's file, which each of its managers opens as another process would.
type site struct {
	*testing.T
	path string
}

func newSite(t *testing.T) site {
	t.Parallel()
	return site{t, filepath.Join(t.TempDir(), "runs.db")}
}

func (s site) store() memory.Store {
	store := must(sqlite.Open(s.Context(), s.path))
	s.Cleanup(func() { _ = store.Close() })
	return store
}

func (s site) manage(cfg runs.Config) *runs.Manager {
	m := must(runs.New(cfg))
	s.Cleanup(m.Close)
	return m
}

func (s site) manager(called func(context.Context, string) error) *runs.Manager {
	return s.manage(runs.Config{Team: must(team.New(shop.Config(s.store(), called))), Name: "shop"})
}

func (s site) bystander() *runs.Manager { return s.manage(runs.Config{Store: s.store()}) }

func atOnce(context.Context, string) error { return nil }

func never(ctx context.Context, _ string) error {
	<-ctx.Done()
	return ctx.Err()
}

// until returns the events after a number, up to the first of a kind or else to the run's end.
func until(t *testing.T, m *runs.Manager, id string, after int, kind agent.EventKind) (events []runs.Event) {
	t.Helper()
	for e, err := range m.Watch(t.Context(), id, runs.Watch{After: after}) {
		if err != nil || e.Number != after+len(events)+1 {
			t.Errorf("after %d events: %+v, %v", after+len(events), e, err)
			break
		}
		events = append(events, e)
		if e.Kind == kind {
			break
		}
	}
	return events
}

func last(events []runs.Event) runs.Event { return events[len(events)-1] }

func kindsOf(events []runs.Event, role string) (kinds string) {
	for _, e := range events {
		if e.Agent == role {
			kinds += " " + string(e.Kind)
		}
	}
	return strings.TrimSpace(kinds)
}

func TestEveryWatcherSeesTheSameEventsFromAnyNumberOn(t *testing.T) {
	s := newSite(t)
	m := s.manager(atOnce)
	watchers := []*runs.Manager{m, m, s.bystander(), s.bystander()}
	ctx, hangUp := context.WithCancel(t.Context())
	id := must(m.Start(ctx, team.Request{Task: "order-7"}))
	hangUp()

	seen := make([][]runs.Event, len(watchers))
	var all sync.WaitGroup
	for i, w := range watchers {
		all.Go(func() { seen[i] = until(t, w, id, 0, "") })
	}
	all.Wait()
	events := seen[0]
	if end := last(events); end.Kind != team.RunFinished || end.Status != memory.Done || end.Output != "About order-7" {
		t.Fatalf("the last event is %+v", end)
	}
	if got, want := kindsOf(events, "left"), "started"+strings.Repeat(" reply tool_called tool_finished", shop.Pages)+" reply finished"; got != want {
		t.Errorf("a reader's events are %s", got)
	}
	clerkStarts := slices.IndexFunc(events, func(e runs.Event) bool { return e.Agent == "clerk" })
	if after := events[clerkStarts:]; kindsOf(after, "left")+kindsOf(after, "right") != "" {
		t.Error("the clerk starts before those that it needs have finished")
	}
	for _, other := range seen[1:] {
		if !reflect.DeepEqual(other, events) {
			t.Errorf("watchers differ:\n%+v\n%+v", other, events)
		}
	}
	for after := range events {
		if got := until(t, watchers[2], id, after, ""); !reflect.DeepEqual(got, events[after:]) {
			t.Fatalf("after %d come %+v", after, got)
		}
	}
	for _, err := range m.Watch(t.Context(), id, runs.Watch{After: len(events) + 1}) {
		if !errors.Is(err, runs.ErrNoSuchEvent) {
			t.Errorf("from a number that is to come: %v", err)
		}
	}
}

func TestEventsAreRedactedByEveryAgentsRules(t *testing.T) {
	s := newSite(t)
	cfg := shop.Config(s.store(), atOnce)
	cfg.Members[0].Context.RedactPatterns = []string{`page:\d`}
	result := must(must(team.New(cfg)).Run(t.Context(), "order-7")) // not detached, and watched afterwards

	for _, after := range []int{0, 12} {
		text := string(must(json.Marshal(until(t, s.bystander(), result.RunID, after, ""))))
		if strings.Contains(text, shop.Secret) || strings.Contains(text, "page:3") || !strings.Contains(text, "The pages say [redacted]") {
			t.Errorf("after %d: %s", after, text)
		}
	}
}

func TestAnyProcessCanDecide(t *testing.T) {
	for _, decider := range []string{"the starter", "another with the team", "one with only the store"} {
		t.Run(decider, func(t *testing.T) {
			s := newSite(t)
			starter := s.manager(atOnce)
			starter.Recover()
			m := map[string]*runs.Manager{"the starter": starter, "another with the team": s.manager(atOnce), "one with only the store": s.bystander()}[decider]
			id := must(starter.Start(t.Context(), team.Request{Task: "refund order-7"}))
			events := until(t, m, id, 0, agent.ApprovalNeeded)
			asked := last(events)
			if asked.Approval.Arguments != `{"dollars":5}` || asked.CallID != asked.Approval.Key {
				t.Fatalf("asked %+v", asked)
			}
			if err := m.Decide(t.Context(), id, "clerk@9.9", agent.Decision{}); !errors.Is(err, agent.ErrNotWaiting) {
				t.Errorf("an unknown key: %v", err)
			}
			if err := m.Answer(t.Context(), id, asked.CallID, 1, agent.Decision{Answer: "yes"}); err == nil || !strings.Contains(err.Error(), "waits for an approval") {
				t.Errorf("an answer in place of a decision: %v", err)
			}
			for range 2 {
				check(t, m.Decide(t.Context(), id, asked.CallID, agent.Decision{Approve: true}))
			}
			if run := must(m.Get(t.Context(), id)); run.Status == memory.Paused || len(run.Approvals) > 0 {
				t.Errorf("once decided, the run is %s with %v", run.Status, run.Approvals)
			}
			if err := m.Decide(t.Context(), id, asked.CallID, agent.Decision{}); !errors.Is(err, agent.ErrNotWaiting) || !strings.Contains(err.Error(), "already been decided") {
				t.Errorf("the opposite decision: %v", err)
			}

			events = append(events, until(t, starter, id, len(events), "")...)
			ofCall := slices.DeleteFunc(slices.Clone(events), func(e runs.Event) bool { return e.CallID != asked.CallID })
			if got := kindsOf(ofCall, "clerk"); got != "tool_called approval_needed decided tool_finished" {
				t.Errorf("the call's events are %s", got)
			}
			if end := last(events); end.Status != memory.Done || !strings.HasSuffix(end.Output, "paid") {
				t.Errorf("it ends with %+v", end)
			}
		})
	}
}

func TestADecisionReachesARunThatIsAtWorkElsewhere(t *testing.T) {
	s := newSite(t)
	paid := make(chan struct{})
	cfg := shop.Config(s.store(), func(_ context.Context, key string) error {
		if strings.Contains(key, "clerk") {
			close(paid)
		} else {
			<-paid
		}
		return nil
	})
	cfg.Members[2].Needs = nil
	id := must(s.manage(runs.Config{Team: must(team.New(cfg)), Name: "shop"}).Start(t.Context(), team.Request{Task: "refund order-7"}))
	other := s.bystander()
	check(t, other.Decide(t.Context(), id, last(until(t, other, id, 0, agent.ApprovalNeeded)).CallID, agent.Decision{Approve: true}))
	if got := kindsOf(until(t, other, id, 0, ""), ""); got != "run_started run_finished" {
		t.Errorf("the run's own events are %s", got)
	}
}

func TestAnyProcessCanCancel(t *testing.T) {
	for name, c := range map[string]struct {
		called func(context.Context, string) error
		at     agent.EventKind
	}{"at work": {never, runs.ToolCalled}, "paused": {atOnce, runs.RunPaused}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			starter := s.manager(c.called)
			starter.Recover()
			for _, m := range []*runs.Manager{starter, s.manager(c.called), s.bystander()} {
				id := must(starter.Start(t.Context(), team.Request{Task: "refund order-7"}))
				until(t, m, id, 0, c.at)
				check(t, m.Cancel(t.Context(), id))
				events := until(t, starter, id, 0, "")
				check(t, m.Cancel(t.Context(), id))
				run := must(m.Get(t.Context(), id))
				if last(events).Status != memory.Partial || run.Status != memory.Partial || !run.Cancelled || run.Approvals != nil {
					t.Errorf("it ends with %+v, and is %+v", last(events), run)
				}
				if err := m.Decide(t.Context(), id, "clerk@1.1", agent.Decision{Approve: true}); !errors.Is(err, agent.ErrNotWaiting) {
					t.Errorf("a decision afterwards: %v", err)
				}
			}
		})
	}
}

func TestARunThatWasSavedIsTakenUpByItsOwnTeamAlone(t *testing.T) {
	s := newSite(t)
	first := s.manager(never)
	id := must(first.Start(t.Context(), team.Request{Task: "order-7"}))
	cancelled := must(first.Start(t.Context(), team.Request{Task: "order-8"}))
	until(t, first, id, 0, runs.ToolCalled)
	check(t, first.Cancel(t.Context(), cancelled))
	until(t, first, cancelled, 0, "")
	first.Close()
	if _, err := first.Start(t.Context(), team.Request{Task: "order-9"}); !errors.Is(err, runs.ErrClosed) {
		t.Errorf("a start after Close: %v", err)
	}

	stranger := s.manage(runs.Config{Team: must(team.New(shop.Config(s.store(), never))), Name: "another"})
	stranger.Recover()
	until(t, stranger, id, 0, runs.RunSuspended)
	if run := must(stranger.Get(t.Context(), id)); run.Status != memory.Running {
		t.Errorf("a saved run is %s", run.Status)
	}
	s.manager(atOnce).Recover()
	events := until(t, stranger, id, 0, "")
	if got := kindsOf(events, ""); got != "run_started run_suspended run_started run_finished" || last(events).Status != memory.Done {
		t.Errorf("the run's own events are %s, the last %+v", got, last(events))
	}
	if !must(stranger.Get(t.Context(), cancelled)).Cancelled {
		t.Error("a cancelled run was taken up")
	}
}

func TestAManagerThatIsBoundToAScopeWorksForNoOther(t *testing.T) {
	for _, own := range []string{"ann", ""} {
		t.Run("scope "+own, func(t *testing.T) {
			s := newSite(t)
			first := s.manager(never)
			ids := map[string]string{}
			start := func(scope string) {
				ids[scope] = must(first.Start(t.Context(), team.Request{Task: "order-7", Scope: scope}))
				until(t, first, ids[scope], 0, runs.ToolCalled)
			}
			start(own) // the oldest, so a sweep comes to it last
			others := slices.DeleteFunc([]string{"ann", "bob", ""}, func(scope string) bool { return scope == own })
			for _, scope := range others {
				start(scope)
			}
			first.Close()

			bound := s.manage(runs.Config{Team: must(team.New(shop.Config(s.store(), atOnce))), Name: "shop", Scopes: []string{own}})
			bound.Recover()
			if end := last(until(t, bound, ids[own], 0, "")); end.Status != memory.Done {
				t.Errorf("its own run ends with %+v", end)
			}
			for _, scope := range others {
				for _, req := range []team.Request{{Task: "order-8", Scope: scope}, {RunID: ids[scope], Resume: true, Scope: own}} {
					if _, err := bound.Start(t.Context(), req); !errors.Is(err, runs.ErrScope) {
						t.Errorf("%+v: %v", req, err)
					}
				}
				check(t, bound.Cancel(t.Context(), ids[scope])) // which is left for the scope's own manager
				count, _, err := bound.Count(t.Context(), ids[scope])
				check(t, err)
				if newest := until(t, bound, ids[scope], count-1, runs.RunSuspended)[0]; newest.Kind != runs.RunSuspended {
					t.Errorf("the run of %q went on to %+v", scope, newest)
				}
			}
		})
	}
}

func TestASessionThatWasPostedToBeforeItsFirstTurnIsStartedAndTakenUp(t *testing.T) {
	s := newSite(t)
	first := s.manager(never)
	session := must(first.Config().Team.SessionIn("ann", "chat"))
	check(t, session.Post(agent.Message{Text: "Hello."}))
	id := must(first.Start(t.Context(), team.Request{RunID: "chat", Session: true, Scope: "ann", Task: "order-7"}))
	until(t, first, id, 0, runs.ToolCalled)
	first.Close()

	s.manager(atOnce).Recover()
	events := until(t, s.bystander(), id, 0, "")
	if got := kindsOf(events, ""); got != "run_started run_suspended run_started run_finished" || last(events).Status != memory.Done {
		t.Errorf("the run's own events are %s, the last %+v", got, last(events))
	}
}

func TestARunWhoseTeamHasChangedEndsAndSaysSo(t *testing.T) {
	s := newSite(t)
	first := s.manager(never)
	id := must(first.Start(t.Context(), team.Request{Task: "order-7"}))
	first.Close()
	cfg := shop.Config(s.store(), atOnce)
	cfg.Members = cfg.Members[:1]
	second := s.manage(runs.Config{Team: must(team.New(cfg)), Name: "shop"})
	second.Recover()
	if end := last(until(t, second, id, 0, "")); !strings.Contains(end.Error, team.ErrChanged.Error()) {
		t.Errorf("it ends with %+v", end)
	}
}

func TestAWatcherThatNeverReadsHoldsNothingUp(t *testing.T) {
	s := newSite(t)
	watching := make(chan struct{})
	m := s.manager(func(context.Context, string) error {
		<-watching
		return nil
	})
	id := must(m.Start(t.Context(), team.Request{Task: "order-7"}))
	for range m.Watch(t.Context(), id, runs.Watch{Live: true}) {
		close(watching)
		if end := last(until(t, m, id, 0, "")); end.Status != memory.Done {
			t.Errorf("it ends with %+v", end)
		}
		break
	}
}

// A hesitant model begins once it is watched, and ends once a fragment has been heard.
type hesitant struct {
	llm.Model
	watched, heard chan struct{}
}

func (m *hesitant) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	<-m.watched
	defer func() { <-m.heard }()
	return m.Model.Generate(ctx, req, onText)
}

func TestFragmentsComeBeforeTheirReply(t *testing.T) {
	s := newSite(t)
	cfg := shop.Config(s.store(), atOnce)
	model := &hesitant{Model: cfg.Model, watched: make(chan struct{}), heard: make(chan struct{})}
	cfg.Members[2].Model = model
	m := s.manage(runs.Config{Team: must(team.New(cfg)), Name: "shop"})
	id := must(m.Start(t.Context(), team.Request{Task: "order-7"}))

	var clerk []runs.Event
	for e, err := range m.Watch(t.Context(), id, runs.Watch{Live: true}) {
		check(t, err)
		switch {
		case e.Number == 1:
			close(model.watched)
		case e.Agent == "clerk":
			clerk = append(clerk, e)
			if e.Kind == agent.Text && len(clerk) <= 2 {
				close(model.heard)
			}
		}
	}
	if fragment := clerk[1]; clerk[0].Kind != agent.Started || fragment.Number != 0 || fragment.Step != 1 || !strings.HasPrefix(fragment.Text, "Ab") {
		t.Errorf("the clerk's events are %+v", clerk)
	}
	if got := kindsOf(clerk, "clerk"); !strings.HasSuffix(got, "text reply finished") {
		t.Errorf("the clerk's events are %s", got)
	}
}

func TestAManagerWithOnlyAStoreRefusesWhatGoesWithATeam(t *testing.T) {
	for _, cfg := range []runs.Config{{Name: "shop"}, {Scopes: []string{"ann"}}, {MaxRuns: 1}} {
		cfg.Store = memory.NewInMemory()
		if _, err := runs.New(cfg); err == nil || !strings.Contains(err.Error(), "go with a Team") {
			t.Errorf("%+v: %v", cfg, err)
		}
	}
}

func TestLimitsAndDeleting(t *testing.T) {
	s := newSite(t)
	store := s.store()
	m := s.manage(runs.Config{Team: must(team.New(shop.Config(store, never))), Name: "shop", MaxRuns: 1})
	id := must(m.Start(t.Context(), team.Request{Task: "order-7"}))
	if _, err := m.Start(t.Context(), team.Request{Task: "order-8"}); !errors.Is(err, runs.ErrFull) {
		t.Errorf("past the limit: %v", err)
	}
	if err := m.Delete(t.Context(), id); !errors.Is(err, memory.ErrBusy) {
		t.Errorf("deleting a run in progress: %v", err)
	}
	check(t, m.Cancel(t.Context(), id))
	until(t, m, id, 0, team.RunFinished)
	check(t, m.Delete(t.Context(), id))
	for _, err := range m.Watch(t.Context(), id, runs.Watch{}) {
		if !errors.Is(err, team.ErrUnknownRun) {
			t.Errorf("watching a deleted run: %v", err)
		}
	}
	if left := must(store.Runs(t.Context())); len(left) > 0 {
		t.Errorf("the store has %v", left)
	}
}
