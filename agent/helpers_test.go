package agent_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

func TestMain(m *testing.M) {
	// Defaults that the command line can override, to search further.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "25")
	goleak.VerifyTestMain(m)
}

func newAgent(t testing.TB, cfg agent.Config) *agent.Agent {
	t.Helper()
	a, err := agent.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func newSession(t testing.TB, cfg agent.Config, id string) *agent.Session {
	t.Helper()
	s, err := newAgent(t, cfg).Session(id)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t testing.TB, cfg agent.Config, task string) *agent.Result {
	t.Helper()
	result, err := newAgent(t, cfg).Run(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func isSummary(req *llm.Request) bool {
	return req.TextOnly || len(req.Tools) == 0 && req.MaxOutput <= 2000
}

const summaryText = "- The pages read so far were in order."

// worker returns a model that plays step(0), step(1) and so on, and summarises when asked.
func worker(window int, step func(n int, req *llm.Request) llmtest.Reply) *llmtest.Model {
	return workerWith(window, step, func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(summaryText) })
}

func workerWith(window int, step func(int, *llm.Request) llmtest.Reply, summarise func(context.Context, *llm.Request) llmtest.Reply) *llmtest.Model {
	n := -1
	model := llmtest.Respond(func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if isSummary(req) {
			return summarise(ctx, req)
		}
		n++
		return step(n, req)
	})
	model.Spec.Window = window
	return model
}

// reads returns steps that read so many pages and then answer.
func reads(pages int) func(int, *llm.Request) llmtest.Reply {
	return func(n int, _ *llm.Request) llmtest.Reply {
		if n >= pages {
			return llmtest.Say("done")
		}
		return readPage(n)
	}
}

func readPage(n int) llmtest.Reply { return llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, n)) }

func readPages(pages ...int) (reply llmtest.Reply) {
	for _, n := range pages {
		reply.Calls = append(reply.Calls, readPage(n).Calls...)
	}
	return reply
}

type pageRequest struct {
	Page int `json:"page"`
}

func reader(page func(n int) string) tools.Tool {
	return tools.New("read", "Read a page.", func(_ context.Context, r pageRequest) (string, error) { return page(r.Page), nil })
}

// pagesOf returns a tool whose pages have about so many tokens.
func pagesOf(size int) []tools.Tool {
	return []tools.Tool{reader(func(n int) string { return prose(n, size) })}
}

// prose returns about size tokens of text, which names the page.
func prose(page, size int) string {
	return fmt.Sprintf("Page %d is about widget_%d.\n", page, page) + strings.Repeat("The quick brown fox jumps over the lazy dog.\n", size/10)
}

func steps(model *llmtest.Model) (requests []*llm.Request) {
	for _, req := range model.Requests() {
		if !isSummary(req) {
			requests = append(requests, req)
		}
	}
	return requests
}

func summaries(model *llmtest.Model) (requests []*llm.Request) {
	for _, req := range model.Requests() {
		if isSummary(req) {
			requests = append(requests, req)
		}
	}
	return requests
}

func lastStep(model *llmtest.Model) *llm.Request {
	all := steps(model)
	return all[len(all)-1]
}

func newest(req *llm.Request) *llm.Message { return req.Messages[len(req.Messages)-1] }

func sizeOf(req *llm.Request) int { return tokens.For("").Request(req) }

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// requireAllFit fails if the model was sent anything that a provider would refuse.
func requireAllFit(t failer, model *llmtest.Model) {
	t.Helper()
	for i, req := range model.Requests() {
		if err := llmtest.Check(req); err != nil {
			t.Fatalf("request %d: %v", i, err)
		}
		if size := sizeOf(req) + req.MaxOutput; size > model.Spec.Window {
			t.Fatalf("request %d takes %d tokens of a window of %d", i, size, model.Spec.Window)
		}
	}
}

func requireContains(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func requireLacks(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q should not be in:\n%.3000s", part, text)
		}
	}
}

// extends reports whether next only appends to previous.
func extends(next, previous *llm.Request) bool {
	if len(next.Messages) < len(previous.Messages) || len(next.Tools) != len(previous.Tools) {
		return false
	}
	for i, m := range previous.Messages {
		if memory.MessageText(next.Messages[i]) != memory.MessageText(m) {
			return false
		}
	}
	return true
}

// collect runs a task, and returns its events and its error.
func collect(ctx context.Context, a *agent.Agent, task string) (events []agent.Event, err error) {
	for event, streamErr := range a.Stream(ctx, task) {
		events, err = append(events, event), streamErr
	}
	return events, err
}

func ofKind(events []agent.Event, kind agent.EventKind) (found []agent.Event) {
	for _, e := range events {
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}
