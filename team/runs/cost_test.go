package runs_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/shop"
	"github.com/agentteam/agentteam/team/runs"
)

// A countingStore counts its queries, and the entries that they read.
type countingStore struct {
	memory.Store
	queries, entries atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	entries, err := s.Store.Read(ctx, log, q)
	s.queries.Add(1)
	s.entries.Add(int64(len(entries)))
	return entries, err
}

// branching returns a team whose every turn starts new logs: two items, and a delegate.
func branching(store memory.Store) team.Config {
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		sends := slices.ContainsFunc(req.Tools, func(tool *llm.ToolSpec) bool { return tool.Name == "delegate" })
		if sends && req.Messages[len(req.Messages)-1].Role != llm.Tool {
			return llmtest.Call("delegate", `{"role":"clerk","brief":"Look it up."}`)
		}
		return llmtest.Say("About order-7")
	})
	cfg := team.Config{Model: model, Store: store, Members: []team.Member{
		{Role: "reader", Items: []string{"one", "two"}},
		{Role: "lead", Needs: []string{"reader"}, Delegates: []string{"clerk"}},
		{Role: "clerk", OnCall: true},
	}}
	cfg.Members[1].Context.RedactPatterns = []string{`order-\d+`}
	return cfg
}

func TestWatchingALateTurnReadsNoMoreThanAnEarlyOne(t *testing.T) {
	const turns = 30
	// watch returns the events of a session whose every watcher is new, and how much each has read.
	watch := func(watches func(turn int) bool) (seen []string, read []int64) {
		store := memory.NewInMemory()
		session := must(must(team.New(branching(store))).Session("chat"))
		for turn := 1; turn <= turns; turn++ {
			must(session.Run(t.Context(), "Go on."))
			if !watches(turn) {
				continue
			}
			counted := &countingStore{Store: store}
			m := must(runs.New(runs.Config{Store: counted}))
			for _, e := range until(t, m, "chat", len(seen), "") {
				seen = append(seen, fmt.Sprint(e.Kind, " ", e.Agent, " ", e.Step, e.CallID, e.Text))
			}
			m.Close()
			read = append(read, counted.entries.Load())
		}
		slices.Sort(seen) // the items' order is open
		return seen, read
	}
	seen, read := watch(func(turn int) bool { return turn%10 != 5 }) // some find two turns
	if early, late := read[2], read[len(read)-1]; late > early {
		t.Errorf("the watchers read %v entries", read)
	}
	if atOnce, _ := watch(func(turn int) bool { return turn == turns }); !slices.Equal(seen, atOnce) {
		t.Errorf("turn by turn there are %d events, and at once %d others", len(seen), len(atOnce))
	}
	if text := strings.Join(seen, "\n"); strings.Contains(text, "order-7") || strings.Count(text, "started lead/clerk@") != turns {
		t.Errorf("the first turn's rules or some delegates are missing:\n%s", text)
	}
}

func TestPollingARunDoesNotReadTheItemsThatAreDone(t *testing.T) {
	const items = 100
	s := newSite(t)
	store := &countingStore{Store: memory.NewInMemory()}
	cfg := shop.Config(store.Store, func(ctx context.Context, key string) error {
		if strings.Contains(key, "right") {
			return never(ctx, key)
		}
		return nil
	})
	cfg.Members[0].Items = slices.Repeat([]string{"page"}, items)
	id := must(s.manage(runs.Config{Team: must(team.New(cfg)), Name: "shop"}).Start(t.Context(), team.Request{Task: "order-7"}))

	bystander := s.manage(runs.Config{Store: store})
	for e, err := range bystander.Watch(t.Context(), id, runs.Watch{}) {
		check(t, err)
		if e.Kind != agent.Finished || e.Agent != "left" {
			continue
		}
		before := store.queries.Load()
		_, _, err := bystander.Count(t.Context(), id)
		if queries := store.queries.Load() - before; err != nil || queries > items/4 {
			t.Errorf("a poll takes %d queries: %v", queries, err)
		}
		break
	}
}
