package runs_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

func TestASummaryHasAMembersSources(t *testing.T) {
	model := llmtest.New(llmtest.Reply{Text: "It is so.", Citations: []llm.Citation{{URL: "https://example.com"}}})
	scouts := must(team.New(team.Config{Model: model, Members: []team.Member{{Role: "scout"}}}))
	got := string(must(json.Marshal(runs.Summarise(must(scouts.Run(t.Context(), "Is it so?"))))))
	if !strings.Contains(got, `"citations":[{"url":"https://example.com"}]`) {
		t.Errorf("got %s", got)
	}
}
