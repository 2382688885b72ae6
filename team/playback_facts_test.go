package team_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func TestAFactThatWasReadBeforeItsCallWasRecordedPlaysBack(t *testing.T) {
	posted, read := make(chan struct{}), make(chan struct{})
	holdResult := func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
		result, err := next(ctx, call)
		if call.Name == "remember" {
			close(posted)
			<-read
		}
		return result, err
	}
	r := record(t, team.Config{
		Context: policy.Config{Policy: policy.Shared, SharedTokens: 6000},
		Hooks:   []agent.Hooks{{Tool: holdResult}},
		Members: []team.Member{{Role: "author"}, {Role: "reader", Tools: tool("read", func(int) string { return "A page." })}},
		Model: script{
			"author": play(llmtest.Call("remember", `{"key":"total","value":"12"}`), llmtest.Say("Posted.")),
			"reader": func(_ context.Context, req *llm.Request) llmtest.Reply {
				if replies(req) == 0 {
					<-posted
					return readPages(1, 1)
				}
				close(read)
				return llmtest.Say("Read.")
			},
		}.model(),
	})
	before, _, _ := strings.Cut(r.text(), "tool: remember")
	requireContains(t, before, "fact: total")
	r.requireSame(1, llmtest.PlayConfig{}, func(cfg *team.Config) { cfg.Hooks = nil })
}
