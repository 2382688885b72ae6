package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

func always(reply llmtest.Reply) *llmtest.Model {
	return llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return reply })
}

func cutOff(text string) llmtest.Reply { return llmtest.Reply{Text: text, Stop: llm.StopLength} }

// streamed returns every fragment of a run's text, void ones too.
func streamed(t *testing.T, a *agent.Agent) (text string, events []agent.Event) {
	t.Helper()
	events, err := collect(t.Context(), a, "Go.")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range ofKind(events, agent.Text) {
		text += e.Text
	}
	return text, events
}

func TestADraftInTheReasoningIsNotTheVerdict(t *testing.T) {
	type verdict struct {
		Approved bool `json:"approved"`
	}
	for _, reasoning := range []string{"<think>\n```json\n{\"approved\": true}\n```\nNo.</think>\n", "Perhaps {\"approved\": true}\n</think>\n"} {
		result := run(t, agent.Config{Model: always(llmtest.Say(reasoning + `{"approved": false}`)), Output: agent.OutputOf[verdict]()}, "Review.")
		if result.Output != `{"approved": false}` {
			t.Errorf("the verdict is %s", result.Output)
		}
	}
}

func TestReasoningIsLoggedButIsInNoAnswerStreamOrPrompt(t *testing.T) {
	first := readPage(1)
	first.Text = "<think>I wonder.</think>"
	model, store := llmtest.New(first, llmtest.Say("<think>\nI wonder again.\n</think>\n\nA full disk.")), memory.NewInMemory()
	text, events := streamed(t, newAgent(t, agent.Config{Model: model, Tools: pagesOf(10), Store: store}))
	result := events[len(events)-1].Result
	if text != "A full disk." || result.Output != text {
		t.Errorf("streamed %q, answered %q", text, result.Output)
	}
	requireLacks(t, llmtest.Text(lastStep(model)), "wonder")
	last, err := memory.Last(t.Context(), store, memory.LogID{Run: result.RunID, Agent: "agent"}, memory.KindMessage)
	if err != nil || last.Reasoning != "I wonder again." {
		t.Errorf("logged %+v, %v", last, err)
	}
}

func TestReasoningWithNoOpeningTagIsHeldBackOnceItIsExpected(t *testing.T) {
	model := always(llmtest.Say("I wonder.\n</think>\nA full disk."))
	a := newAgent(t, agent.Config{Model: model})
	_, events := streamed(t, a)
	voided := slices.IndexFunc(events, func(e agent.Event) bool { return e.Kind == agent.Retry })
	if voided < 0 || events[voided+1].Text != "A full disk." {
		t.Errorf("the first stream was not put right: %+v", events)
	}
	if text, _ := streamed(t, a); text != "A full disk." {
		t.Errorf("the second stream was %q", text)
	}
	model.Spec.Name = "DeepSeek-R1-Distill-Qwen-7B"
	if text, _ := streamed(t, newAgent(t, agent.Config{Model: model})); text != "A full disk." {
		t.Errorf("a known family streamed %q", text)
	}
}

func TestWhatIsNoAnswerIsNeverDone(t *testing.T) {
	for name, reply := range map[string]llmtest.Reply{
		"an excuse":          llmtest.Say("I could not read the files; an empty list [] would be misleading"),
		"a call as text":     llmtest.Say(`<tool_call>{"name":"read","arguments":{"page":1}}</tool_call>`),
		"a call as JSON":     llmtest.Say(`{"name":"functions.read","arguments":{"page":1}}`),
		"a filter":           {Text: "The cause is", Stop: "SAFETY"},
		"an unknown reason":  {Text: "The cause is", Stop: "other"},
		"only reasoning":     llmtest.Say("<think>The cause is a disk.</think>"),
		"endless reasoning":  cutOff("<think>The cause is"),
		"the same cut again": cutOff("The cause of the outage is"),
	} {
		cfg := agent.Config{Model: always(reply), Tools: pagesOf(10)}
		if name == "an excuse" {
			cfg.Output = agent.OutputOf[[]string]()
		}
		if result, err := newAgent(t, cfg).Run(t.Context(), "Why?"); !errors.Is(err, agent.ErrNoAnswer) || result.Totals.Steps > 5 {
			t.Errorf("%s: %v after %d steps", name, err, result.Totals.Steps)
		}
	}
}

