package agent_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

func ExampleConfig_strategy() {
	model := llmtest.New(llmtest.Say("Hello."))

	a, err := agent.New(agent.Config{
		Model:   model,
		Context: policy.Config{Strategy: policy.Summarize},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := a.Run(context.Background(), "Say hello.")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Output, result.Totals.Compactions, "compactions")
	// Output: Hello. 0 compactions
}

func ExampleConfig_settings() {
	model := llmtest.New(llmtest.Say("Paris."))

	a, err := agent.New(agent.Config{
		Model:    model,
		Settings: llm.Settings{Temperature: new(0.0), ReasoningEffort: "none"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := a.Run(context.Background(), "What is the capital of France?"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(*model.Requests()[0].Settings.Temperature)
	// Output: 0
}

func ExampleConfig_facts() {
	model := llmtest.New(llmtest.Call("remember", `{"key":"language","value":"French"}`), llmtest.Say("Entendu."))
	ctx := context.Background()

	support, err := agent.New(agent.Config{
		Model: model,
		Facts: []memory.Fact{{Key: "customer", Value: "C-4471"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	chat, err := support.Session("customer-4471")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := chat.Run(ctx, "Please write to me in French."); err != nil {
		log.Fatal(err)
	}
	snapshot, err := chat.Snapshot(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, fact := range snapshot.Facts {
		fmt.Println(fact.Key, "is", fact.Value)
	}
	// Output:
	// customer is C-4471
	// language is French
}

func Example_noAnswer() {
	refusal := llmtest.Reply{Text: "I cannot help with that.", Stop: llm.StopRefusal}
	a, err := agent.New(agent.Config{Model: llmtest.New(refusal)})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	result, err := a.Run(ctx, "Summarise the report.")
	if errors.Is(err, agent.ErrNoAnswer) {
		fmt.Println(result.Status, "because", err)
	}
	// Output: failed because the model gave no usable answer: it is a refusal, or a filter stopped it (I cannot help with that.)
}
