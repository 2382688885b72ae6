package temporal_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/scenario"
)

func TestIntegrationWorkersShareAScope(t *testing.T) {
	items := strings.Fields("a b c d e f g h")
	cfg := scenario.Scripted(team.Config{Members: []team.Member{{Role: "vet", Items: items}}}, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		prompt := llmtest.Text(call.Request)
		switch examines := !strings.Contains(prompt, "Task: Report"); {
		case examines && call.Step == 1:
			return llmtest.Call("remember", fmt.Sprintf(`{"key":%q,"value":"seen"}`, call.Log.Agent))
		case examines:
			return llmtest.Say("The quokka is ill.")
		case call.Step == 1:
			return llmtest.Call("recall", `{"query":"quokka"}`)
		}
		return llmtest.Say(fmt.Sprint(strings.Count(prompt, ": seen"), " facts, and ", scenario.ToolResults(call)))
	})
	s := newSite(t)
	s.working(t, cfg)
	s.working(t, cfg)
	caller := s.node(t, cfg)
	ann, err := scope.New(s.open(t), "ann")
	must(t, err)
	must(t, ann.SetLimit(t.Context(), scope.Amount{Tokens: 1_000_000}))

	first, err := caller.Do(t.Context(), team.Request{Scope: "ann", Task: "Examine."})
	must(t, err)
	second, err := caller.Do(t.Context(), team.Request{Scope: "ann", Task: "Report."})
	must(t, err)
	if output := second.Agent("vet/1").Output; !strings.HasPrefix(output, "8 facts") || !strings.Contains(output, "The quokka is ill.") {
		t.Errorf("the second run knows: %s", output)
	}
	budget, err := ann.Budget(t.Context())
	if spent := first.Spend.Total() + second.Spend.Total(); err != nil || budget.Spent.Tokens != spent || budget.Held.Tokens != 0 {
		t.Errorf("the runs spent %d, and the budget is %+v, %v", spent, budget, err)
	}
	must(t, ann.Delete(t.Context()))
}
