package team_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// keepReading overrules a small model's choice of when to stop, so that the test
// does not depend on its wit. Every request and every reply is still real.
func keepReading(steps int, ownCalls *atomic.Int32) agent.Hooks {
	return agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		resp, err := next(ctx, call)
		if err != nil || call.Summary {
			return resp, err
		}
		reply := resp.Message.Clone()
		switch {
		case call.Log.Agent != "reader" || call.Step > steps:
			reply.Text, reply.Calls = reply.Text+".", nil
		case call.Step == 1 && len(reply.Calls) > 0 && resp.Stop != llm.StopLength:
			ownCalls.Add(1)
		default:
			reply.Calls = []llm.ToolCall{{Name: "read_log", Arguments: fmt.Sprintf(`{"n":%d}`, call.Step)}}
		}
		return &llm.Response{Message: reply, Usage: resp.Usage, Stop: llm.StopEnd}, nil
	}}
}

func TestIntegrationATeamFinishesOnLlamaServer(t *testing.T) {
	url := os.Getenv("AGENTTEAM_TEST_LLAMA_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_LLAMA_URL is not set")
	}
	for api, connect := range map[string]func() (llm.Model, error){
		"chat": func() (llm.Model, error) {
			return openai.NewWith(openai.Config{Model: "smollm2", BaseURL: url + "/v1", API: openai.Chat})
		},
		"responses": func() (llm.Model, error) {
			return openai.NewWith(openai.Config{Model: "smollm2", BaseURL: url + "/v1", API: openai.Responses})
		},
		"messages": func() (llm.Model, error) { return anthropic.NewWith(anthropic.Config{Model: "smollm2", BaseURL: url}) },
	} {
		t.Run(api, func(t *testing.T) {
			model, err := connect()
			if err != nil {
				t.Fatal(err)
			}
			var ownCalls, reads atomic.Int32
			// Six long pages do not fit the server's window together. They take minutes on
			// a small machine, so the other APIs get short ones and a small working memory.
			lines, config := 65, policy.Config{OutputReserve: 40}
			if api != "chat" {
				lines, config.WorkingTokens = 15, 600
			}
			readLog := tool("read_log", func(int) string {
				return strings.Repeat(fmt.Sprintf("Worker %d finished its batch without errors.\n", reads.Add(1)), lines)
			})
			built := newTeam(t, team.Config{
				Model: model, Context: config, Hooks: []agent.Hooks{keepReading(6, &ownCalls)},
				Members: []team.Member{{Role: "reader", Instructions: "Read the log with the tool.", Tools: readLog}}, Supervisor: &team.Member{},
			})
			for event, err := range built.Stream(t.Context(), "Read the log.") {
				switch {
				case err != nil:
					t.Fatal(err)
				case event.Kind == agent.Retry:
					t.Errorf("the server did not take a request: %s", event.Text)
				case event.Kind == agent.Request && event.Ledger.Budget.Window != 4096:
					t.Fatalf("the window was not discovered: %+v", event.Ledger.Budget)
				case event.Kind == team.RunFinished:
					if totals := event.Run.Agent("reader").Totals; totals.Compactions == 0 || totals.Spend.Input == 0 || reads.Load() < 5 || ownCalls.Load() == 0 {
						t.Errorf("%+v after %d reads, %d of them the model's own", totals, reads.Load(), ownCalls.Load())
					}
				}
			}
		})
	}
}