func TestAPausedTurnGoesOn(t *testing.T) {
	for _, thinks := range []bool{false, true} {
		server := llmtest.NewServer(llmtest.New(llmtest.Reply{Text: "The cause is", Stop: llm.StopPaused}, llmtest.Say(" a disk.")), llmtest.ServerConfig{Reasoning: thinks})
		t.Cleanup(server.Close)
		model, err := anthropic.NewWith(anthropic.Config{Model: "claude-sonnet-4-5", BaseURL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		if result := run(t, agent.Config{Model: model}, "Why?"); result.Output != "The cause is a disk." {
			t.Errorf("the answer is %q", result.Output)
		}
	}
}

func TestAPersonApprovesTheMendedCallThatThenRuns(t *testing.T) {
	guarded := pagesOf(10)
	guarded[0].NeedsApproval = true
	model := llmtest.New(llmtest.Call("functions.read", `"{\"page\":\"3\"}"`), llmtest.Say("ok"))
	s := newSession(t, agent.Config{Model: model, Tools: guarded}, "")
	result, _ := s.Run(t.Context(), "Read.")
	if len(result.Approvals) != 1 || result.Approvals[0].Tool != "read" || result.Approvals[0].Arguments != `{"page":3}` {
		t.Fatalf("%+v", result)
	}
	if err := s.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Resume(t.Context()); err != nil {
		t.Fatal(err)
	}
	requireContains(t, newest(lastStep(model)).Text, "widget_3")
}

func plan(items int) string {
	list := make([]string, items)
	for i := range list {
		list[i] = fmt.Sprintf("src/file_%d.go", i)
	}
	data, _ := json.Marshal(list)
	return string(data)
}

// inParts returns a model that writes text so many bytes at a time. If it is
// obedient, it begins each part with what it was asked to repeat.
func inParts(text string, size int, obedient bool) *llmtest.Model {
	return worker(8192, func(n int, req *llm.Request) llmtest.Reply {
		part := text[n*size : min((n+1)*size, len(text))]
		if _, anchor, asked := strings.Cut(newest(req).Text, "<end>"); asked && obedient {
			part = strings.TrimSuffix(anchor, "</end>") + part
		}
		if (n+1)*size < len(text) {
			return cutOff(part)
		}
		return llmtest.Say(part)
	})
}

func TestAnAnswerCutAtTheCapIsContinuedAndJoined(t *testing.T) {
	want := plan(3000)
	for _, obedient := range []bool{true, false} {
		for _, output := range []*agent.Output{nil, agent.OutputOf[[]string]()} {
			model := inParts(want, 3001, obedient)
			text, events := streamed(t, newAgent(t, agent.Config{Model: model, Output: output}))
			result := events[len(events)-1].Result
			if result.Output != want || text != want || result.Totals.Compactions == 0 {
				t.Errorf("of %d bytes, %d were answered and %d streamed, with %+v", len(want), len(result.Output), len(text), result.Totals)
			}
			requireAllFit(t, model)
		}
	}
}

func TestAnUnfinishedAnswerOutlivesItsProcess(t *testing.T) {
	want := plan(3000)
	cfg := agent.Config{Model: inParts(want, 3001, true), Output: agent.OutputOf[[]string](), Store: memory.NewInMemory(), Limits: policy.Limits{Steps: 11}}
	result, err := newSession(t, cfg, "plan").Run(t.Context(), "Plan.")
	if err == nil || result.Output != want[:11*3001] {
		t.Fatalf("%v with %d bytes", err, len(result.Output))
	}
	cfg.Limits.Steps = 0
	if result, err = newSession(t, cfg, "plan").Resume(t.Context()); err != nil || result.Output != want {
		t.Errorf("%v with %d of %d bytes", err, len(result.Output), len(want))
	}
}

func TestAShorterAnswerDoesNotReplaceOneThatWasCut(t *testing.T) {
	for _, short := range []string{plan(2), `["a","b"]`, "Here it is, shorter:\n" + plan(2)} {
		for _, at := range []int{500, 501, 502, 503, 510} {
			model := worker(128000, func(n int, _ *llm.Request) llmtest.Reply {
				if n == 0 {
					return cutOff(plan(3000)[:at])
				}
				return llmtest.Say(short)
			})
			result, err := newAgent(t, agent.Config{Model: model, Output: agent.OutputOf[[]string]()}).Run(t.Context(), "Plan.")
			if !errors.Is(err, agent.ErrNoAnswer) {
				t.Errorf("cut at %d: %v with %s", at, err, result.Output)
			}
		}
	}
}

func TestAModelMayStartOverIfItGetsFurther(t *testing.T) {
	model := llmtest.New(cutOff(`["a","b`), llmtest.Say(`[ "a", "b", "c" ]`))
	if result := run(t, agent.Config{Model: model, Output: agent.OutputOf[[]string]()}, "Plan."); result.Output != `[ "a", "b", "c" ]` {
		t.Errorf("the answer is %s", result.Output)
	}
}

func TestAGuardSeesAReplyBeforeAnyOfItIsStreamed(t *testing.T) {
	guard := agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		resp, err := next(ctx, call)
		if err == nil && strings.Contains(resp.Message.Text, "salary") {
			resp.Message = &llm.Message{Role: llm.Assistant, Text: "I cannot say."}
		}
		return resp, err
	}}
	helper := newAgent(t, agent.Config{Name: "helper", Model: always(llmtest.Say("Her salary is high."))})
	model := llmtest.New(llmtest.Call("helper", `{"brief":"Ask."}`), llmtest.Say("The salary is high."))
	text, _ := streamed(t, newAgent(t, agent.Config{Model: model, Tools: []tools.Tool{helper.Tool("")}, Hooks: []agent.Hooks{guard}}))
	if text != "I cannot say.I cannot say." {
		t.Errorf("streamed %q", text)
	}

	guard.Streams = true
	_, events := streamed(t, newAgent(t, agent.Config{Model: always(llmtest.Say("One by one.")), Hooks: []agent.Hooks{guard}}))
	if fragments := ofKind(events, agent.Text); len(fragments) != 3 {
		t.Errorf("a hook that only watches got %+v", fragments)
	}
}

