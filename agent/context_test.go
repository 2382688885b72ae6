package agent_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

func TestEveryRequestOfALongToolLoopFits(t *testing.T) {
	for _, strategy := range policy.Strategies() {
		t.Run(strategy, func(t *testing.T) {
			model := worker(16000, reads(30))
			result := run(t, agent.Config{Model: model, Tools: pagesOf(2000), Context: policy.Config{Strategy: strategy}}, "Read it all.")
			requireAllFit(t, model)
			if result.Totals.Compactions == 0 || result.Totals.EmergencyTruncated {
				t.Errorf("%+v", result.Totals)
			}
			summarises := slices.Contains([]string{policy.Smart, policy.Summarize, policy.Conversation}, strategy)
			if got := len(summaries(model)) > 0; got != summarises {
				t.Errorf("asked for a summary: %v", got)
			}
			requireContains(t, llmtest.Text(lastStep(model)), "Read it all.", prose(28, 2000), prose(29, 2000), "recall")
		})
	}
}

func TestAGiantResultIsCappedAndABatchSharesTheCap(t *testing.T) {
	model := llmtest.New(readPage(0), readPages(1, 2, 3, 4), llmtest.Say("done"))
	model.Spec.Window = 131072
	sizes := []int{380000, 11000, 11000, 50, 380000}
	run(t, agent.Config{Model: model, Tools: []tools.Tool{reader(func(n int) string { return prose(n, sizes[n]) })}}, "Read.")

	messages := lastStep(model).Messages
	requireContains(t, messages[2].Text, "widget_0", "tokens left out; recall handle=")
	batch := 0
	for _, result := range messages[4:] {
		batch += tokens.For("").Count(result.Text)
	}
	if single := tokens.For("").Count(messages[2].Text); single > 12000 || batch > 12000 || batch < 11000 || messages[6].Text != prose(3, 50) {
		t.Errorf("one result has %d tokens and a batch %d; the small one is %q", single, batch, messages[6].Text)
	}
}

func TestEachToolChoosesItsShape(t *testing.T) {
	rows := []string{"id,name"}
	for i := range 40 {
		rows = append(rows, fmt.Sprintf("%d,row%d", i, i))
	}
	long := prose(0, 3000) + "THE END"
	for shape, want := range map[tools.Shape]struct{ text, has, lacks string }{
		tools.Start:    {long, "widget_0", "THE END"},
		tools.StartEnd: {long, "THE END", summaryText},
		tools.Summary:  {long, summaryText, "THE END"},
		tools.Table:    {strings.Join(rows, "\n"), "39,row39", "20,row20"},
	} {
		tool := reader(func(int) string { return want.text })
		tool.Shape, tool.MaxTokens = shape, 500
		model := worker(128000, reads(1))
		run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}}, "Read.")
		requireContains(t, newest(lastStep(model)).Text, want.has, "recall handle=")
		requireLacks(t, newest(lastStep(model)).Text, want.lacks)
	}
}

func TestARequestThatAHookEnlargesIsStoppedAtTheGate(t *testing.T) {
	model := worker(8192, reads(0))
	_, err := newAgent(t, agent.Config{Model: model, Hooks: []agent.Hooks{{
		Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
			call.Request.Messages = append(call.Request.Messages, &llm.Message{Role: llm.User, Text: prose(0, 9000)})
			return next(ctx, call)
		},
	}}}).Run(t.Context(), "Hello.")
	if _, ok := errors.AsType[*policy.FitError](err); !ok || len(model.Requests()) > 0 {
		t.Fatalf("%v after %d requests", err, len(model.Requests()))
	}
}

