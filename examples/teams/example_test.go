package teams_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/team"
)

func Example_codeReview() {
	example, _ := teams.Find("code-review")
	cfg, cleanup, err := example.Build("testdata/shop")
	if err != nil {
		log.Fatal(err)
	}
	cfg.Model = offline.New(offline.Config{})
	t, err := team.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	result, err := t.Run(context.Background(), example.Task)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, strings.Contains(result.Output, "orders.go:19: SQL is built from strings"), cleanup())
	// Output: done true <nil>
}
