package offline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/tools/builtin"
)

func Example() {
	files, err := builtin.Files("testdata")
	if err != nil {
		log.Fatal(err)
	}
	a, err := agent.New(agent.Config{Model: offline.New(offline.Config{}), Tools: files})
	if err != nil {
		log.Fatal(err)
	}
	result, err := a.Run(context.Background(), "When are the tomatoes watered?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Output)
	// Output:
	// No LLM was used: fixed rules picked and ranked what follows. Check it before you act on it.
	//
	// 1. [score 5] garden.txt:2: mentions tomatoes, water
	//    > Water the tomatoes at dawn.
	// 2. [score 3] garden.txt:3: mentions water
	//    > The ferns need water once a week.
}
