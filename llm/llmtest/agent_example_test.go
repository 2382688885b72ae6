package llmtest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/tools"
)

func ExampleNew_agent() {
	type query struct {
		Order string `json:"order"`
	}
	track := tools.New("track", "Find a parcel.", func(_ context.Context, q query) (string, error) {
		return q.Order + " is in Lyon", nil
	})

	model := llmtest.New(llmtest.Call("track", `{"order":"A-17"}`), llmtest.Say("It is in Lyon."))
	support, err := agent.New(agent.Config{Model: model, Tools: []tools.Tool{track}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := support.Run(context.Background(), "Where is A-17?"); err != nil {
		log.Fatal(err)
	}
	sent := model.Requests()[1].Messages
	fmt.Println(sent[len(sent)-1].Text) // what the tool told the model
	// Output: A-17 is in Lyon
}
