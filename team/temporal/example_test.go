package temporal_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/temporal"
)

// This needs "temporal server start-dev" and a PostgreSQL URL in DATABASE_URL.
func Example() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer store.Close()
	reviewers, err := team.New(team.Config{
		Model: offline.New(offline.Config{}), Store: store,
		Members: []team.Member{{Role: "security"}, {Role: "style"}},
	})
	check(err)
	c, err := client.Dial(client.Options{})
	check(err)
	defer c.Close()

	runner, err := temporal.New(temporal.Config{Team: reviewers, Client: c, TaskQueue: "reviews"})
	check(err)

	// On each worker:
	w := worker.New(c, "reviews", worker.Options{})
	runner.Register(w)
	check(w.Start())
	defer w.Stop()

	// In any process:
	result, err := runner.Run(ctx, "Review the checkout service")
	for errors.Is(err, team.ErrPaused) && len(result.Approvals) > 0 {
		check(runner.Decide(ctx, result.Approvals[0], agent.Decision{Reason: "Reviews change nothing."}))
		result, err = runner.Resume(ctx, result.RunID)
	}
	fmt.Println(result.Output, err)
}