func TestASmallSummaryModelIsGivenChunksThatFit(t *testing.T) {
	for name, size := range map[string]int{"many messages": 2000, "messages larger than a chunk": 11000} {
		t.Run(name, func(t *testing.T) {
			small := worker(8000, nil)
			small.Spec.Name = "small"
			model := worker(128000, reads(110000/size))
			run(t, agent.Config{Model: model, Tools: pagesOf(size), Context: policy.Config{Strategy: policy.Summarize, SummaryModel: small}}, "Read.")
			requireAllFit(t, small)
			var read strings.Builder
			for _, req := range small.Requests() {
				read.WriteString(llmtest.Text(req))
			}
			requireContains(t, read.String(), "Page 0 ", "Page 1 ", "Page 3 ", "Summary so far: "+summaryText)
			requireContains(t, llmtest.Text(lastStep(model)), summaryText)
			if len(summaries(model)) > 0 {
				t.Error("the agent's own model was asked for a summary")
			}
		})
	}
}

func TestAFailedSummaryIsNeverCommitted(t *testing.T) {
	for name, reply := range map[string]llmtest.Reply{
		"rate limit":     llmtest.Fail(&llm.Error{Kind: llm.ErrRateLimit, Message: "BROKEN"}),
		"dropped stream": {Text: "BROKEN half", Err: &llm.Error{Kind: llm.ErrUnavailable}},
		"cut off":        {Text: "BROKEN half", Stop: llm.StopLength},
		"a call":         {Text: "BROKEN", Calls: readPage(0).Calls},
		"empty":          {},
	} {
		t.Run(name, func(t *testing.T) {
			model := workerWith(16000, reads(8), func(context.Context, *llm.Request) llmtest.Reply { return reply })
			a := newAgent(t, agent.Config{
				Model: model, Tools: pagesOf(2000), Context: policy.Config{Strategy: policy.Summarize},
				Client: llm.NewClient(llm.ClientConfig{MaxAttempts: 1}),
			})
			events, err := collect(t.Context(), a, "Read.")
			if err != nil || len(ofKind(events, agent.Warning)) == 0 {
				t.Fatalf("%v, with %d warnings", err, len(ofKind(events, agent.Warning)))
			}
			requireLacks(t, llmtest.Text(lastStep(model)), "BROKEN")
			requireContains(t, llmtest.Text(lastStep(model)), "read(0)", "widget_0")
		})
	}
}

func TestOverheadThatCannotFitFailsEarlyWithItsSegments(t *testing.T) {
	model := worker(32000, reads(0))
	_, err := newAgent(t, agent.Config{Model: model, Instructions: prose(0, 29000), Rules: []string{"Be brief."}}).Run(t.Context(), "Hello.")
	fit, ok := errors.AsType[*policy.FitError](err)
	if !ok || !errors.Is(err, llm.ErrOverflow) || fit.Used.System < 29000 || fit.Used.Rules == 0 || len(model.Requests()) > 0 {
		t.Fatalf("%v after %d requests", err, len(model.Requests()))
	}
	requireContains(t, err.Error(), "system 29,0", "tool schemas")
}

func TestOverheadAboveTheThresholdDoesNotCompactForEver(t *testing.T) {
	model := worker(32000, reads(10))
	result := run(t, agent.Config{Model: model, Instructions: prose(0, 21000), Tools: pagesOf(10)}, "Read.")
	if result.Totals.Compactions > 1 || len(summaries(model)) > 0 {
		t.Errorf("%d compactions and %d summaries, for next to nothing", result.Totals.Compactions, len(summaries(model)))
	}
}

func TestEndlessOverflowsShrinkStrictlyAndEndInAnError(t *testing.T) {
	model := worker(128000, func(n int, _ *llm.Request) llmtest.Reply {
		if n < 3 {
			return readPage(n)
		}
		return llmtest.Fail(&llm.Error{Kind: llm.ErrOverflow, Message: "please reduce the length"})
	})
	_, err := newAgent(t, agent.Config{Model: model, Tools: pagesOf(2000)}).Run(t.Context(), "Read.")
	refused := steps(model)[3:]
	if !errors.Is(err, llm.ErrOverflow) || len(refused) < 2 || len(refused) > 7 {
		t.Fatalf("%v after %d refusals", err, len(refused))
	}
	for i := 1; i < len(refused); i++ {
		if sizeOf(refused[i]) >= sizeOf(refused[i-1]) {
			t.Errorf("retry %d has %d tokens, after %d", i, sizeOf(refused[i]), sizeOf(refused[i-1]))
		}
	}
}

