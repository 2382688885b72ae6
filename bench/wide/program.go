package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
	"github.com/agentteam/agentteam/team/teamfile"
)

const goRole = "go"

// throughGo is the side in Go: it does a job as a user's program would.
func throughGo(ctx context.Context, args []string) error {
	var j job
	if err := json.Unmarshal([]byte(args[0]), &j); err != nil {
		return err
	}
	if j.Profile == "" {
		return j.withModel(ctx)
	}
	profiler := work.Meter{Profile: j.Profile}
	profiler.Start()
	failure := j.withModel(ctx)
	_, err := profiler.Stop()
	return errors.Join(failure, err)
}

func (j job) withModel(ctx context.Context) error {
	if j.Playback {
		player, err := llmtest.Play(recordingFile, llmtest.PlayConfig{})
		if err != nil {
			return err
		}
		return errors.Join(j.withTeam(ctx, player.Model("")), player.Close())
	}
	model, err := openai.NewWith(openai.Config{Model: work.ModelName, BaseURL: j.Model, API: openai.Chat})
	if err != nil {
		return err
	}
	if j.Record {
		recorder := llmtest.Record(recordingFile)
		return errors.Join(j.withTeam(ctx, recorder.Model(model)), recorder.Close())
	}
	return j.withTeam(ctx, model)
}

func (j job) withTeam(ctx context.Context, model llm.Model) error {
	text, err := os.ReadFile(teamFile)
	if err != nil {
		return err
	}
	file, err := teamfile.Parse(teamFile, text)
	if err != nil {
		return err
	}
	cfg, _, err := file.Build(ctx, teamfile.Options{ // with no MCP server, there is nothing to clean up
		Dir: j.Dir, Trusted: true, Model: func(teamfile.ModelSpec) (llm.Model, error) { return model, nil },
	})
	if err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, storeFile)
	if err != nil {
		return err
	}
	defer store.Close()
	cfg.Store = store
	t, err := team.New(cfg)
	if err != nil {
		return err
	}
	if j.Serve {
		return serveTeam(ctx, t)
	}
	return j.answerEach(ctx, t)
}

func (j job) answerEach(ctx context.Context, t *team.AgentTeam) error {
	tasks := bufio.NewScanner(os.Stdin)
	for tasks.Scan() {
		result, err := t.Do(ctx, team.Request{Task: tasks.Text(), RunID: j.Session, Session: j.Session != "", Scope: j.Scope})
		if err != nil {
			return err
		}
		fmt.Println(result.Output)
	}
	return tasks.Err()
}

func serveTeam(ctx context.Context, t *team.AgentTeam) error {
	manager, err := runs.New(runs.Config{Team: t, Name: serverName})
	if err != nil {
		return err
	}
	defer manager.Close()
	server, err := serve.New(manager, serve.Config{Auth: serve.Bearer(token, serve.Caller{})})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", anyPort)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Serving at http://%s\n", listener.Addr())
	return server.Serve(ctx, listener)
}
