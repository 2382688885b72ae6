package serve_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

func (c client) mcp(protocol string, options *mcp.ClientOptions) *mcp.ClientSession {
	transport := &mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: c}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(c.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol}))
	c.Cleanup(func() { _ = session.Close() })
	return session
}

type toolAnswer struct {
	runs.Summary
	text   string
	failed bool
}

func (c client) callTool(session *mcp.ClientSession, name, argument, value string) toolAnswer {
	params := &mcp.CallToolParams{Name: name, Arguments: map[string]string{argument: value}}
	params.SetProgressToken("progress")
	result := must(session.CallTool(c.Context(), params))
	text, _ := result.Content[0].(*mcp.TextContent)
	return toolAnswer{decode[runs.Summary](string(must(json.Marshal(result.StructuredContent)))), text.Text, result.IsError}
}

var protocols = []string{"2025-06-18", "2026-07-28"}

func TestAnMCPClientsUserIsAskedForApproval(t *testing.T) {
	c := servedShop(t, atOnce)
	for _, protocol := range protocols {
		for want, said := range map[string]*mcp.ElicitResult{
			"paid":            {Action: "accept", Content: map[string]any{"approve": true}},
			"call: too much":  {Action: "accept", Content: map[string]any{"approve": false, "reason": "too much"}},
			"person denied":   {Action: "decline"},
			"is paused until": {Action: "cancel"},
		} {
			var asked atomic.Int32
			session := c.mcp(protocol, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				if strings.Contains(req.Params.Message, `{"dollars":5}`) {
					asked.Add(1)
				}
				return said, nil
			}})
			if got := c.callTool(session, "ask_shop", "task", "refund order-7"); !strings.Contains(got.text, want) || got.failed || asked.Load() != 1 {
				t.Errorf("%s, %+v: asked %d times, and got %+v", protocol, said, asked.Load(), got)
			}
		}
	}
}

func TestAnMCPClientThatCannotAskWaitsForADecisionFromElsewhere(t *testing.T) {
	c := servedShop(t, atOnce)
	for _, protocol := range protocols {
		session := c.mcp(protocol, nil)
		paused := c.callTool(session, "ask_shop", "task", "refund order-7")
		if paused.Status != memory.Paused || !strings.Contains(paused.text, paused.RunID) {
			t.Fatalf("got %+v", paused)
		}
		c.expect(http.StatusAccepted, "POST /runs/"+paused.RunID+"/decisions", `{"key":"clerk@1.1","approve":true}`)
		if done := c.callTool(session, "wait_for_run", "run_id", paused.RunID); done.Status != memory.Done || done.text != done.Output {
			t.Errorf("got %+v", done)
		}
		paused = c.callTool(session, "ask_shop", "task", "refund order-8")
		if stopped := c.callTool(session, "cancel_run", "run_id", paused.RunID); stopped.Status != memory.Partial || !stopped.failed {
			t.Errorf("got %+v", stopped)
		}
		if refused := c.callTool(session, "ask_shop", "task", ""); !refused.failed || !strings.Contains(refused.text, "give a task") {
			t.Errorf("got %+v", refused)
		}
	}
}
