package team_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func ExampleAgentTeam_Session() {
	ctx, store := context.Background(), memory.NewInMemory()
	model := llmtest.New(llmtest.Call("handoff", `{"role":"billing","note":"A double charge."}`), llmtest.Say("Which order?"), llmtest.Say("Refunded."))

	desk, err := team.New(team.Config{Model: model, Store: store, Members: []team.Member{
		{Role: "triage", Instructions: "Find out what the customer needs.", Handoffs: []string{"billing"}},
		{Role: "billing", Instructions: "Settle charges and refunds.", Handoffs: []string{"triage"}, OnCall: true},
	}})
	if err != nil {
		log.Fatal(err)
	}
	chat, err := desk.Session("customer-4471")
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range []string{"I was charged twice.", "A-17."} {
		result, err := chat.Run(ctx, message)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Turn, result.Holder, result.Output)
	}
	// Output:
	// 1 billing Which order?
	// 2 billing Refunded.
}
