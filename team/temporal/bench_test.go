package temporal_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// BenchmarkSteps runs one team on worker processes. Its model and tool answer at
// once, so all that is measured is the runtime, the store and Temporal.
func BenchmarkSteps(b *testing.B) {
	for _, variant := range []struct {
		name, policy string
		tokens       int
	}{{name: "default"}, {name: "unlimited", tokens: policy.Unlimited}, {name: "shared", policy: policy.Shared}} {
		for workers := 1; workers <= 3; workers++ {
			b.Run(fmt.Sprintf("%s/workers=%d", variant.name, workers), func(b *testing.B) {
				const concurrency = 24
				c := crew{
					Site: newSite(b), Members: 48, Steps: 20, Policy: variant.policy,
					Limits: policy.Limits{Tokens: variant.tokens, Concurrency: concurrency}, Slots: concurrency / workers,
				}
				for i := range workers {
					c.launch(b, i+1)
				}
				caller := c.Site.node(b, c.config())
				run := func() string {
					result, err := caller.Run(b.Context(), "Go.")
					must(b, err)
					return result.RunID
				}
				id := run() // loads each worker's tokenizer
				for b.Loop() {
					id = run()
				}
				steps := float64(c.Members * c.Steps)
				b.ReportMetric(steps*float64(b.N)/b.Elapsed().Seconds(), "steps/s")
				b.ReportMetric(float64(len(ledger(b, caller.store, id, "#account")))/steps, "postings/step")
			})
		}
	}
}

// ledger returns the records of the run's log whose name holds a word.
func ledger(t testing.TB, store memory.Store, runID, word string) []json.RawMessage {
	logs, err := store.Logs(t.Context(), runID)
	must(t, err)
	for _, name := range logs {
		if strings.Contains(name, word) {
			records, err := journal.All[json.RawMessage](t.Context(), store, memory.LogID{Run: runID, Agent: name})
			must(t, err)
			return records
		}
	}
	return nil
}
