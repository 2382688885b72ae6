// Quickstart reviews the current folder with a small team. It needs OPENAI_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools/builtin"
)

func main() {
	model, err := openai.New("gpt-5.6-terra") // reads OPENAI_API_KEY and OPENAI_BASE_URL
	if err != nil {
		log.Fatal(err)
	}
	files, err := builtin.Files(".") // list_files, read_file and grep
	if err != nil {
		log.Fatal(err)
	}
	reviewers, err := team.New(team.Config{
		Model:       model,
		Objective:   "Review this repository",
		Constraints: []string{"Cite file and line"},
		Members: []team.Member{
			{Role: "security", Instructions: "Find unsafe handling of input.", Tools: files},
			{Role: "errors", Instructions: "Find errors that are ignored.", Tools: files},
		},
		Supervisor: &team.Member{Instructions: "Rank the findings."},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := reviewers.Run(context.Background(), "Start with the HTTP handlers")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Output)
}
