package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

func TestRunAnswersCallsAndStreamsEvents(t *testing.T) {
	model := llmtest.New(readPage(7), llmtest.Say("It is about a widget."))
	events, err := collect(t.Context(), newAgent(t, agent.Config{Model: model, Tools: pagesOf(20)}), "What is on page 7?")
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	var streamed strings.Builder
	for _, e := range events {
		if e.Kind == agent.Text {
			streamed.WriteString(e.Text)
		} else {
			kinds = append(kinds, string(e.Kind))
		}
	}
	if got, want := strings.Join(kinds, " "), "started request reply tool_started tool_finished request reply finished"; got != want {
		t.Errorf("events: %s\nwant:   %s", got, want)
	}
	result := events[len(events)-1].Result
	if result.Status != memory.Done || result.Output != "It is about a widget." || streamed.String() != result.Output || result.Totals.Steps != 2 {
		t.Errorf("result %+v after streaming %q", result, streamed.String())
	}
	requireContains(t, newest(lastStep(model)).Text, "widget_7")
}

func TestBadConfigFailsAtConstruction(t *testing.T) {
	model := llmtest.New()
	for want, cfg := range map[string]agent.Config{
		"no model":                         {},
		`did you mean "sliding_window"`:    {Model: model, Context: policy.Config{Strategy: "sliding_windw"}},
		`two tools are named "read"`:       {Model: model, Tools: append(pagesOf(1), pagesOf(1)...)},
		`"recall" is taken`:                {Model: model, Tools: []tools.Tool{tools.New("recall", "", func(context.Context, pageRequest) (string, error) { return "", nil })}},
		"limit on dollars needs a price":   {Model: model, Limits: policy.Limits{Dollars: 1}},
		"the limit on steps is -2":         {Model: model, Limits: policy.Limits{Steps: -2}},
		"leaves none for a prompt":         {Model: model, Context: policy.Config{OutputReserve: 128000}},
		"a fact needs a key":               {Model: model, Facts: []memory.Fact{{Value: "x"}}},
		"may not contain /":                {Model: model, Name: "a/b"},
		"error parsing regexp":             {Model: model, Context: policy.Config{RedactPatterns: []string{"("}}},
		"must come from OutputOf":          {Model: model, Output: &agent.Output{}},
		"it must be above 0 and at most 1": {Model: model, Context: policy.Config{CompactThreshold: 80}},
	} {
		if _, err := agent.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheModelReadsWhatWentWrongWithACall(t *testing.T) {
	ran := false
	tool := tools.New("read", "", func(_ context.Context, r pageRequest) (string, error) {
		if r.Page == 2 {
			panic("torn page")
		}
		ran = ran || r.Page == 9
		return "", errors.New("no such page")
	})
	model := llmtest.New(llmtest.Reply{Stop: llm.StopLength, Calls: []llm.ToolCall{
		{Name: "read", Arguments: `{"page":1}`}, {Name: "read", Arguments: `{"page":2}`}, {Name: "read", Arguments: `{"page":"x"}`},
		{Name: "reed", Arguments: `{}`}, {Name: "read", Arguments: `{"page":`}, {Name: "read", Arguments: `{"page":9}`},
	}}, llmtest.Say("sorry"))
	run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}}, "Read.")

	requireAllFit(t, model)
	results := lastStep(model).Messages[2:]
	for i, want := range []string{"no such page", "torn page", "page", `did you mean "read"`, "not a JSON object", "cut off"} {
		if requireContains(t, results[i].Text, want); !results[i].IsError {
			t.Errorf("result %d is not marked as an error", i)
		}
	}
	if ran {
		t.Error("the call that the output cap cut off was run")
	}
}

func TestNoCallOfARefusedReplyRuns(t *testing.T) {
	model := llmtest.New(llmtest.Reply{Calls: readPage(1).Calls, Stop: llm.StopRefusal}, llmtest.Say("sorry"))
	run(t, agent.Config{Model: model, Tools: pagesOf(10)}, "Read.")
	requireContains(t, newest(lastStep(model)).Text, "did not run")
}

func TestCallsRunSideBySideWithinTheirBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, peak atomic.Int32
		var mu sync.Mutex
		tool := reader(func(n int) string {
			mu.Lock()
			peak.Store(max(peak.Load(), running.Add(1)))
			mu.Unlock()
			<-time.After(time.Duration(10-n) * time.Second)
			running.Add(-1)
			return fmt.Sprint("page ", n)
		})
		model := llmtest.New(readPages(0, 1, 2, 3, 4, 5, 6), llmtest.Say("done"))
		run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}, ParallelTools: 3}, "Read.")
		if peak.Load() != 3 {
			t.Errorf("%d calls ran at once, want 3", peak.Load())
		}
		for i, result := range lastStep(model).Messages[2:] {
			if result.Text != fmt.Sprint("page ", i) {
				t.Errorf("result %d is %q: results must be in the order of the calls", i, result.Text)
			}
		}
	})
}

func TestTheStepLimitKeepsTheWorkAndCanBeRaised(t *testing.T) {
	model := worker(128000, reads(5))
	cfg := agent.Config{Model: model, Tools: pagesOf(10), Store: memory.NewInMemory(), Limits: policy.Limits{Steps: 3}}
	result, err := newSession(t, cfg, "job").Run(t.Context(), "Read.")
	if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != "steps" || result.Totals.Steps != 3 {
		t.Fatalf("got %v after %d steps", err, result.Totals.Steps)
	}
	cfg.Limits.Steps = 10
	if result, err = newSession(t, cfg, "job").Resume(t.Context()); err != nil || result.Totals.Steps != 6 || len(model.Requests()) != 6 {
		t.Fatalf("resumed: %v, %+v, %d requests", err, result, len(model.Requests()))
	}
}

func TestASessionGoesOnWithFurtherMessages(t *testing.T) {
	model := llmtest.New(llmtest.Say("Hello, Ada."), llmtest.Say("Ada."))
	cfg := agent.Config{Model: model, Store: memory.NewInMemory(), Limits: policy.Limits{Steps: 1}}
	if _, err := newSession(t, cfg, "chat").Run(t.Context(), "I am Ada."); err != nil {
		t.Fatal(err)
	}
	result, err := newSession(t, cfg, "chat").Run(t.Context(), "Who am I?")
	if err != nil || result.Output != "Ada." {
		t.Fatalf("%+v, %v", result, err)
	}
	requireContains(t, llmtest.Text(lastStep(model)), "I am Ada.", "Hello, Ada.", "Who am I?")
}

func TestCancellingLeavesAValidHistory(t *testing.T) {
	for _, reload := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		tool := tools.New("read", "", func(ctx context.Context, _ pageRequest) (string, error) {
			cancel()
			<-ctx.Done()
			return "", ctx.Err()
		})
		model := llmtest.New(readPages(1, 2), llmtest.Say("ok"))
		cfg := agent.Config{Model: model, Tools: []tools.Tool{tool}, ParallelTools: 1, Store: memory.NewInMemory()}
		s := newSession(t, cfg, "chat")
		if result, err := s.Run(ctx, "Read."); !errors.Is(err, context.Canceled) || result.Status != memory.Stopped {
			t.Fatalf("%+v, %v", result, err)
		}
		if reload {
			s = newSession(t, cfg, "chat")
		}
		messages, err := s.Messages(t.Context())
		if err = errors.Join(err, llmtest.Check(&llm.Request{Messages: messages})); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Run(t.Context(), "Never mind."); err != nil {
			t.Fatal(err)
		}
		requireAllFit(t, model)
		last := lastStep(model).Messages
		requireContains(t, last[2].Text, "Cancelled", "unknown")
		if last[3].Text != "Cancelled." || last[4].Text != "Never mind." {
			t.Errorf("the history ends with %q and %q", last[3].Text, last[4].Text)
		}
	}
}

func TestAnInterruptedCallRunsAgainOnlyIfItIsIdempotent(t *testing.T) {
	for _, idempotent := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		keys, ran := make(chan string, 2), map[string]bool{}
		tool := tools.New("read", "", func(ctx context.Context, _ pageRequest) (string, error) {
			keys <- tools.CallKey(ctx)
			cancel()
			return "the page", ctx.Err()
		})
		tool.Idempotent = idempotent
		model := llmtest.New(readPage(1), llmtest.Say("ok"))
		s := newSession(t, agent.Config{Model: model, Tools: []tools.Tool{tool}}, "")
		if _, err := s.Run(ctx, "Read."); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if _, err := s.Resume(t.Context()); err != nil {
			t.Fatal(err)
		}
		runs := len(keys)
		for range runs {
			ran[<-keys] = true
		}
		switch result := newest(lastStep(model)).Text; {
		case idempotent && (result != "the page" || runs != 2 || len(ran) != 1):
			t.Errorf("an idempotent call gave %q, and must run again under the same key", result)
		case !idempotent && (runs != 1 || !strings.Contains(result, "outcome is unknown")):
			t.Errorf("another call ran %d times and gave %q", runs, result)
		}
	}
}

