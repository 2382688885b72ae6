// Distributed runs an example team on Temporal. It needs no key. Start a server and
// any number of workers, and then a run:
//
//	temporal server start-dev
//	export DATABASE_URL=postgres://localhost/postgres
//	go run ./examples/distributed work
//	go run ./examples/distributed run
//
// Kill a worker during a run, and another takes its agents over.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory/postgres"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/temporal"
)

type settings struct {
	address, database string
	team, dir, task   string
}

func main() {
	var s settings
	flag.StringVar(&s.address, "temporal", client.DefaultHostPort, "the Temporal server's address")
	flag.StringVar(&s.database, "store", "", "the PostgreSQL URL (default $DATABASE_URL)")
	flag.StringVar(&s.team, "team", "code-review", "the example team")
	flag.StringVar(&s.dir, "dir", ".", "the folder that it works on, of which each worker needs a copy")
	flag.StringVar(&s.task, "task", "", "the task, if not the team's own")
	flag.Parse()
	s.database = cmp.Or(s.database, os.Getenv("DATABASE_URL"))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.do(ctx, flag.Args(), os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (s settings) do(ctx context.Context, args []string, out io.Writer) error {
	example, ok := teams.Find(s.team)
	switch {
	case len(args) != 1 || args[0] != "work" && args[0] != "run":
		return errors.New("usage: distributed [flags] work|run")
	case s.database == "":
		return errors.New("give a PostgreSQL URL, in DATABASE_URL or with -store")
	case !ok:
		return fmt.Errorf("there is no example team %q; teamrun list names them", s.team)
	}
	cfg, cleanup, err := example.Build(s.dir)
	if err != nil {
		return err
	}
	defer func() { _ = cleanup() }()
	store, err := postgres.Open(ctx, s.database)
	if err != nil {
		return err
	}
	defer store.Close()
	cfg.Model, cfg.Store = offline.New(offline.Config{}), store
	members, err := team.New(cfg)
	if err != nil {
		return err
	}

	c, err := client.DialContext(ctx, client.Options{HostPort: s.address, Logger: warnings()})
	if err != nil {
		return fmt.Errorf("%w; is \"temporal server start-dev\" running?", err)
	}
	defer c.Close()
	runner, err := temporal.New(temporal.Config{Team: members, Client: c, TaskQueue: example.Name})
	if err != nil {
		return err
	}
	if args[0] == "run" {
		return run(ctx, runner, cmp.Or(s.task, example.Task), out)
	}

	w := worker.New(c, example.Name, worker.Options{WorkerStopTimeout: 5 * time.Second})
	runner.Register(w)
	if err := w.Start(); err != nil {
		return err
	}
	log.Printf("working on the queue %s", example.Name)
	<-ctx.Done()
	w.Stop()
	return nil
}

func run(ctx context.Context, runner *temporal.Runner, task string, out io.Writer) error {
	id, err := runner.Start(ctx, team.Request{Task: task})
	if err != nil {
		return err
	}
	log.Printf("started %s; it goes on while there is a worker, even if you stop waiting", id)
	result, err := runner.Result(ctx, id)
	fmt.Fprintln(out, result.Output)
	return err
}

// warnings returns a logger without the SDK's line for every activity.
func warnings() sdklog.Logger {
	return sdklog.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
}