// boastful claims a larger window than its model has.
type boastful struct{ llm.Model }

func (b boastful) Info() llm.Info {
	info := b.Model.Info()
	info.Window = 128000
	return info
}

func TestOneOverflowTeachesTheRealWindow(t *testing.T) {
	model := worker(20000, reads(40))
	events, err := collect(t.Context(), newAgent(t, agent.Config{Model: boastful{model}, Tools: pagesOf(2000)}), "Read.")
	if retries := ofKind(events, agent.Retry); err != nil || len(retries) != 1 {
		t.Fatalf("%v after %d retries", err, len(retries))
	}
}

func TestSilentTruncationIsNoticedAndMended(t *testing.T) {
	t.Run("large steps", func(t *testing.T) { readDespiteTruncation(t, 20, 700, 2) })
	t.Run("small steps", func(t *testing.T) { readDespiteTruncation(t, 80, 100, 4) })
}

func readDespiteTruncation(t *testing.T, length, size, tolerated int) {
	t.Helper()
	const served = 4096
	pages, blind := 0, 0
	model := worker(32000, func(_ int, req *llm.Request) llmtest.Reply {
		seen := &llm.Request{Tools: req.Tools, Messages: req.Messages}
		for sizeOf(seen) > served {
			seen.Messages = seen.Messages[1:]
		}
		if len(seen.Messages) < len(req.Messages) {
			blind++
		}
		reply := reads(length)(pages, req)
		pages++
		reply.Usage = llm.Usage{Input: sizeOf(seen), Output: 10}
		return reply
	})
	model.Spec.Price = &llm.Price{Input: 1}
	if run(t, agent.Config{Model: model, Tools: pagesOf(size)}, "Read."); blind == 0 || blind > tolerated {
		t.Errorf("%d requests were truncated", blind)
	}
}

func TestCountsAreCorrectedByTheProvidersUsage(t *testing.T) {
	// A tokenizer that makes half as many tokens again of this Chinese text.
	chinese := strings.Repeat("上下文管理决定代理在接近模型上限时如何压缩历史。", 60)
	over := 0
	model := worker(20000, func(n int, req *llm.Request) llmtest.Reply {
		reply := reads(60)(n, req)
		if reply.Usage = (llm.Usage{Input: sizeOf(req) * 3 / 2, Output: 10}); reply.Usage.Input+req.MaxOutput > 20000 {
			over++
		}
		return reply
	})
	run(t, agent.Config{Model: model, Context: policy.Config{Strategy: policy.Truncate}, Tools: []tools.Tool{reader(func(n int) string { return fmt.Sprint(n, chinese) })}}, "读。")
	if over > 0 {
		t.Errorf("%d requests were too large as the provider counts", over)
	}
}

func TestTheCutIsChosenByTokensAndGoesFarDown(t *testing.T) {
	tool := reader(func(n int) string {
		if n < 62 {
			return fmt.Sprint("ok ", n)
		}
		return prose(n, 2500)
	})
	a := newAgent(t, agent.Config{Model: worker(32000, reads(70)), Tools: []tools.Tool{tool}, Context: policy.Config{Strategy: policy.Truncate}})
	events, err := collect(t.Context(), a, "Read.")
	compactions := ofKind(events, agent.Compacted)
	if err != nil || len(compactions) != 1 || compactions[0].Compaction.After > compactions[0].Compaction.Before*6/10 {
		t.Fatalf("%v, %+v", err, compactions)
	}
}

