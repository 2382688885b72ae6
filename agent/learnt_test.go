package agent_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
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

// behind returns script as it is reached through a strict server.
func behind(t *testing.T, script llm.Model, cfg llmtest.ServerConfig) (llm.Model, *llmtest.Server) {
	t.Helper()
	server := llmtest.NewServer(script, cfg)
	t.Cleanup(server.Close)
	model, err := openai.NewWith(openai.Config{Model: "scripted", BaseURL: server.URL, Window: 128_000})
	if err != nil {
		t.Fatal(err)
	}
	return model, server
}

func TestTheOutputCapIsLoweredToFitAMinutesAllowance(t *testing.T) {
	for name, test := range map[string]struct {
		context policy.Config
		pages   int
	}{
		"by default":         {policy.Config{}, 20},
		"with a reserve":     {policy.Config{OutputReserve: 16_000}, 20},
		"with no management": {policy.Config{Strategy: policy.Off}, 1},
	} {
		model, server := behind(t, worker(128_000, reads(test.pages)), llmtest.ServerConfig{TokensPerMinute: 8000})
		result := run(t, agent.Config{Model: model, Tools: pagesOf(1000), Context: test.context}, "Read on.")
		if refused := server.Stats().Rejected; result.Output != "done" || refused != 1 {
			t.Errorf("%s: got %q after %d refusals", name, result.Output, refused)
		}
	}
}

func TestAnAgentWithoutToolsRunsOnAModelThatTakesNone(t *testing.T) {
	model, server := behind(t, llmtest.New(llmtest.Say("One."), llmtest.Say("Two.")), llmtest.ServerConfig{NoTools: true})
	cfg := agent.Config{Model: model, Client: llm.NewClient(llm.ClientConfig{})}
	if got := run(t, cfg, "Count.").Output + run(t, cfg, "Count.").Output; got != "One.Two." || server.Stats().Rejected != 1 {
		t.Errorf("got %q, %+v", got, server.Stats())
	}

	cfg.Tools = pagesOf(10)
	if _, err := newAgent(t, cfg).Run(t.Context(), "Read."); !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), "does not support tools") {
		t.Errorf("with tools of its own, got %v", err)
	}
}
