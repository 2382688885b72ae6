package builtin_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/tools/builtin"
)

func ExampleNamed() {
	model := llmtest.New(llmtest.Call("write_file", `{"path":"NOTES.md","content":"Nothing yet."}`))

	fileTools, err := builtin.Named(".", "grep", "read_file", "write_file")
	if err != nil {
		log.Fatal(err)
	}
	writer, err := agent.New(agent.Config{Model: model, Tools: fileTools})
	if err != nil {
		log.Fatal(err)
	}
	result, err := writer.Run(context.Background(), "Start a file of notes.")
	fmt.Println(result.Status, len(result.Approvals), errors.Is(err, agent.ErrPaused))
	// Output: paused 1 true
}
