package agent_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// converse gives a session one message after another.
func converse(t *testing.T, s *agent.Session, messages ...string) {
	t.Helper()
	for _, message := range messages {
		if _, err := s.Run(t.Context(), message); err != nil {
			t.Fatal(err)
		}
	}
}

// answersFirst answers so many messages at once, and then reads pages.
func answersFirst(answers, pages int) func(int, *llm.Request) llmtest.Reply {
	return func(n int, req *llm.Request) llmtest.Reply {
		if n < answers {
			return llmtest.Say("Understood.")
		}
		return reads(pages)(n, req)
	}
}

func TestARuleInAnEarlierMessageOutlivesFolding(t *testing.T) {
	spec := strings.Repeat("The export keeps its column order. ", 25) + "Never touch production."
	model := worker(128000, answersFirst(2, 60))
	converse(t, newSession(t, agent.Config{Model: model, Tools: pagesOf(1000)}, ""), "Hello.", spec, "Go ahead.")
	for _, req := range steps(model)[1:] {
		requireContains(t, llmtest.Text(req), spec)
	}
}

func TestAStrategyThatDropsAnAnswerSaysThatItsRequestIsFinished(t *testing.T) {
	for _, strategy := range []string{policy.Truncate, policy.SlidingWindow, policy.NonDestructive} {
		model := worker(16000, answersFirst(1, 14))
		converse(t, newSession(t, agent.Config{Model: model, Tools: pagesOf(2000), Context: policy.Config{Strategy: strategy}}, ""), "Delete the rows.", "Audit the refunds.")
		requireContains(t, llmtest.Text(lastStep(model)), "are finished", "Audit the refunds.")
	}
}

func TestASessionOutlivesABadSignalOrAMessageThatCannotFit(t *testing.T) {
	spurious := llmtest.New(llmtest.Fail(&llm.Error{Kind: llm.ErrOverflow, Message: "gateway hiccup"}), llmtest.Say("ok"), llmtest.Say("ok"))
	s := newSession(t, agent.Config{Model: spurious}, "")
	if _, err := s.Run(t.Context(), "Hello."); err == nil || !strings.Contains(err.Error(), "gateway hiccup") {
		t.Fatalf("the provider's words are missing from %v", err)
	}
	converse(t, s, prose(0, 1000))

	inflated := llmtest.New(llmtest.Reply{Text: "ok", Usage: llm.Usage{Input: 900_000}}, llmtest.Say("ok"))
	converse(t, newSession(t, agent.Config{Model: inflated}, ""), "Hello.", prose(0, 1000))

	s = newSession(t, agent.Config{Model: worker(4096, reads(0))}, "")
	for range 2 {
		if _, err := s.Run(t.Context(), prose(0, 5000)); !errors.Is(err, llm.ErrOverflow) {
			t.Fatal(err)
		}
		converse(t, s, "Shorter, then.")
	}
}

func TestAClippedCallsOffsetLeadsToWhatWasLeftOut(t *testing.T) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprint("argument ", i))
	}
	marker := regexp.MustCompile(`recall handle=(\d+) offset=(\d+)`)
	model := worker(8192, func(n int, req *llm.Request) llmtest.Reply {
		switch n {
		case 0:
			return llmtest.Reply{Text: prose(0, 9000), Calls: []llm.ToolCall{{Name: "write", Arguments: `{"text":` + strconv.Quote(strings.Join(lines, " ")) + `}`}}}
		case 1:
			at := marker.FindStringSubmatch(req.Messages[1].Calls[0].Arguments)
			return llmtest.Call("recall", `{"handle":`+at[1]+`,"offset":`+at[2]+`}`)
		}
		return llmtest.Say("done")
	})
	write := tools.New("write", "", func(context.Context, map[string]string) (string, error) { return "ok", nil })
	run(t, agent.Config{Model: model, Tools: []tools.Tool{write}}, "Write.")

	shown, _, _ := strings.Cut(steps(model)[1].Messages[1].Calls[0].Arguments, "[…")
	_, page, _ := strings.Cut(newest(lastStep(model)).Text, "\n")
	if whole := `{"text":"` + strings.Join(lines, " "); !strings.HasPrefix(whole, shown+page[:50]) {
		t.Errorf("%q does not go on with %.50q", shown[len(shown)-50:], page)
	}
}

