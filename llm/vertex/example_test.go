package vertex_test

import (
	"context"
	"fmt"
	"log"

	"golang.org/x/oauth2/google"

	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/vertex"
)

func ExampleNew() {
	ctx := context.Background()
	credentials, err := google.FindDefaultCredentials(ctx, vertex.Scope)
	if err != nil {
		log.Fatal(err)
	}
	model, err := vertex.New(ctx, vertex.Account{Credentials: credentials, Project: "my-project"}, anthropic.Config{Model: "claude-sonnet-5-5"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().Window)
}
