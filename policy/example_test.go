package policy_test

import (
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
)

func ExampleConfig_Budget() {
	config := policy.Config{Segments: policy.Segments{ToolSchemas: 5000}}
	budget, err := config.Budget(llm.Lookup("gpt-4o-mini"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(budget.Usable, budget.Segments.History)
	// Output: 111616 81616
}

// keepFive summarises all but the five newest turns.
type keepFive struct{}

func (keepFive) Name() string { return "keep_five" }

func (keepFive) Plan(s policy.Situation) (policy.Plan, error) {
	cut := s.CutKeeping(5, func(policy.Turn) int { return 1 })
	return s.FoldToTarget(policy.Plan{Fold: cut, StandIn: policy.Summary}), nil
}

func ExampleStrategy() {
	config, err := policy.Config{Custom: keepFive{}}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Planner().Name())
	// Output: keep_five
}

// dropListings is keepFive, and also drops every old result of the tool list_files.
type dropListings struct{ keepFive }

func (d dropListings) Plan(s policy.Situation) (policy.Plan, error) {
	plan, err := d.keepFive.Plan(s)
	plan.Parts = map[policy.PartID]policy.Fate{}
	for _, turn := range s.Turns[:s.Foldable] {
		for _, part := range turn.Parts {
			if part.ID.Kind == policy.Result && turn.Turn[0].Message.Calls[part.ID.Call].Name == "list_files" {
				plan.Parts[part.ID] = policy.Drop
			}
		}
	}
	return plan, err
}

func ExamplePlan() {
	if _, err := (policy.Config{Custom: dropListings{}}).Resolve(); err != nil {
		log.Fatal(err)
	}
}
