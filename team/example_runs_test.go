package team_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func ExampleAgentTeam_Do() {
	ctx := context.Background()
	t, err := team.New(team.Config{Model: llmtest.New(llmtest.Say("The payment was retried.")), Members: []team.Member{{Role: "billing"}}})
	if err != nil {
		log.Fatal(err)
	}

	result, err := t.Do(ctx, team.Request{
		Task:   "Why was I charged twice?",
		Facts:  []memory.Fact{{Key: "plan", Value: "pro"}},
		Limits: policy.Limits{Tokens: 200_000},
	})
	if err != nil {
		log.Printf("the run is %s: %v", result.Status, err) // result holds the work so far
	}
	fmt.Println(result.Output)
	// Output: The payment was retried.
}

func ExampleAgentTeam_Stream() {
	ctx := context.Background()
	model := llmtest.New(llmtest.Call("remember", `{"key":"cause","value":"timeouts"}`), llmtest.Say("The gateway timed out."))
	t, err := team.New(team.Config{Model: model, Members: []team.Member{{Role: "sre"}}})
	if err != nil {
		log.Fatal(err)
	}

	for event, err := range t.Stream(ctx, "Explain the outage") {
		switch event.Kind {
		case agent.ToolStarted:
			fmt.Println(event.Agent, "calls", event.Tool)
		case agent.Finished:
			fmt.Println(event.Agent, "is", event.Result.Status)
		case team.RunFinished:
			fmt.Println(event.Run.Output, err)
		default:
		}
	}
	// Output:
	// sre calls remember
	// sre is done
	// The gateway timed out. <nil>
}

func ExampleAgentTeam_Resume() {
	dir, err := os.MkdirTemp("", "runs")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	model := llmtest.New(llmtest.Say("The books balance."))

	audit := func(ctx context.Context, path string) (*team.Result, error) {
		store, err := sqlite.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer store.Close()
		t, err := team.New(team.Config{Model: model, Store: store, Members: []team.Member{{Role: "auditor"}}})
		if err != nil {
			return nil, err
		}
		result, err := t.Resume(ctx, "audit-march")
		if errors.Is(err, team.ErrUnknownRun) { // this is the first attempt
			return t.Do(ctx, team.Request{RunID: "audit-march", Task: "Audit the books for March"})
		}
		return result, err
	}
	for range 2 { // The model has one reply, so the second call must find it in the store.
		result, err := audit(context.Background(), filepath.Join(dir, "runs.db"))
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(result.Output)
	}
	// Output:
	// The books balance.
	// The books balance.
}

func Example_itemsAndReview() {
	model := llmtest.New(
		llmtest.Say(`{"items": ["Go 1.26"]}`), llmtest.Say("It has a new collector."),
		llmtest.Say("Upgrade for the collector."), llmtest.Say(`{"approved": true, "feedback": ""}`),
	)

	members := []team.Member{
		{Role: "planner", Instructions: "List the topics to research."},
		{Role: "reader", Instructions: "Research your topic.", ItemsFrom: "planner"},
		{Role: "writer", Needs: []string{"reader"}, Review: &team.Review{Instructions: "Check every claim."}},
	}
	t, err := team.New(team.Config{Model: model, Members: members})
	if err != nil {
		log.Fatal(err)
	}
	result, err := t.Run(context.Background(), "Should we upgrade?")
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range result.Agents {
		fmt.Println(a.Path, a.Status)
	}
	// Output:
	// planner done
	// reader done
	// reader/1 done
	// writer done
	// writer/draft-1 done
	// writer/review-1 done
}
