package scope_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team"
)

func Example() {
	ctx, store := context.Background(), memory.NewInMemory()
	model := llmtest.New(llmtest.Call("remember", `{"key":"language","value":"Norwegian"}`), llmtest.Say("Det skal jeg gjøre."))
	support, err := team.New(team.Config{Model: model, Store: store, Members: []team.Member{{Role: "desk"}}})
	if err != nil {
		log.Fatal(err)
	}

	acme, err := scope.New(store, "acme")
	if err != nil {
		log.Fatal(err)
	}
	if err := acme.SetLimit(ctx, scope.Amount{Tokens: 5_000_000}); err != nil {
		log.Fatal(err)
	}
	if _, err := support.Do(ctx, team.Request{Scope: "acme", Task: "Always answer us in Norwegian."}); err != nil {
		log.Fatal(err)
	}

	facts, err := acme.Facts(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range facts {
		fmt.Println(f.Role, f.Key, f.Value)
	}

	query := memory.RunQuery{Scope: "acme", Limit: 20}
	for {
		page, err := team.List(ctx, store, query)
		if err != nil {
			log.Fatal(err)
		}
		for _, run := range page.Runs {
			fmt.Println(run.Status, run.Task)
		}
		if page.Next == "" {
			break
		}
		query.After = page.Next
	}
	// Output:
	// desk language Norwegian
	// done Always answer us in Norwegian.
}
