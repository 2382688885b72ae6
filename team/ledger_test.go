package team_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestUnderIsolatedAPeerIsAnExcerptUnlessItIsNeeded(t *testing.T) {
	long := strings.Repeat("é", 199) + "✓HIDDEN " + filler(100)
	model := script{
		"author": play(llmtest.Call("remember", `{"key":"k","value":"PRIVATE"}`), llmtest.Call("dig", "{}"), llmtest.Say(long)),
		"peer":   play(llmtest.Call("recall", `{"agent":"author","query":"TRANSCRIPT"}`), llmtest.Say("peer result")),
	}.model()
	run(t, team.Config{Model: model, Limits: policy.Limits{Concurrency: 1}, Members: []team.Member{
		{Role: "author", Instructions: "ORDERS", Tools: tool("dig", func(int) string { return "UNEARTHED" })},
		{Role: "peer"}, {Role: "dependant", Needs: []string{"author"}},
	}})
	for _, text := range seenBy(model, "peer") {
		requireContains(t, text, "- author: "+strings.Repeat("é", 199)+"✓ [… 456 more characters]")
		requireLacks(t, text, "HIDDEN", "PRIVATE", "UNEARTHED", "ORDERS")
	}
	requireContains(t, lastSeenBy(model, "peer"), "only your own log")
	requireContains(t, lastSeenBy(model, "dependant"), long)
	requireLacks(t, lastSeenBy(model, "dependant"), "PRIVATE", "UNEARTHED", "ORDERS", "- author:")
}

func TestALateResultArrivesAsANoteAtTheNextStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked := make(chan struct{})
		model := script{
			"quick": func(context.Context, *llm.Request) llmtest.Reply {
				<-asked
				return llmtest.Say("quick result")
			},
			"slow": play(llmtest.Call("wait", "{}"), llmtest.Say("slow result")),
		}.model()
		run(t, team.Config{Model: model, Members: []team.Member{{Role: "quick"}, {Role: "slow", Tools: tool("wait", func(int) string {
			close(asked)
			synctest.Wait()
			return "waited"
		})}}})
		seen := seenBy(model, "slow")
		if requireLacks(t, seen[0], "quick result"); !strings.HasPrefix(seen[1], seen[0]) {
			t.Error("the note changed the prefix")
		}
		requireContains(t, seen[1], "- quick: quick result")
	})
}

func TestUnderSharedFactsAreCommonAndRecallReachesPeers(t *testing.T) {
	model := script{
		"author": play(llmtest.Call("remember", `{"key":"host","value":"db-7"}`), llmtest.Call("dig", "{}"), llmtest.Say("author result")),
		"peer":   play(llmtest.Call("recall", `{"agent":"author","query":"unearthed"}`), llmtest.Say("peer result")),
	}.model()
	run(t, team.Config{Model: model, Context: policy.Config{Policy: policy.Shared}, Limits: policy.Limits{Concurrency: 1}, Members: []team.Member{
		{Role: "author", Tools: tool("dig", func(int) string { return "UNEARTHED at noon" })}, {Role: "peer"},
	}})
	requireContains(t, seenBy(model, "peer")[0], "host: db-7")
	requireContains(t, lastSeenBy(model, "peer"), "UNEARTHED at noon")
}

func TestTheSharedBudgetIsNeverPassed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "context.jsonl")
	// Twelve members with these instructions do not all fit even at their smallest.
	for _, size := range []int{4, 12} {
		synctest.Test(t, func(t *testing.T) {
			const budget = 12000
			var mu sync.Mutex
			inFlight, peak, steps := 0, 0, map[string]int{}
			model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
				size := tokens.For("").Request(req)
				mu.Lock()
				inFlight += size
				peak = max(peak, inFlight)
				mu.Unlock()
				<-time.After(time.Second)
				mu.Lock()
				defer mu.Unlock()
				if inFlight -= size; !req.TextOnly {
					steps[roleOf(req)]++
				}
				if req.TextOnly || steps[roleOf(req)] > 20 {
					return llmtest.Say("- Read some pages.")
				}
				return llmtest.Call("read", fmt.Sprintf(`{"n":%d}`, steps[roleOf(req)]))
			})
			result := run(t, team.Config{
				Model: model, Limits: policy.Limits{Concurrency: size},
				Context: policy.Config{Policy: policy.Shared, SharedTokens: budget, MonitorPath: path, MonitorFormat: policy.JSON},
				Members: numbered(size, team.Member{Instructions: filler(1000), Tools: tool("read", func(n int) string { return fmt.Sprint(n, filler(300)) })}),
			})
			if peak > budget || peak < budget/2 || result.Agents[0].Totals.Compactions == 0 {
				t.Errorf("%d members held %d tokens at most; the first has %+v", size, peak, result.Agents[0].Totals)
			}
		})
	}

	data, err := os.ReadFile(path)
	var snapshot policy.Snapshot
	if err == nil {
		err = json.Unmarshal([]byte(strings.Split(string(data), "\n")[20]), &snapshot)
	}
	if err != nil || snapshot.Shared.Budget != 12000 || len(snapshot.Shared.Members) != 4 {
		t.Fatalf("%v, %+v", err, snapshot.Shared)
	}
	requireContains(t, snapshot.String(), "shared ledger", "  m3 ")
}