func TestASummaryIsARecordWithRealTurnsAfterIt(t *testing.T) {
	model := worker(16000, reads(12))
	run(t, agent.Config{Model: model, Instructions: "Read.", Tools: pagesOf(2000)}, "Go.")
	req := lastStep(model)
	at := slices.IndexFunc(req.Messages, func(m *llm.Message) bool { return strings.Contains(m.Text, summaryText) })
	if at < 0 || req.Messages[at].Role != llm.User || !strings.HasPrefix(req.Messages[at].Text, "[Record") || newest(req).Text != prose(11, 2000) {
		t.Fatalf("the prompt is:\n%s", llmtest.Text(req))
	}
}

func TestRulesSkillsAndFactsOutliveEveryCompaction(t *testing.T) {
	model := worker(16000, reads(30))
	result := run(t, agent.Config{
		Model: model, Tools: pagesOf(2000), Rules: []string{"Write dates as DD.MM.YYYY."},
		Skills: []agent.Skill{{Name: "citing", Text: "Cite as file:line."}}, Facts: []memory.Fact{{Key: "customer", Value: "C-4471"}},
	}, "Read.")
	if result.Totals.Compactions < 3 {
		t.Fatalf("only %d compactions", result.Totals.Compactions)
	}
	for _, req := range steps(model) {
		requireContains(t, llmtest.Text(req), "Write dates as DD.MM.YYYY.", "Cite as file:line.", "customer: C-4471")
	}
}

func TestTheNewestRequestStaysAndSoDoesTheAnswerBeforeIt(t *testing.T) {
	model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
		if n == 0 {
			return llmtest.Say("Invoices sent.")
		}
		return reads(14)(n, req)
	})
	s := newSession(t, agent.Config{Model: model, Tools: pagesOf(2000)}, "")
	for _, request := range []string{"Send the invoices.", "Now audit the refunds."} {
		if _, err := s.Run(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	text := llmtest.Text(lastStep(model))
	finished, current := strings.Index(text, "Send the invoices.\nInvoices sent.\n"), strings.Index(text, "Now audit the refunds.")
	if len(summaries(model)) == 0 || finished < 0 || current < finished {
		t.Fatalf("the prompt is:\n%.3000s", text)
	}
}

func TestFailedAttemptsOutliveASummary(t *testing.T) {
	tool := tools.New("read", "", func(_ context.Context, r pageRequest) (string, error) {
		if r.Page == 1 {
			return "", errors.New("permission denied")
		}
		return prose(r.Page, 2000), nil
	})
	model := worker(16000, reads(20))
	run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}}, "Read.")
	requireContains(t, llmtest.Text(lastStep(model)), summaryText, "read(1) failed: permission denied")
}

func TestAMessageThatArrivesDuringASummaryIsKept(t *testing.T) {
	var s *agent.Session
	posted := false
	model := workerWith(16000, reads(8), func(context.Context, *llm.Request) llmtest.Reply {
		if !posted {
			posted = s.Post(agent.Message{Text: "Skip the appendix."}) == nil
		}
		return llmtest.Say(summaryText)
	})
	s = newSession(t, agent.Config{Model: model, Tools: pagesOf(2000)}, "")
	if _, err := s.Run(t.Context(), "Read."); err != nil {
		t.Fatal(err)
	}
	all := model.Requests()
	next := all[slices.IndexFunc(all, isSummary)+1]
	if requireContains(t, llmtest.Text(next), summaryText); newest(next).Text != "Skip the appendix." {
		t.Errorf("the request after the summary ends with %.50q", newest(next).Text)
	}
}

func TestASlidingWindowKeepsABatchWhole(t *testing.T) {
	model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
		if n == 6 {
			return readPages(10, 11, 12, 13, 14, 15, 16, 17, 18, 19)
		}
		return reads(9)(n, req)
	})
	tool := reader(func(n int) string { return prose(n, map[bool]int{true: 1300, false: 50}[n < 10]) })
	run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}, Context: policy.Config{Strategy: policy.SlidingWindow, WindowMessages: 6}}, "Read.")
	requireAllFit(t, model)
	requireContains(t, llmtest.Text(lastStep(model)), "Page 10 ", "Page 19 ")
	requireLacks(t, llmtest.Text(lastStep(model)), "Page 5 ")
}

