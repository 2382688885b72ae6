package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// features lists what is tried. Each says what it saw, or why that was not enough.
var features = []struct {
	name string
	try  func(context.Context, *trial) (string, error)
}{
	{"text", text},
	{"parallel tools", parallelTools},
	{"compaction", compaction},
	{"typed result", typedResult},
	{"cache hit", cacheHit},
}

const quotedBytes = 60

func quote(text string) string { return fmt.Sprintf("%q", plain.Opening(text, quotedBytes)) }

func text(ctx context.Context, t *trial) (string, error) {
	result, err := t.run(ctx, agent.Config{}, "Say hello, in one short sentence.")
	if err != nil {
		return "", err
	}
	return "it said " + quote(result.Output), nil
}

func parallelTools(ctx context.Context, t *trial) (string, error) {
	type query struct {
		Item string `json:"item"`
	}
	stock := map[string]string{"bolts": "417", "nuts": "862"}
	tool := tools.New("stock", `Count an item in stock: "bolts" or "nuts".`, func(_ context.Context, q query) (string, error) {
		count, ok := stock[strings.ToLower(q.Item)]
		if !ok {
			return "", errors.New(`the item must be "bolts" or "nuts"`)
		}
		return count, nil
	})
	result, err := t.run(ctx, agent.Config{Tools: []tools.Tool{tool}},
		"How many bolts and how many nuts are in stock? Look both up at once, with two calls in one reply, and then give both counts in digits.")
	most := 0
	for _, r := range t.replies {
		most = max(most, len(r.Message.Calls))
	}
	switch {
	case err != nil:
		return "", err
	case most == 0:
		return "", fmt.Errorf("the model called no tool, and said %s", quote(result.Output))
	case !strings.Contains(result.Output, stock["bolts"]) || !strings.Contains(result.Output, stock["nuts"]):
		return "", fmt.Errorf("the model called the tool, but its answer lacks the results: %s", quote(result.Output))
	case most == 1:
		return "", errors.New("tools work, but the model made its calls one at a time")
	}
	return fmt.Sprintf("%d calls in one reply, and the answer has their results", most), nil
}

// compaction has the model summarise a history and go on from the summary. The
// history is played, not asked for, so that it costs nothing and needs no obedience.
func compaction(ctx context.Context, t *trial) (string, error) {
	const pageLines, workingTokens, summaryTokens = 20, 1000, 600
	type query struct {
		Page int `json:"page"`
	}
	read := tools.New("read", "Read a page of the ledger.", func(_ context.Context, q query) (string, error) {
		return ledger(q.Page*pageLines, pageLines), nil
	})
	summarised := false
	play := func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		summarised = summarised || call.Summary
		if summarised {
			return next(ctx, call)
		}
		reading := llm.ToolCall{ID: fmt.Sprint("page", call.Step), Name: read.Name, Arguments: fmt.Sprintf(`{"page":%d}`, call.Step)}
		return &llm.Response{Message: &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{reading}}, Stop: llm.StopEnd}, nil
	}
	result, err := t.run(ctx, agent.Config{
		Tools: []tools.Tool{read}, Hooks: []agent.Hooks{{Model: play}},
		Context: policy.Config{Strategy: policy.Summarize, WorkingTokens: workingTokens, OutputReserve: summaryTokens},
	}, "Read a few pages of the ledger, no more than three. Then say in one sentence what it records.")
	if err != nil {
		return "", err
	}
	usable := func(r reply) bool {
		return r.summary && r.Stop == llm.StopEnd && len(r.Message.Calls) == 0 && strings.TrimSpace(r.Message.Text) != ""
	}
	if result.Totals.Compactions == 0 || !slices.ContainsFunc(t.replies, usable) {
		return "", errors.New("the model wrote no usable summary")
	}
	return "it wrote a summary, and went on from it", nil
}

func typedResult(ctx context.Context, t *trial) (string, error) {
	type place struct {
		City    string `json:"city"`
		Country string `json:"country"`
	}
	result, err := t.run(ctx, agent.Config{Output: agent.OutputOf[place]()}, "Where is the Eiffel Tower?")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("reply %d matched the schema: %s", len(t.replies), plain.Opening(result.Output, quotedBytes)), nil
}

func cacheHit(ctx context.Context, t *trial) (string, error) {
	// No provider's smallest cached prefix is longer than 4,096 tokens.
	const prefixTokens, lineTokens = 5000, 14
	const prefixShare = 3 // a third of a small window
	lines := min(prefixTokens, t.Info.Window/prefixShare) / lineTokens
	cfg := agent.Config{Instructions: "Answer in a few words, from this ledger.\n" + ledger(0, lines), Limits: policy.Limits{Steps: 1}}
	var usage llm.Usage
	for _, entry := range []string{"1", "2"} {
		first := len(t.replies)
		_, err := t.run(ctx, cfg, "How many crates does entry "+entry+" record?")
		if len(t.replies) == first { // Any reply tells of the cache, even one that is no answer.
			return "", err
		}
		usage = t.replies[first].Usage
	}
	seen := fmt.Sprintf("the second request read %s of its %s tokens from the cache", plain.Number(usage.Cached), plain.Number(usage.Input))
	switch {
	case usage.Input == 0:
		return "", errors.New("the server reports no usage, so a hit cannot be seen")
	case usage.Cached < usage.Input/2:
		return "", errors.New("by the server's count, " + seen)
	}
	return seen, nil
}

func ledger(from, lines int) string {
	var b strings.Builder
	for n := from; n < from+lines; n++ {
		fmt.Fprintf(&b, "Entry %d: the north depot received %d crates of apples.\n", n, 10+n*7%90)
	}
	return b.String()
}
