package llmtest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/team"
)

func newReviewers(model llm.Model) *team.AgentTeam {
	reviewers, err := team.New(team.Config{
		Model:      model,
		Members:    []team.Member{{Role: "security"}, {Role: "style"}},
		Supervisor: &team.Member{},
	})
	if err != nil {
		log.Fatal(err)
	}
	return reviewers
}

func ExamplePlay() {
	ctx, task := context.Background(), "Review the change."
	model := llmtest.New(llmtest.Say("No findings."), llmtest.Say("No findings."), llmtest.Say("Ship it."))
	dir, err := os.MkdirTemp("", "recording")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "review.yaml")

	recorder := llmtest.Record(path)
	if _, err := newReviewers(recorder.Model(model)).Run(ctx, task); err != nil {
		log.Fatal(err)
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	player, err := llmtest.Play(path, llmtest.PlayConfig{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := newReviewers(player.Model("")).Run(ctx, task)
	if err := errors.Join(player.Close(), err); err != nil {
		log.Fatal(err)
	}

	fmt.Println(result.Output)
	_ = os.RemoveAll(dir)
	// Output: Ship it.
}
