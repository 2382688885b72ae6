package team_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

var newFixture = flag.String("fixture", "", "store a run in this new file, for a new version of the format")

// fixtureTeam leaves every kind of entry in its store. Stored fixtures hold its
// roster, so its members must not change.
func fixtureTeam(t *testing.T, store memory.Store) *team.AgentTeam {
	t.Helper()
	deploy := tool("deploy", func(int) string { return "deployed" })
	deploy[0].NeedsApproval = true
	step := 0
	model := script{
		"reader": func(context.Context, *llm.Request) llmtest.Reply {
			switch step++; {
			case step == 1:
				return llmtest.Call("remember", `{"key":"host","value":"db-7"}`)
			case step == 2:
				return llmtest.Reply{Calls: []llm.ToolCall{{Name: "read", Arguments: `{"n":101}`}, {Name: "read", Arguments: `{"n":102}`}}}
			case step < 8:
				return llmtest.Call("read", fmt.Sprintf(`{"n":%d}`, step))
			}
			return llmtest.Say("reader result")
		},
		"lead":     play(send("deployer"), llmtest.Say("lead result")),
		"deployer": play(llmtest.Call("deploy", `{"n":1}`), llmtest.Say("deployer result")),
	}.model()
	model.Spec.Window = 4096
	return newTeam(t, team.Config{
		Model: model, Store: store, Context: policy.Config{Policy: policy.Shared}, Limits: policy.Limits{Concurrency: 1}, Supervisor: &team.Member{},
		Members: []team.Member{
			{Role: "reader", Instructions: "Read.", Tools: tool("read", func(n int) string { return fmt.Sprintf("page_%d 頁 %s", n, filler(800)) })},
			{Role: "lead", Needs: []string{"reader"}, Delegates: []string{"deployer"}},
			{Role: "deployer", OnCall: true, Tools: deploy},
		},
	})
}

func openStore(t testing.TB, path string) memory.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestStoredRunsKeepOpening(t *testing.T) {
	if *newFixture != "" {
		if _, err := fixtureTeam(t, openStore(t, *newFixture)).Do(t.Context(), team.Request{RunID: "fixture", Task: "Read, then deploy."}); !errors.Is(err, team.ErrPaused) {
			t.Fatal(err)
		}
		return
	}
	for version := 1; version <= memory.Version; version++ {
		data, err := os.ReadFile(fmt.Sprintf("testdata/run-v%d.db", version))
		path := filepath.Join(t.TempDir(), "runs.db")
		if err = errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		store := openStore(t, path)
		stored, err := team.Load(t.Context(), store, "fixture")
		if err != nil {
			t.Fatal(err)
		}
		requireStatuses(t, stored, memory.Paused, "reader:done lead:paused lead/deployer@1.1:paused supervisor:pending")

		// The whole log, from its first entry, gives the view that its last compaction does.
		id := memory.LogID{Run: "fixture", Agent: "reader"}
		var view memory.View
		for entry, err := range memory.Entries(t.Context(), store, id, 0) {
			if err = errors.Join(err, view.Apply(&entry)); err != nil {
				t.Fatal(err)
			}
		}
		log, err := memory.Open(t.Context(), store, id)
		if err != nil || log.Totals != view.Totals || view.Totals.Compactions == 0 || llmtest.Text(log.Prompt()) != llmtest.Text(view.Prompt()) {
			t.Fatalf("%v; %+v", err, view.Totals)
		}
		requireContains(t, llmtest.Text(view.Prompt()), "Read, then deploy.", "host: db-7", "page_101", "page_7 頁", "reader result")

		built := fixtureTeam(t, store)
		if err := built.Decide(t.Context(), stored.Approvals[0], agent.Decision{Approve: true}); err != nil {
			t.Fatal(err)
		}
		if result, err := built.Resume(t.Context(), "fixture"); err != nil || result.Output != "supervisor result" || result.Agent("reader").Totals != view.Totals {
			t.Fatalf("%+v, %v", result, err)
		}
	}
}