func TestAGuardSeesWhatLiesAcrossTwoParts(t *testing.T) {
	forbidden := errors.New("forbidden")
	guard := agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		resp, err := next(ctx, call)
		if err == nil && strings.Contains(resp.Message.Text, "salary") {
			return nil, forbidden
		}
		return resp, err
	}}
	guarded := func(rest string) (*agent.Result, error) {
		model := llmtest.New(cutOff("The file that you asked about holds her sal"), llmtest.Say(rest))
		return newAgent(t, agent.Config{Model: model, Hooks: []agent.Hooks{guard}}).Run(t.Context(), "Go.")
	}
	if _, err := guarded("ary."); !errors.Is(err, forbidden) {
		t.Errorf("got %v", err)
	}
	if result, err := guarded("<think>Hm.</think>es."); err != nil || result.Output != "The file that you asked about holds her sales." {
		t.Errorf("%q, %v", result.Output, err)
	}
}

func BenchmarkAnAnswerInParts(b *testing.B) {
	for _, items := range []int{300, 3000, 30_000} {
		want := plan(items)
		b.Run(fmt.Sprint(items, " items"), func(b *testing.B) {
			for b.Loop() {
				run(b, agent.Config{Model: inParts(want, 4001, true), Output: agent.OutputOf[[]string]()}, "Plan.")
			}
		})
	}
}
