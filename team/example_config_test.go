package team_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func ExampleConfig_context() {
	model := llmtest.New()

	t, err := team.New(team.Config{
		Model:   model,
		Context: policy.Config{OutputReserve: 4000},
		Members: []team.Member{
			{Role: "reader"},
			{Role: "writer", Context: policy.Config{OutputReserve: 20_000}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	budgets, err := t.Budgets()
	if err != nil {
		log.Fatal(err)
	}
	for _, budget := range budgets {
		fmt.Println(budget.Role, budget.Usable)
	}
	// Output:
	// reader 124000
	// writer 108000
}

func ExampleConfig_limits() {
	ctx, model, members := context.Background(), llmtest.New(), []team.Member{{Role: "reader"}}

	t, err := team.New(team.Config{
		Model:   model,
		Members: members,
		Limits:  policy.Limits{Tokens: 500_000, Time: 10 * time.Minute},
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = t.Do(ctx, team.Request{Task: "Read the logs.", Limits: policy.Limits{Tokens: 100}})
	if limit, ok := errors.AsType[*policy.LimitError](err); ok {
		fmt.Println("stopped by the limit on", limit.Limit)
	}
	// Output: stopped by the limit on tokens
}

func ExampleConfig_monitoring() {
	model, members := llmtest.New(llmtest.Say("Nothing is wrong.")), []team.Member{{Role: "reader"}}

	t, err := team.New(team.Config{
		Model:   model,
		Members: members,
		Logger:  zerolog.New(os.Stderr),
		Context: policy.Config{MonitorPath: "context.log"},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := t.Run(context.Background(), "Read the logs."); err != nil {
		log.Fatal(err)
	}
}

func ExampleConfig_redaction() {
	model, members := llmtest.New(llmtest.Say("Ask ada@example.com about ACME-123456.")), []team.Member{{Role: "reader"}}

	t, err := team.New(team.Config{
		Model:   model,
		Members: members,
		Context: policy.Config{RedactPatterns: []string{`ACME-\d{6}`}, RedactEmails: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range t.Stream(context.Background(), "Who knows the licence key?") {
		if err != nil {
			log.Fatal(err)
		}
		if event.Kind == agent.Reply {
			fmt.Println(event.Text)
		}
	}
	// Output: Ask [redacted] about [redacted].
}