func TestThePrefixChangesSeldomAndASummaryReusesIt(t *testing.T) {
	model := worker(128000, reads(150))
	result := run(t, agent.Config{Model: model, Tools: pagesOf(500)}, "Read.")
	var previous *llm.Request
	rewrites := 0
	for _, req := range model.Requests() {
		if isSummary(req) {
			cached := &llm.Request{Messages: req.Messages[:len(req.Messages)-1], Tools: req.Tools}
			if !extends(previous, cached) {
				t.Fatal("a summary request does not start with what the provider has cached")
			}
			continue
		}
		if previous != nil && !extends(req, previous) {
			rewrites++
		}
		previous = req
	}
	if rewrites != result.Totals.Compactions || rewrites == 0 || rewrites > 150/10 || len(summaries(model)) == 0 {
		t.Errorf("%d rewrites, %d compactions and %d summaries in 150 steps", rewrites, result.Totals.Compactions, len(summaries(model)))
	}
}

func TestTheVerbatimTailAndTheTriggerCanBeSet(t *testing.T) {
	model := worker(128000, reads(100))
	a := newAgent(t, agent.Config{Model: model, Tools: pagesOf(1000), Context: policy.Config{WorkingTokens: 30000, RecentTokens: 9000}})
	events, err := collect(t.Context(), a, "Read.")
	if err != nil || len(ofKind(events, agent.Compacted)) < 2 {
		t.Fatalf("%v, %d compactions", err, len(ofKind(events, agent.Compacted)))
	}
	for _, e := range ofKind(events, agent.Compacted) {
		if c := e.Compaction; c.Before < 30000 || c.After < 9000 || c.After > c.Before*4/5 {
			t.Errorf("%+v", c)
		}
	}
}

func TestTheWorkingLimitGrowsForAnAgentThatRereads(t *testing.T) {
	// It works on twelve pages, 24,000 tokens, and reads whichever it cannot see.
	model := worker(128000, func(_ int, req *llm.Request) llmtest.Reply {
		text := llmtest.Text(req)
		for n := range 12 {
			if !strings.Contains(text, prose(n, 2000)) {
				return readPage(n)
			}
		}
		return llmtest.Say("compared")
	})
	if result := run(t, agent.Config{Model: model, Tools: pagesOf(2000)}, "Compare the pages."); result.Totals.Steps > 30 {
		t.Errorf("it took %d steps", result.Totals.Steps)
	}
}

func TestEpisodesMergeAndKeepTheNamesInUse(t *testing.T) {
	model := worker(32000, func(n int, req *llm.Request) llmtest.Reply {
		if n == 2 {
			return llmtest.Reply{Text: "The fault is in billing/refund_v2.go.", Calls: readPage(n).Calls}
		}
		return reads(190)(n, req)
	})
	s := newSession(t, agent.Config{Model: model, Tools: pagesOf(2500)}, "")
	result, err := s.Run(t.Context(), "Read.")
	snapshot, snapshotErr := s.Snapshot(t.Context())
	if err = errors.Join(err, snapshotErr); err != nil || result.Totals.Compactions < 20 || snapshot.Episodes > 10 {
		t.Fatalf("%v, %d compactions, %d episodes", err, result.Totals.Compactions, snapshot.Episodes)
	}
	requireContains(t, llmtest.Text(lastStep(model)), "#2-#", "billing/refund_v2.go", "widget_0", "widget_100")
}

