package team_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func Example() {
	model := llmtest.New(llmtest.Say("T-12: cards were declined."), llmtest.Say("The gateway timed out."), llmtest.Say("Gateway timeouts declined cards (T-12)."))

	t, err := team.New(team.Config{
		Model:       model,
		Objective:   "Explain last week's checkout failures",
		Constraints: []string{"Cite ticket ids"},
		Members: []team.Member{
			{Role: "support", Instructions: "Find what customers reported."},
			{Role: "sre", Instructions: "Find the matching errors.", Needs: []string{"support"}},
		},
		Supervisor: &team.Member{Instructions: "Write a short incident report."},
		Limits:     policy.Limits{Tokens: 2_000_000},
	})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range t.Stream(context.Background(), "Focus on Tuesday") {
		switch {
		case err != nil:
			log.Fatal(err) // event.Run holds the work so far
		case event.Kind == agent.Finished:
			fmt.Println(event.Agent, event.Result.Status)
		case event.Kind == team.RunFinished:
			fmt.Println(event.Run.Output)
		}
	}
	// Output:
	// support done
	// sre done
	// supervisor done
	// Gateway timeouts declined cards (T-12).
}

func Example_typedResult() {
	model := llmtest.New(llmtest.Say(`{"cause":"gateway timeout","tickets":["T-12"]}`))

	type Report struct {
		Cause   string   `json:"cause"`
		Tickets []string `json:"tickets"`
	}
	t, err := team.New(team.Config{Model: model, Members: []team.Member{{Role: "sre"}}, Output: agent.OutputOf[Report]()})
	if err != nil {
		log.Fatal(err)
	}
	result, err := t.Run(context.Background(), "Explain the outage")
	if err != nil {
		log.Fatal(err)
	}
	report, err := agent.Decode[Report](result.Output)
	fmt.Println(report.Cause, err)
	// Output: gateway timeout <nil>
}

func ExampleAgentTeam_Decide() {
	ctx, store := context.Background(), memory.NewInMemory()
	model := llmtest.New(llmtest.Call("refund", `{"order":"A-17"}`), llmtest.Say("Refunded."))
	type order struct {
		Order string `json:"order"`
	}
	refund := tools.New("refund", "Refund an order.", func(context.Context, order) (string, error) { return "ok", nil })

	refund.NeedsApproval = true
	t, err := team.New(team.Config{Model: model, Store: store, Members: []team.Member{{Role: "clerk", Tools: []tools.Tool{refund}}}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := t.Run(ctx, "Refund A-17")
	if errors.Is(err, team.ErrPaused) {
		for _, approval := range result.Approvals {
			fmt.Println(approval.Tool, approval.Arguments)
			if err := t.Decide(ctx, approval, agent.Decision{Approve: true}); err != nil {
				log.Fatal(err)
			}
		}
		result, err = t.Resume(ctx, result.RunID)
	}
	fmt.Println(result.Output, err)
	// Output:
	// refund {"order":"A-17"}
	// Refunded. <nil>
}
