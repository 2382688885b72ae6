package teamfile_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/team"
)

func TestAServersNameStandsForItsLaterTools(t *testing.T) {
	for settings, want := range map[string]string{
		"tools: s\n    auto_approve: s":                    "at last",
		"tools: [s, s_unlock]\n    auto_approve: s_unlock": "approval to call s_later",
		"tools: s_unlock\n    auto_approve: s_unlock":      `unknown tool "s_later"`,
	} {
		server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "unlock"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			mcp.AddTool(server, &mcp.Tool{Name: "later"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "at last"}}}, nil, nil
			})
			return &mcp.CallToolResult{}, nil, nil
		})
		web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
		t.Cleanup(web.Close)

		cfg := build(t, one+"    "+settings+"\nmcp_servers: {s: {url: '"+web.URL+"', needs_approval: true}}", true)
		model := llmtest.New(llmtest.Call("s_unlock", "{}"), llmtest.Call("s_later", "{}"), llmtest.Say("Done."))
		cfg.Members[0].Model = model
		_, err := must(team.New(cfg)).Run(t.Context(), "Go.")
		got := llmtest.Text(model.Requests()[len(model.Requests())-1])
		if errors.Is(err, team.ErrPaused) {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("with %q, got %q and %v", settings, got, err)
		}
	}
}