func TestAReopenedLogGivesTheSamePrompt(t *testing.T) {
	for _, pages := range []int{30, 75, 190} {
		cfg := agent.Config{Model: worker(128000, reads(pages)), Tools: pagesOf(1500), Store: memory.NewInMemory()}
		live := newSession(t, cfg, "job")
		_, runErr := live.Run(t.Context(), "Read.")
		want, err1 := live.Messages(t.Context())
		got, err2 := newSession(t, cfg, "job").Messages(t.Context())
		if err := errors.Join(runErr, err1, err2); err != nil || !slices.Equal(got, want) {
			t.Errorf("after %d pages: %v; %d messages, want %d", pages, err, len(got), len(want))
		}
	}
}

func TestCriticalTurnsStayVerbatim(t *testing.T) {
	contract := tools.New("contract", "", func(context.Context, struct{}) (string, error) { return prose(999, 300), nil })
	contract.Critical = true
	for _, strategy := range []string{policy.NonDestructive, policy.PruneTools, policy.Smart, policy.Summarize, policy.Truncate} {
		model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
			if n == 0 {
				return llmtest.Call("contract", "{}")
			}
			return reads(20)(n, req)
		})
		s := newSession(t, agent.Config{Model: model, Tools: append(pagesOf(2000), contract), Context: policy.Config{Strategy: strategy}}, "")
		if err := errors.Join(s.Post(agent.Message{Text: "Read."}), s.Post(agent.Message{Text: prose(888, 300), Critical: true})); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Run(t.Context(), "Go on."); err != nil {
			t.Fatal(err)
		}
		check := requireContains
		if strategy == policy.Truncate {
			check = requireLacks
		}
		check(t, llmtest.Text(lastStep(model)), prose(999, 300), prose(888, 300))
	}
}

func TestConversationAnalyzers(t *testing.T) {
	const byModel, byRule = "Topic: from the model", "Decisions: We will use Postgres."
	for _, c := range []struct {
		config  policy.Config
		failing bool
		want    string
	}{
		{policy.Config{Strategy: policy.Conversation}, false, byModel},
		{policy.Config{Strategy: policy.Conversation}, true, byRule},
		{policy.Config{Strategy: policy.Conversation, ConversationAnalyzer: "Rule-Based"}, false, byRule},
		{policy.Config{Strategy: policy.Conversation, ConversationAnalyzer: policy.LLMOnly}, true, "read(0)"},
		{policy.Config{ConversationCompaction: true}, false, byModel},
		{policy.Config{Strategy: policy.Conversation, ConversationMinRatio: 0.99}, false, summaryText},
	} {
		model := workerWith(16000, func(n int, req *llm.Request) llmtest.Reply {
			if n == 0 {
				return llmtest.Reply{Text: "We will use Postgres.", Calls: readPage(n).Calls}
			}
			return reads(6)(n, req)
		}, func(_ context.Context, req *llm.Request) llmtest.Reply {
			switch {
			case c.failing:
				return llmtest.Reply{}
			case strings.Contains(newest(req).Text, "Open items:"):
				return llmtest.Say(byModel)
			}
			return llmtest.Say(summaryText)
		})
		run(t, agent.Config{Model: model, Tools: pagesOf(2000), Context: c.config}, "Plan the migration.")
		requireContains(t, llmtest.Text(lastStep(model)), c.want)
	}
}

type strategyFunc func(policy.Situation) (policy.Plan, error)

func (strategyFunc) Name() string                                   { return "mine" }
func (f strategyFunc) Plan(s policy.Situation) (policy.Plan, error) { return f(s) }