func TestApprovalPausesUntilAPersonDecides(t *testing.T) {
	var ran []int
	tool := reader(func(n int) string {
		ran = append(ran, n)
		return "the page"
	})
	tool.NeedsApproval = true
	model := llmtest.New(readPages(1, 2), llmtest.Say("ok"))
	s := newSession(t, agent.Config{Model: model, Tools: []tools.Tool{tool}}, "")
	result, err := s.Run(t.Context(), "Read.")
	if !errors.Is(err, agent.ErrPaused) || result.Status != memory.Paused || len(result.Approvals) != 2 || ran != nil {
		t.Fatalf("%+v, %v, ran %v", result, err, ran)
	}
	yes, no := result.Approvals[0], result.Approvals[1]
	if err := errors.Join(s.Decide(t.Context(), yes, agent.Decision{Approve: true}), s.Decide(t.Context(), no, agent.Decision{Reason: "too costly"})); err != nil {
		t.Fatal(err)
	}
	if err := s.Decide(t.Context(), no, agent.Decision{Approve: true}); err == nil {
		t.Error("a denial was overturned")
	}
	if _, err := s.Resume(t.Context()); err != nil || fmt.Sprint(ran) != "[1]" {
		t.Fatalf("%v, ran %v", err, ran)
	}
	requireContains(t, newest(lastStep(model)).Text, "denied", "too costly")
}

func TestARepeatingAgentIsNudgedAndThenStopped(t *testing.T) {
	for _, period := range []int{1, 2} {
		model := worker(128000, func(n int, _ *llm.Request) llmtest.Reply { return readPage(n % period) })
		result, err := newAgent(t, agent.Config{Model: model, Tools: pagesOf(10)}).Run(t.Context(), "Read.")
		if !errors.Is(err, agent.ErrStuck) || result.Totals.Steps != 5+period {
			t.Fatalf("%v after %d steps", err, result.Totals.Steps)
		}
		requireContains(t, newest(steps(model)[2+period]).Text, "repeating")
	}

	polling := pagesOf(10)
	polling[0].Polls = true
	run(t, agent.Config{Tools: polling, Model: worker(128000, func(n int, _ *llm.Request) llmtest.Reply {
		if n == 20 {
			return llmtest.Say("ready")
		}
		return readPage(0)
	})}, "Wait.")
}

func TestTypedOutputIsRepairedABoundedNumberOfTimes(t *testing.T) {
	type report struct {
		Cause string `json:"cause"`
		Count int    `json:"count"`
	}
	model := llmtest.New(llmtest.Say("A disk."), llmtest.Say(`{"cause":"disk"}`), llmtest.Say("Here:\n```json\n{\"cause\":\"disk\",\"count\":3}\n```"))
	result := run(t, agent.Config{Model: model, Output: agent.OutputOf[report]()}, "Why?")
	if got, err := agent.Decode[report](result.Output); err != nil || got != (report{"disk", 3}) {
		t.Fatalf("%+v, %v", got, err)
	}
	requireContains(t, newest(lastStep(model)).Text, "count")

	stubborn := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say("no") })
	_, err := newAgent(t, agent.Config{Model: stubborn, Output: agent.OutputOf[report]()}).Run(t.Context(), "Why?")
	if !errors.Is(err, agent.ErrNoAnswer) || len(stubborn.Requests()) != 4 {
		t.Fatalf("%v after %d requests", err, len(stubborn.Requests()))
	}
}

func TestACutOffOrEmptyReplyIsNoAnswer(t *testing.T) {
	model := llmtest.New(llmtest.Say(" "), llmtest.Reply{Text: "The cause wa", Stop: llm.StopLength}, llmtest.Say(" "), llmtest.Say("s a disk."))
	if result := run(t, agent.Config{Model: model}, "Why?"); result.Output != "The cause was a disk." {
		t.Errorf("the answer is %q", result.Output)
	}
}

func TestTheFallbackModelTakesOverAndThePromptIsRefitted(t *testing.T) {
	primary := worker(128000, func(n int, _ *llm.Request) llmtest.Reply {
		if n == 3 {
			return llmtest.Fail(&llm.Error{Kind: llm.ErrQuota})
		}
		return readPage(n)
	})
	fallback := worker(4096, reads(0))
	fallback.Spec.Name = "small"
	result := run(t, agent.Config{Model: primary, Fallback: fallback, Tools: pagesOf(2000)}, "Read.")
	if requireAllFit(t, fallback); result.Output != "done" || result.Totals.Compactions == 0 {
		t.Errorf("%+v", result)
	}
}

