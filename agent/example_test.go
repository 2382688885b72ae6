package agent_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

func Example() {
	type query struct {
		Order string `json:"order" jsonschema:"the order's id"`
	}
	track := tools.New("track", "Find a parcel.", func(_ context.Context, q query) (string, error) {
		return q.Order + " is in Lyon", nil
	})
	model := llmtest.New(llmtest.Call("track", `{"order":"A-17"}`), llmtest.Say("It is in Lyon."))

	support, err := agent.New(agent.Config{
		Model:        model,
		Instructions: "You answer questions about orders.",
		Rules:        []string{"Never promise a delivery date."},
		Facts:        []memory.Fact{{Key: "customer", Value: "C-4471"}},
		Tools:        []tools.Tool{track},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := support.Run(context.Background(), "Where is A-17?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Output)
	// Output: It is in Lyon.
}

func ExampleSession() {
	ctx := context.Background()
	support, err := agent.New(agent.Config{
		Model: llmtest.New(llmtest.Say("It is in Lyon."), llmtest.Say("Yes, by the driver.")),
		Store: memory.NewInMemory(),
	})
	if err != nil {
		log.Fatal(err)
	}

	chat, err := support.Session("customer-4471")
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range []string{"Where is A-17?", "Will I be called?"} {
		result, err := chat.Run(ctx, message)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Output)
	}
	// Output:
	// It is in Lyon.
	// Yes, by the driver.
}

func ExampleHooks() {
	guard := agent.Hooks{
		Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
			if strings.Contains(string(call.Arguments), "payroll") {
				return tools.Result{}, errors.New("payroll is off limits")
			}
			return next(ctx, call)
		},
		Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
			resp, err := next(ctx, call)
			if err == nil && strings.Contains(resp.Message.Text, "salary") {
				resp.Message = &llm.Message{Role: llm.Assistant, Text: "I cannot discuss pay."}
			}
			return resp, err
		},
	}
	clerk, err := agent.New(agent.Config{Name: "clerk", Model: llmtest.New(llmtest.Say("Her salary is 90,000.")), Hooks: []agent.Hooks{guard}})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range clerk.Stream(context.Background(), "What does Ada earn?") {
		if err != nil {
			log.Fatal(err)
		}
		if event.Kind == agent.Text {
			fmt.Print(event.Text)
		}
	}
	// Output: I cannot discuss pay.
}
