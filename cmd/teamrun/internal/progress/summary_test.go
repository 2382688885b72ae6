package progress_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func TestTheClosingTableSaysWhyAgentsCompacted(t *testing.T) {
	run := &team.Result{}
	for path, totals := range map[string]memory.Totals{
		"reader": {Compactions: 3, Reasons: memory.Reasons{Saving: 2, Threshold: 1}, Refetches: 1},
		"editor": {Compactions: 1, Reasons: memory.Reasons{Saving: 1}, Refetches: 4},
		"older":  {Compactions: 2},
	} {
		run.Agents = append(run.Agents, team.AgentResult{Path: path, Outcome: memory.Outcome{Totals: totals}})
	}
	var out screen
	progress.New(progress.Config{Out: &out}).Summary(run)
	wantAll(t, out.take(), "1 compaction: the prompt neared the window", "3 compactions: there was room, but a shorter prompt costs less",
		"2 compactions: stored before", "5 results fetched again", "editor fetched the most")
}

func TestEachSourceIsListedOnce(t *testing.T) {
	cited := memory.Outcome{Citations: []llm.Citation{{URL: "https://example.com", Title: "An\nexample"}}}
	var out screen
	progress.New(progress.Config{Out: &out}).Summary(&team.Result{Agents: []team.AgentResult{{Path: "a", Outcome: cited}, {Path: "b", Outcome: cited}}})
	if got := out.take(); !strings.Contains(got, "Sources:\n  An example https://example.com\n\n") {
		t.Errorf("got %q", got)
	}
}

func TestNoCostIsRoundedToNothing(t *testing.T) {
	for cost, want := range map[float64]string{0: "$0.00", 0.0000042: "$0.0000042", 0.00031: "$0.00031", 0.0125: "$0.0125", 12.5: "$12.50"} {
		if got := progress.Cost(memory.Spend{Cost: cost}); got != want {
			t.Errorf("%g is shown as %s, want %s", cost, got, want)
		}
	}
}
