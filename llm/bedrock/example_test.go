package bedrock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/bedrock"
)

func ExampleNew() {
	ctx := context.Background()
	account, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	model, err := bedrock.New(account, anthropic.Config{Model: "global.anthropic.claude-sonnet-5-5"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Window)
}
