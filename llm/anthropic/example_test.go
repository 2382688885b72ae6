package anthropic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func Example() {
	server := llmtest.NewServer(llmtest.New(llmtest.Say("Paris.")), llmtest.ServerConfig{})
	defer server.Close()

	model, err := anthropic.NewWith(anthropic.Config{Model: "claude-sonnet-5-6", BaseURL: server.URL})
	if err != nil {
		panic(err)
	}
	question := &llm.Message{Role: llm.User, Text: "What is the capital of France?"}
	res, err := model.Generate(context.Background(), &llm.Request{Messages: []*llm.Message{question}}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Message.Text)
	// Output: Paris.
}

func ExampleNew() {
	model, err := anthropic.New("claude-sonnet-5-6") // ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Endpoint)
}