func TestCallsThatCanNeverRunEndInAStop(t *testing.T) {
	model := worker(128000, func(int, *llm.Request) llmtest.Reply {
		return llmtest.Reply{Calls: []llm.ToolCall{{Arguments: `{"page":`}}}
	})
	result, err := newAgent(t, agent.Config{Model: model}).Run(t.Context(), "Read.")
	if requireAllFit(t, model); !errors.Is(err, agent.ErrStuck) || result.Totals.Steps != 6 {
		t.Errorf("%v after %d steps", err, result.Totals.Steps)
	}
}

func TestConfiguredFactsThatChangeReachAStoredSession(t *testing.T) {
	model := llmtest.New(llmtest.Call("remember", `{"key":"tier","value":"gold"}`), llmtest.Say("ok"), llmtest.Say("ok"))
	cfg := agent.Config{Model: model, Store: memory.NewInMemory(), Facts: []memory.Fact{{Key: "price", Value: "10"}, {Key: "tier", Value: "basic"}}}
	converse(t, newSession(t, cfg, "chat"), "Hello.")
	cfg.Facts[0].Value = "12"
	s := newSession(t, cfg, "chat")
	converse(t, s, "And now?")
	if snapshot, err := s.Snapshot(t.Context()); err != nil || fmt.Sprint(snapshot.Facts) != "[- price: 12 - tier: gold]" {
		t.Errorf("%v, %v", snapshot.Facts, err)
	}
}

func TestAFailingSummariserIsAskedLessAndLess(t *testing.T) {
	model := workerWith(16000, reads(100), func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Reply{} })
	result := run(t, agent.Config{Model: model, Tools: pagesOf(2000)}, "Read.")
	if asked := len(summaries(model)); asked < 3 || asked > result.Totals.Compactions/3 {
		t.Errorf("%d summary calls in %d compactions", asked, result.Totals.Compactions)
	}
}

func TestADecisionCoversOnlyTheArgumentsThatWereShown(t *testing.T) {
	guarded := pagesOf(10)
	guarded[0].NeedsApproval = true
	s := newSession(t, agent.Config{Model: llmtest.New(readPage(5000)), Tools: guarded}, "")
	result, _ := s.Run(t.Context(), "Read.")
	stale := result.Approvals[0]
	stale.Arguments = `{"page":5}`
	if err := s.Decide(t.Context(), stale, agent.Decision{Approve: true}); !errors.Is(err, agent.ErrNotWaiting) {
		t.Fatal(err)
	}
	if _, err := s.Resume(t.Context()); !errors.Is(err, agent.ErrPaused) {
		t.Errorf("a call ran on another's approval: %v", err)
	}
}

func TestAnAgentAsAToolCannotEscapeItsCallersGuards(t *testing.T) {
	inner := worker(128000, reads(30))
	helper := newAgent(t, agent.Config{Name: "helper", Model: inner, Tools: pagesOf(10)})
	forbid := agent.Hooks{Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
		if call.Name == "read" {
			return tools.Result{}, errors.New("forbidden")
		}
		return next(ctx, call)
	}}
	run(t, agent.Config{
		Model: llmtest.New(llmtest.Call("helper", `{"brief":"Read."}`), llmtest.Say("ok")),
		Tools: []tools.Tool{helper.Tool("")}, Hooks: []agent.Hooks{forbid}, Limits: policy.Limits{Steps: 3},
	}, "Go.")
	if requireLacks(t, llmtest.Text(lastStep(inner)), "widget"); len(inner.Requests()) != 3 {
		t.Errorf("the helper took %d steps", len(inner.Requests()))
	}
}
