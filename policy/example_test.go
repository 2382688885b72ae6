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
