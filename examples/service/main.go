// Service embeds a team in an HTTP server. Each request is a run, whose events go
// to its client as server-sent events:
//
//	go run ./examples/service -dir .
//	curl -N localhost:8080/runs -d 'Look at the error handling'
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "where to listen; there is no authentication")
	dir := flag.String("dir", ".", "the folder to review")
	model := flag.String("model", offline.Name, "an OpenAI model, or offline")
	flag.Parse()
	if err := serve(*addr, *dir, *model); err != nil {
		log.Fatal(err)
	}
}

func serve(addr, dir, model string) (err error) {
	example, _ := teams.Find("code-review")
	cfg, cleanup, err := example.Build(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cleanup()) }()
	cfg.Limits = policy.Limits{Tokens: 2_000_000, Time: 10 * time.Minute}
	if cfg.Model = offline.New(offline.Config{}); model != offline.Name {
		if cfg.Model, err = openai.New(model); err != nil {
			return err
		}
	}
	reviewers, err := team.New(cfg)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server := &http.Server{
		Addr: addr, Handler: routes(reviewers), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx }, // so that Ctrl-C stops the runs
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	log.Printf("POST a task to http://%s/runs", addr)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
