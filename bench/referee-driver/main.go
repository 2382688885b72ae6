// Referee-driver plays one of the referee's sessions on agentteam, through the
// public API and with default settings, but for the window and the lifted limits.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/bench/internal/work"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

type action struct {
	Step  int    `json:"step"`
	Tool  string `json:"tool"`
	Input string `json:"input"`
}

func main() {
	strategy := flag.String("strategy", "", "the context strategy (default smart)")
	var meter work.Meter
	flag.StringVar(&meter.Profile, "profile", "", "write profiles to files whose names start with this")
	flag.Parse()

	if meter.Profile != "" {
		meter.Start()
	}
	err := play(context.Background(), *strategy)
	if err == nil && meter.Profile != "" {
		_, err = meter.Stop()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context, strategy string) error {
	body, err := get(ctx, "/task")
	if err != nil {
		return err
	}
	var job struct {
		Model, System, Task string
		Window              int
	}
	if err := json.Unmarshal([]byte(body), &job); err != nil {
		return err
	}

	model, err := openai.NewWith(openai.Config{Model: job.Model, Window: job.Window})
	if err != nil {
		return err
	}
	act := tools.New("act", "Take one action.", func(ctx context.Context, a action) (string, error) {
		return get(ctx, fmt.Sprint("/result/", a.Step))
	})
	player, err := agent.New(agent.Config{
		Model: model, Instructions: job.System, Tools: []tools.Tool{act},
		Context: policy.Config{Strategy: strategy}, Limits: policy.NoLimits(),
	})
	if err != nil {
		return err
	}
	_, err = player.Run(ctx, job.Task)
	return err
}

func get(ctx context.Context, path string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, os.Getenv("REFEREE_URL")+path, http.NoBody)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