func TestHooksCanCheckChangeAndRefuse(t *testing.T) {
	model := llmtest.New(readPages(1, 2), llmtest.Say("ok"))
	hooks := agent.Hooks{
		Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
			task := call.Request.Messages[0].Clone()
			task.Text = strings.ReplaceAll(task.Text, "Ada", "the customer")
			call.Request.Messages[0] = task
			return next(ctx, call)
		},
		Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
			if strings.Contains(string(call.Arguments), "2") {
				return tools.Result{}, errors.New("page 2 is private")
			}
			return next(ctx, call)
		},
	}
	run(t, agent.Config{Model: model, Tools: pagesOf(10), Hooks: []agent.Hooks{hooks}}, "Read for Ada.")
	text := llmtest.Text(lastStep(model))
	requireContains(t, text, "Read for the customer.", "widget_1", "page 2 is private")
	requireLacks(t, text, "Ada", "widget_2")

	closed := errors.New("closed")
	_, err := newAgent(t, agent.Config{Model: model, Hooks: []agent.Hooks{{
		Agent: func(context.Context, memory.LogID, agent.WorkFunc) error { return closed },
	}}}).Run(t.Context(), "Read.")
	if !errors.Is(err, closed) {
		t.Errorf("a refused agent ended with %v", err)
	}
}

func TestAnAgentAsAToolWorksWithinItsCallersRun(t *testing.T) {
	guarded := pagesOf(10)
	guarded[0].NeedsApproval = true
	inner := llmtest.New(readPage(4), llmtest.Say("Page 4 is fine."))
	helper := newAgent(t, agent.Config{Name: "checker", Model: inner, Tools: guarded})
	outer := llmtest.New(llmtest.Call("checker", `{"brief":"Check page 4."}`), llmtest.Say("All fine."))
	s := newSession(t, agent.Config{Model: outer, Tools: []tools.Tool{helper.Tool("Checks pages.")}}, "")

	result, err := s.Run(t.Context(), "Audit the ledger.")
	if !errors.Is(err, agent.ErrPaused) || len(result.Approvals) != 1 {
		t.Fatalf("%+v, %v", result, err)
	}
	if err := s.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	if result, err = s.Resume(t.Context()); err != nil || result.Output != "All fine." || len(inner.Requests()) != 2 {
		t.Fatalf("%+v, %v", result, err)
	}
	requireContains(t, newest(lastStep(outer)).Text, "Page 4 is fine.")
	requireLacks(t, llmtest.Text(lastStep(inner)), "Audit")
}

func TestLeavingTheStreamStopsTheAgent(t *testing.T) {
	s := newSession(t, agent.Config{Model: worker(128000, reads(100)), Tools: pagesOf(10)}, "")
	for event := range s.Stream(t.Context(), "Read.") {
		if event.Kind == agent.ToolFinished {
			if _, err := s.Resume(t.Context()); !errors.Is(err, memory.ErrBusy) {
				t.Errorf("a second run of a busy session: %v", err)
			}
			break
		}
	}
	if snapshot, err := s.Snapshot(t.Context()); err != nil || snapshot.Step > 2 {
		t.Fatalf("it took %d steps; %v", snapshot.Step, err)
	}
}

func TestThreeHundredToolsWorkInASmallWindow(t *testing.T) {
	var all []tools.Tool
	for i := range 300 {
		all = append(all, tools.New(fmt.Sprintf("service_%d_status", i), fmt.Sprintf("Reports on subsystem zone%dx. ", i)+prose(i, 60),
			func(context.Context, pageRequest) (string, error) { return fmt.Sprint("healthy ", i), nil }))
	}
	model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
		wanted := 299 - 13*(n/2)
		switch {
		case n == 40:
			return llmtest.Say("done")
		case n%2 == 0:
			return llmtest.Call("find_tools", fmt.Sprintf(`{"query":"status of zone%dx"}`, wanted))
		}
		for _, spec := range req.Tools {
			if spec.Name == all[wanted].Name {
				return llmtest.Call(spec.Name, `{"page":0}`)
			}
		}
		return llmtest.Fail(fmt.Errorf("%s was not loaded", all[wanted].Name))
	})
	run(t, agent.Config{Model: model, Tools: all}, "Check the zones.")
	requireAllFit(t, model)
	requireContains(t, newest(lastStep(model)).Text, "healthy 52")
}
