package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools/mcp"
)

func Example() {
	tickets := httptest.NewServer(handler(newServer("search", "comment", "delete")))
	defer tickets.Close()

	set, err := mcp.Connect(context.Background(), mcp.Server{Name: "tickets", URL: tickets.URL, Tools: []string{"search", "comment"}})
	if err != nil {
		panic(err)
	}
	defer set.Close()
	for _, tool := range set.Tools() {
		fmt.Println(tool.Name)
	}
	// Output:
	// tickets_comment
	// tickets_search
}

func ExampleConnect() {
	ctx := context.Background()
	set, err := mcp.Connect(ctx,
		mcp.Server{
			Name:    "files",
			Command: []string{"npx", "-y", "@modelcontextprotocol/server-filesystem", "."},
			Inherit: []string{"PATH", "HOME"},
			Tools:   []string{"list_directory", "read_text_file"},
		},
		mcp.Server{
			Name:          "tickets",
			URL:           "https://tickets.example.com/mcp",
			Headers:       map[string]llm.Secret{"Authorization": llm.NewSecret("Bearer " + os.Getenv("TICKETS_TOKEN"))},
			NeedsApproval: true,
		},
	)
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()
	fmt.Println(len(set.Tools()), "tools")
}