func TestAFaultyStrategyIsFollowedByAnEmergencyTruncation(t *testing.T) {
	for name, strategy := range map[string]strategyFunc{
		"fails":         func(policy.Situation) (policy.Plan, error) { return policy.Plan{}, errors.New("no idea") },
		"panics":        func(policy.Situation) (policy.Plan, error) { panic("no idea") },
		"does nothing":  func(policy.Situation) (policy.Plan, error) { return policy.Plan{}, nil },
		"cuts too much": func(s policy.Situation) (policy.Plan, error) { return policy.Plan{Fold: len(s.Turns)}, nil },
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			model := worker(16000, reads(12))
			a := newAgent(t, agent.Config{Model: model, Tools: pagesOf(2000), Context: policy.Config{Custom: strategy}, Logger: zerolog.New(&log)})
			events, err := collect(t.Context(), a, "Read.")
			if err != nil || !events[len(events)-1].Totals.EmergencyTruncated || len(summaries(model)) > 0 {
				t.Fatalf("%v, %+v", err, events[len(events)-1].Totals)
			}
			for _, e := range ofKind(events, agent.Compacted) {
				if e.Compaction.After > 12000*8/10 {
					t.Errorf("%+v", e.Compaction)
				}
			}
			requireAllFit(t, model)
			requireContains(t, log.String(), `"level":"error"`, "strategy mine", `"emergency_truncated":true`)
		})
	}
}

func TestGiantRepliesAreClippedToValidJSON(t *testing.T) {
	model := worker(8192, func(n int, _ *llm.Request) llmtest.Reply {
		if n == 0 {
			return llmtest.Reply{Text: prose(0, 64000), Calls: []llm.ToolCall{{Name: "write", Arguments: fmt.Sprintf(`{"text":%q}`, prose(1, 30000))}}}
		}
		return llmtest.Say("done")
	})
	written := ""
	write := tools.New("write", "", func(_ context.Context, in map[string]string) (string, error) {
		written = in["text"]
		return "written", nil
	})
	result := run(t, agent.Config{Model: model, Tools: []tools.Tool{write}}, "Write.")
	if requireAllFit(t, model); written != prose(1, 30000) || result.Totals.EmergencyTruncated {
		t.Errorf("the tool got %d bytes; %+v", len(written), result.Totals)
	}
	requireContains(t, lastStep(model).Messages[1].Calls[0].Arguments, `{"text":"Page 1 `, "recall handle=2")
}

func TestImagesAreCountedBySizeAndLeaveFirst(t *testing.T) {
	var picture bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&picture, image.NewGray(image.Rect(0, 0, 1024, 1024))); err != nil {
		t.Fatal(err)
	}
	camera := tools.New("read", "", func(_ context.Context, r pageRequest) (tools.Result, error) {
		return tools.Result{Text: fmt.Sprint("Shot ", r.Page, "."), Images: []llm.Image{{MediaType: "image/png", Data: picture.Bytes()}}}, nil
	})
	model := worker(16000, reads(16))
	result := run(t, agent.Config{Model: model, Tools: []tools.Tool{camera}, Context: policy.Config{Strategy: policy.Summarize}}, "Look.")
	req := lastStep(model)
	if requireAllFit(t, model); result.Totals.Compactions == 0 || result.Totals.Compactions > 3 || len(newest(req).Images) != 1 || len(summaries(model)) > 0 {
		t.Errorf("%+v", result.Totals)
	}
	requireContains(t, llmtest.Text(req), "Shot 0.\n[… 1 images left out; recall handle=")
}

func TestOffCutsNothingAndAddsNothing(t *testing.T) {
	model := llmtest.New(readPage(0), llmtest.Say("done"))
	run(t, agent.Config{Model: model, Tools: pagesOf(50000), Context: policy.Config{Strategy: " OFF "}}, "Read.")
	if req := lastStep(model); len(req.Tools) != 1 || newest(req).Text != prose(0, 50000) {
		t.Errorf("%d tools, and a result of %d bytes", len(req.Tools), len(newest(req).Text))
	}
}

func TestASummariserThatHangsIsGivenUpOn(t *testing.T) {
	model := workerWith(16000, reads(8), func(ctx context.Context, _ *llm.Request) llmtest.Reply {
		<-ctx.Done()
		return llmtest.Fail(ctx.Err())
	})
	run(t, agent.Config{Model: model, Tools: pagesOf(2000), Context: policy.Config{SummaryTimeout: time.Millisecond}}, "Read.")
	requireContains(t, llmtest.Text(lastStep(model)), "widget_0")
}
