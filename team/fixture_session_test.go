package team_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team"
)

var newSessionFixture = flag.String("session-fixture", "", "store a session in this new file, for a new version of the format")

// ledgerLines are buried in a result that is long enough for its search index to be stored. Each is under a query that finds it.
var ledgerLines = map[string]string{
	"refunding":   "The charge was refunded twice.",
	"max retries": "Set billing/maxRetry.go to five.",
	"счета":       "Этот счет оплачен.",
	"請求":          "請求書は東京に送った。",
	"ใบเสร็จ":     "ส่งใบเสร็จแล้ว",
}

// fixtureDesk has a supervisor that reads a digest and hands off to billing, which gives the replies.
// The stored session holds its roster, so its members must not change.
func fixtureDesk(t *testing.T, store memory.Store, billing ...llmtest.Reply) (*team.AgentTeam, *llmtest.Model) {
	t.Helper()
	model := finders(4096, 800, script{
		"supervisor": func(ctx context.Context, req *llm.Request) llmtest.Reply {
			return handoff("billing", tally(ctx, req).Text)
		},
		"billing": func(context.Context, *llm.Request) llmtest.Reply {
			next := billing[0]
			billing = billing[1:]
			return next
		},
	})
	ledger := tool("ledger", func(int) (text string) {
		for _, line := range ledgerLines {
			text += filler(2500) + "\n\n" + line + "\n\n"
		}
		return text + filler(2500)
	})
	return newTeam(t, team.Config{
		Model: model, Store: store, Supervisor: &team.Member{Handoffs: []string{"billing"}},
		Members: []team.Member{finder(3), {Role: "billing", OnCall: true, Tools: ledger}},
	}), model
}

func recallOf(query string) llmtest.Reply {
	return llmtest.Call("recall", fmt.Sprintf(`{"query":%q}`, query))
}

// storeSessionFixture stores a session in a scope, and a later run that has searched it.
func storeSessionFixture(t *testing.T, store memory.Store) {
	if err := scopeIn(t, store, "ann").SetLimit(t.Context(), scope.Amount{Tokens: 1e6}); err != nil {
		t.Fatal(err)
	}
	desk, _ := fixtureDesk(t, store,
		llmtest.Call("remember", `{"key":"plan","value":"gold"}`), llmtest.Call("ledger", `{}`), recallOf("charge"), llmtest.Say("Which order?"))
	if _, err := desk.Do(t.Context(), team.Request{RunID: "chat", Session: true, Scope: "ann", Task: "I want a refund.", Labels: map[string]string{"ticket": "7"}}); err != nil {
		t.Fatal(err)
	}
	alone, err := agent.New(agent.Config{Name: "billing", Model: llmtest.New(recallOf("charge"), llmtest.Say("As before.")), Store: store})
	if err != nil {
		t.Fatal(err)
	}
	later, err := alone.SessionIn("ann", "later")
	if err == nil {
		_, err = later.Run(t.Context(), "What became of it?")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func openSessionFixture(t *testing.T) memory.Store {
	t.Helper()
	data, err := os.ReadFile("testdata/session-v2.db")
	path := filepath.Join(t.TempDir(), "runs.db")
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return openStore(t, path)
}

func TestAStoredSessionKeepsOpening(t *testing.T) {
	if *newSessionFixture != "" {
		storeSessionFixture(t, openStore(t, *newSessionFixture))
		return
	}
	store := openSessionFixture(t)
	stored, err := team.Load(t.Context(), store, "chat")
	if err != nil {
		t.Fatal(err)
	}
	handoffs := []team.Handoff{{From: "supervisor", To: "billing", Note: "I found<1-3>"}}
	if stored.Status != memory.Done || stored.Output != "Which order?" || !slices.Equal(stored.Handoffs, handoffs) || digestsIn(stored) == nil {
		t.Errorf("got %+v", stored)
	}
	page, err := memory.ListRuns(t.Context(), store, memory.RunQuery{Scope: "ann", Labels: map[string]string{"ticket": "7"}})
	if err != nil || !slices.Equal(page.IDs, []string{"chat"}) {
		t.Errorf("by its scope and label, found %q, %v", page.IDs, err)
	}
	later, err := memory.OutcomeOf(t.Context(), store, memory.LogID{Run: "later", Agent: "billing"})
	if err != nil {
		t.Fatal(err)
	}
	want := scope.Budget{Limit: scope.Amount{Tokens: 1e6}, Spent: scope.Amount{Tokens: stored.Spend.Total() + later.Totals.Spend.Total()}}
	if budget, err := scopeIn(t, store, "ann").Budget(t.Context()); err != nil || budget != want {
		t.Errorf("the budget is %+v, %v; want %+v", budget, err, want)
	}
}

func TestAStoredSessionGoesOnAndIsRecalled(t *testing.T) {
	for query, line := range ledgerLines {
		for handle, req := range map[string]team.Request{
			"[#": {RunID: "chat", Session: true, Task: "Order 17."},
			"[e": {Scope: "ann", Task: "Order 17."},
		} {
			desk, model := fixtureDesk(t, openSessionFixture(t), recallOf(query), llmtest.Say("Refunded."))
			result, err := desk.Do(t.Context(), req)
			if err != nil || result.Output != "Refunded." {
				t.Fatalf("%+v, %v", result, err)
			}
			requests := model.Requests()
			last := requests[len(requests)-1]
			requireContains(t, llmtest.Text(last), "plan", "gold", "Order 17.")
			if found := last.Messages[len(last.Messages)-1].Text; !strings.HasPrefix(found, handle) || !strings.Contains(found, line) {
				t.Errorf("a search for %q found:\n%s", query, found)
			}
			if req.Session { // billing still has the conversation, and nobody else is asked
				requireContains(t, llmtest.Text(requests[0]), "Your role: billing", "I want a refund.", "Which order?")
			}
		}
	}
}
