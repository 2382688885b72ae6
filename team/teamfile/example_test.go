package teamfile_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/teamfile"
)

func Example() {
	ctx := context.Background()
	data, err := os.ReadFile("../../examples/teams/review.yaml")
	if err != nil {
		log.Fatal(err)
	}
	file, err := teamfile.Parse("review.yaml", data)
	if err != nil {
		log.Fatal(err)
	}
	cfg, cleanup, err := file.Build(ctx, teamfile.Options{
		Dir:   "../../examples/teams/testdata/shop",
		Model: func(teamfile.ModelSpec) (llm.Model, error) { return offline.New(offline.Config{}), nil },
	})
	if err != nil {
		log.Fatal(err)
	}
	t, err := team.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	result, err := t.Run(ctx, "")
	fmt.Println(result.Status, err, cleanup())
	// Output: done <nil> <nil>
}

func ExampleFile_Needs() {
	file, err := teamfile.Parse("team.yaml", []byte(`
members: [{role: triage, tools: [tickets]}]
mcp_servers:
  tickets:
    command: [tickets-mcp, --read-only]
    inherit: [TICKETS_TOKEN]
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, permission := range file.Needs() {
		fmt.Println(permission)
	}
	// Output:
	// start the command ["tickets-mcp" "--read-only"], and call its tools without approval (line 5)
	// read the variable "TICKETS_TOKEN" and give it to the command of "tickets" (line 6)
}
