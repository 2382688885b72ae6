// Service puts a team behind HTTP, MCP and A2A:
//
//	TOKEN=secret go run ./examples/service
//	curl localhost:8080/runs -H 'Authorization: Bearer secret' -d '{"task": "Look at the error handling"}'
//	curl -N localhost:8080/runs/RUN/events -H 'Authorization: Bearer secret'
package main

import (
	"context"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

func main() {
	if os.Getenv("TOKEN") == "" {
		log.Fatal("set TOKEN to the bearer token that clients must send")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	store := must(sqlite.Open(ctx, "runs.db"))
	defer store.Close()

	reviewers := must(team.New(config(store)))
	manager := must(runs.New(runs.Config{Team: reviewers, Name: "code-review"}))
	handler := must(serve.New(manager, serve.Config{Auth: serve.Bearer(os.Getenv("TOKEN"), serve.Caller{})}))
	if err := handler.Serve(ctx, must(new(net.ListenConfig).Listen(ctx, "tcp", "localhost:8080"))); err != nil {
		log.Print(err)
	}
}

func config(store *sqlite.Store) team.Config {
	example, _ := teams.Find("code-review")
	cfg, _, err := example.Build(".") // it has nothing to clean up
	cfg.Model, cfg.Store = offline.New(offline.Config{}), store
	return must(cfg, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
