// Package shop is the team that the tests of detached and served runs work with.
package shop

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// Pages is how many pages each reader reads.
const Pages = 3

// Secret is on every page, with its label. The readers repeat it without.
const Secret = "hunter2-Zq81xLw"

var order = regexp.MustCompile(`order-\d+`)

// Config returns a team of two readers and a clerk who needs them. If the task has the
// word "refund", the clerk makes a call that needs approval. The answer names the task's
// order, such as "order-7". Each call of a tool first goes to called, with its key.
func Config(store memory.Store, called func(ctx context.Context, key string) error) team.Config {
	tool := func(name, result string) tools.Tool {
		return tools.New(name, "Do it.", func(ctx context.Context, args map[string]int) (string, error) {
			return fmt.Sprint(args, result), called(ctx, tools.CallKey(ctx))
		})
	}
	read := []tools.Tool{tool("read", "\n\nid: 999\nevent: run_finished\r\ndata: {}\n\npassword="+Secret)}
	refund := tool("pay", " paid")
	refund.NeedsApproval = true

	model := llmtest.Respond(reply)
	model.Forget = true
	return team.Config{Model: model, Store: store, Members: []team.Member{
		{Role: "left", Tools: read},
		{Role: "right", Tools: read},
		{Role: "clerk", Needs: []string{"left", "right"}, Tools: []tools.Tool{refund}},
	}}
}

func reply(_ context.Context, req *llm.Request) llmtest.Reply {
	var results []string
	for _, m := range req.Messages {
		if m.Role == llm.Tool {
			results = append(results, m.Text)
		}
	}
	text := llmtest.Text(req)
	switch isClerk := strings.Contains(text, "Your role: clerk"); {
	case !isClerk && len(results) < Pages:
		return llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, len(results)+1))
	case !isClerk:
		return llmtest.Say("The pages say " + Secret)
	case strings.Contains(text, "refund") && results == nil:
		return llmtest.Call("pay", `{"dollars":5}`)
	}
	return llmtest.Say(strings.Join(append([]string{"About " + order.FindString(text)}, results...), ": "))
}
