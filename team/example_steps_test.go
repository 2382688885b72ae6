package team_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func ExampleFuncOf() {
	model := llmtest.New(llmtest.Say(`{"kind": "billing", "order": "A-17"}`), llmtest.Say("It was paid twice."))
	type Ticket struct {
		Kind  string `json:"kind"`
		Order string `json:"order"`
	}
	lookUp := team.FuncOf(func(ctx context.Context, step team.Step) (string, error) {
		ticket, err := team.ResultOf[Ticket](step, "triage")
		return "Two payments for " + ticket.Order + " by " + tools.Labels(ctx)["customer"], err
	})
	t, err := team.New(team.Config{Model: model, Members: []team.Member{
		{Role: "triage", Output: agent.OutputOf[Ticket]()},
		{Role: "payments", Needs: []string{"triage"}, Func: lookUp, When: team.If("triage", func(t Ticket) bool { return t.Kind == "billing" })},
		{Role: "tech", Needs: []string{"triage"}, When: team.If("triage", func(t Ticket) bool { return t.Kind == "tech" })},
		{Role: "reply", Needs: []string{"payments", "tech"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	result, err := t.Do(ctx, team.Request{
		Task:   "Why was I charged twice?",
		Facts:  []memory.Fact{{Key: "plan", Value: "pro"}},
		Labels: map[string]string{"customer": "c-4471"},
		Limits: policy.Limits{Tokens: 200_000},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Agent("payments").Output, "|", result.Agent("tech").Status, "|", result.Output)
	// Output: Two payments for A-17 by c-4471 | omitted | It was paid twice.
}
