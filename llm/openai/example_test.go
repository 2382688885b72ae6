package openai_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
)

func Example() {
	server := llmtest.NewServer(llmtest.New(llmtest.Say("Paris.")), llmtest.ServerConfig{Window: 32768, TellWindow: true})
	defer server.Close()

	model, err := openai.NewWith(openai.Config{Model: "scripted", BaseURL: server.URL + "/v1"})
	if err != nil {
		panic(err)
	}
	ctx := context.Background()
	if err := model.Discover(ctx); err != nil {
		panic(err)
	}
	question := &llm.Message{Role: llm.User, Text: "What is the capital of France?"}
	res, err := model.Generate(ctx, &llm.Request{Messages: []*llm.Message{question}}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Message.Text, model.Info().Window)
	// Output: Paris. 32768
}

func ExampleNew() {
	model, err := openai.New("gpt-5.6-terra") // OPENAI_API_KEY, OPENAI_BASE_URL
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Endpoint)
}

func ExampleNewWith_azure() {
	model, err := openai.NewWith(openai.Config{
		Model:      "gpt-5.6-terra",
		Deployment: "reviews",
		BaseURL:    "https://example.openai.azure.com",
		APIKey:     llm.NewSecret(os.Getenv("AZURE_OPENAI_API_KEY")),
		API:        openai.Responses,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Endpoint)
	// Output: https://example.openai.azure.com/openai/v1
}
