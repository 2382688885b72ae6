package openai_test

import (
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm/openai"
)

func ExampleNewWith_localServer() {
	model, err := openai.NewWith(openai.Config{Model: "qwen3", BaseURL: "http://localhost:11434/v1"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Endpoint)
	// Output: http://localhost:11434/v1
}
