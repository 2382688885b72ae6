package llm_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func ExampleClient() {
	model := llmtest.New(llmtest.Fail(llm.ErrUnavailable), llmtest.Say("Hello."))
	client := llm.NewClient(llm.ClientConfig{Concurrency: 8, Backoff: time.Millisecond})

	req := &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: "Say hello."}}}
	resp, err := client.Generate(context.Background(), model, req, llm.CallOptions{
		OnRetry: func(err error, _ time.Duration) { fmt.Println("retrying:", err) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Message.Text)
	// Output:
	// retrying: the model is unavailable
	// Hello.
}

func ExampleLookup() {
	info := llm.Lookup("openai/gpt-4o-2024-08-06")
	fmt.Printf("%d tokens, $%.2f\n", info.Window, info.Price.Cost(llm.Usage{Input: 100_000, Output: 5_000}))
	// Output: 128000 tokens, $0.30
}
