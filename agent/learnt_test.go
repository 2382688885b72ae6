package agent_test

import (
	"context"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
)

func TestASummarySpentOnThinkingIsAskedForAgainWithRoom(t *testing.T) {
	const thinking = 3000
	cutOff := 0
	model := workerWith(32_000, reads(40), func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.MaxOutput > thinking {
			return llmtest.Say(summaryText)
		}
		cutOff++
		return llmtest.Reply{Stop: llm.StopLength, Usage: llm.Usage{Input: sizeOf(req), Output: req.MaxOutput}}
	})
	cfg := agent.Config{Model: model, Tools: pagesOf(2000), Context: policy.Config{Strategy: policy.Summarize}}
	events, err := collect(t.Context(), newAgent(t, cfg), "Read on.")
	if warnings := ofKind(events, agent.Warning); err != nil || len(warnings) > 0 {
		t.Fatalf("got %v and the warnings %v", err, warnings)
	}
	if asked := len(summaries(model)); cutOff != 1 || asked < 3 {
		t.Errorf("%d of %d summaries were cut off, want only the first of several", cutOff, asked)
	}
	requireContains(t, llmtest.Text(lastStep(model)), summaryText)
}
