package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

var vocabulary = strings.Fields("river stone market winter garden letter bridge window paper engine silver morning forest table " +
	"ticket harbor yellow mountain coffee doctor island pocket summer castle animal button circle dinner energy family")

// document returns about size tokens of lines that no other document has.
func document(n, size int) string {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var b strings.Builder
	for i := range size {
		b.WriteString(vocabulary[random.IntN(len(vocabulary))])
		if i%12 == 11 {
			b.WriteByte('\n')
		} else {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

func documentsOf(size int) []tools.Tool {
	return []tools.Tool{reader(func(n int) string { return document(n, size) })}
}

// thinksAndReads returns a step that reasons at some length, and reads a page.
func thinksAndReads(n int) llmtest.Reply {
	return llmtest.Reply{Text: fmt.Sprint(n, strings.Repeat(" Perhaps this is not it.", 20)), Calls: readPage(n).Calls}
}

// works returns so many steps of reasoning and reading, some of which are replaced.
func works(length int, replaced map[int]llmtest.Reply) func(int, *llm.Request) llmtest.Reply {
	return func(n int, _ *llm.Request) llmtest.Reply {
		if reply, ok := replaced[n]; ok {
			return reply
		}
		if n >= length {
			return llmtest.Say("done")
		}
		return thinksAndReads(n)
	}
}

func TestUnderTheFloorNothingLeavesThePrompt(t *testing.T) {
	for window, floor := range map[int]int{1_000_000: 32000, 128000: 32000, 32000: 12000} {
		model := worker(window, works(150, nil))
		result := run(t, agent.Config{Model: model, Tools: documentsOf(500)}, "Work.")
		all := steps(model)
		for i := 1; i < len(all); i++ {
			const oneStep = 800
			if !extends(all[i], all[i-1]) && sizeOf(all[i-1])+oneStep < floor {
				t.Errorf("window %d: a prompt of %d tokens was rewritten", window, sizeOf(all[i-1]))
			}
		}
		if result.Totals.Reasons.Saving == 0 {
			t.Errorf("window %d: %+v", window, result.Totals)
		}
	}
}

func TestWhatIsGatheredForAReportIsThereWhenItIsWritten(t *testing.T) {
	for remark, documents := range map[string]int{"Now the next one.": 10, "Next.": 30, strings.Repeat("Прочитано, перехожу дальше. ", 8): 30} {
		model := worker(128000, func(n int, req *llm.Request) llmtest.Reply {
			reply := reads(documents)(n, req)
			reply.Text = remark
			return reply
		})
		run(t, agent.Config{Model: model, Tools: documentsOf(2200)}, "Read them all, and write a report.")
		for n := range documents {
			requireContains(t, llmtest.Text(lastStep(model)), document(n, 2200))
		}
	}
}

func TestAResultThatIsQuotedStaysWhileItsNeighboursGo(t *testing.T) {
	quote := llmtest.Reply{Text: "The fault is here: " + document(1, 500)[:300], Calls: readPage(1000).Calls}
	model := worker(128000, works(120, map[int]llmtest.Reply{4: quote, 60: quote}))
	result := run(t, agent.Config{Model: model, Tools: documentsOf(500)}, "Work.")
	prompt := llmtest.Text(lastStep(model))
	requireContains(t, prompt, document(1, 500), "read(2) → ")
	requireLacks(t, prompt, document(0, 500), document(2, 500))
	if result.Totals.Compactions < 2 {
		t.Errorf("%+v", result.Totals)
	}
}

func TestWhatIsFetchedAgainStaysAndNothingElseDoesForItsSake(t *testing.T) {
	for name, again := range map[string]llmtest.Reply{"by its call": readPage(0), "by its handle": llmtest.Call("recall", `{"handle":4}`)} {
		model := worker(128000, works(150, map[int]llmtest.Reply{85: again}))
		result := run(t, agent.Config{Model: model, Tools: documentsOf(500)}, "Work.")
		all := steps(model)
		requireLacks(t, llmtest.Text(all[85]), document(0, 500))
		requireContains(t, llmtest.Text(all[150]), document(0, 500))
		requireLacks(t, llmtest.Text(all[150]), document(86, 500))
		if result.Totals.Refetches != 1 {
			t.Errorf("%s: %+v", name, result.Totals)
		}
	}
}

func TestAResultThatTheModelHasNotActedOnIsSummarisedOrStays(t *testing.T) {
	for _, summary := range []string{summaryText, ""} {
		model := workerWith(128000, works(100, nil), func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(summary) })
		run(t, agent.Config{Model: model, Tools: documentsOf(500)}, "Work.")
		prompt := llmtest.Text(lastStep(model))
		if stayed := strings.Contains(prompt, document(0, 500)); stayed == strings.Contains(prompt, summaryText) || stayed != (summary == "") {
			t.Errorf("with the summary %q, the first result stayed: %v", summary, stayed)
		}
	}
}

func TestTheUsersWordsStayVerbatim(t *testing.T) {
	const rule = "Never email the customer."
	for _, strategy := range []string{policy.Smart, policy.Summarize, policy.Conversation} {
		model := worker(32000, func(n int, _ *llm.Request) llmtest.Reply {
			if n%2 == 0 {
				return readPage(n)
			}
			return llmtest.Say(document(n, 300))
		})
		requests := []string{"Hello.", rule}
		for n := range 100 {
			requests = append(requests, fmt.Sprintf("Look up order %d.", n))
		}
		converse(t, newSession(t, agent.Config{Model: model, Tools: documentsOf(500), Context: policy.Config{Strategy: strategy}}, ""), requests...)
		var said []string
		for _, m := range lastStep(model).Messages {
			if m.Role == llm.User && !strings.HasPrefix(m.Text, "[Record") {
				said = append(said, m.Text)
			}
		}
		if !slices.Equal(said, requests) || len(summaries(model)) == 0 {
			t.Errorf("%s: after %d summaries the user has said %q", strategy, len(summaries(model)), said)
		}
	}
}

func TestTheOldestWordsOfAWordyUserGoThroughASummaryOfRules(t *testing.T) {
	model := worker(32000, func(int, *llm.Request) llmtest.Reply { return llmtest.Say("Noted.") })
	requests := []string{"Hello."}
	for n := range 40 {
		requests = append(requests, document(n, 1000))
	}
	converse(t, newSession(t, agent.Config{Model: model}, ""), requests...)
	requireAllFit(t, model)
	requireContains(t, newest(summaries(model)[0]).Text, "standing rules")
	requireContains(t, llmtest.Text(lastStep(model)), append(requests[37:], summaryText)...)
}

func TestAnUnfinishedRequestStaysHoweverLong(t *testing.T) {
	request := document(999, 3000) + "Never touch production."
	var s *agent.Session
	model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
		if n == 3 {
			if err := s.Post(agent.Message{Text: "thanks, keep going"}); err != nil {
				return llmtest.Fail(err)
			}
		}
		return answersFirst(1, 40)(n, req)
	})
	s = newSession(t, agent.Config{Model: model, Tools: documentsOf(1000)}, "")
	converse(t, s, "Hello.", request)
	requireContains(t, llmtest.Text(lastStep(model)), request, "thanks, keep going", summaryText)
}

func TestWhatWasChangedStaysOnRecord(t *testing.T) {
	type file struct {
		Text string `json:"text"`
		Path string `json:"path"`
	}
	write := tools.New("write", "", func(context.Context, file) (string, error) { return document(0, 100), nil })
	write.Changes = true
	writes, paths := map[int]llmtest.Reply{}, []string{}
	for n := 0; n < 300; n += 10 {
		path := fmt.Sprintf("reports/a rather long name for a folder/and another for the quarter/summary %d", n)
		writes[n], paths = llmtest.Call("write", fmt.Sprintf(`{"text":%q,"path":%q}`, document(n, 300), path)), append(paths, path)
	}
	for _, strategy := range []string{policy.Smart, policy.Summarize, policy.Conversation} {
		model := worker(32000, works(300, writes))
		run(t, agent.Config{Model: model, Tools: append(documentsOf(500), write), Context: policy.Config{Strategy: strategy}, Limits: policy.NoLimits()}, "Work.")
		requireContains(t, llmtest.Text(lastStep(model)), paths...)
	}
}

func TestNothingNamesRecallToAModelThatHasNone(t *testing.T) {
	for _, strategy := range policy.Strategies() {
		tool := reader(func(n int) string { return document(n, 500+n%5*2000) })
		model := worker(16000, works(30, nil))
		run(t, agent.Config{Model: model, Tools: []tools.Tool{tool}, DisableMemoryTools: true, Context: policy.Config{Strategy: strategy}}, "Work.")
		requireContains(t, llmtest.Text(lastStep(model)), "left out")
		for _, req := range model.Requests() {
			requireLacks(t, llmtest.Text(req), "recall")
		}
	}
}

func TestAResumedAgentKeepsAndDropsWhatOneThatNeverStoppedDoes(t *testing.T) {
	quote := llmtest.Reply{Text: document(1, 500)[:300], Calls: readPage(1000).Calls}
	script := works(140, map[int]llmtest.Reply{4: quote, 70: quote, 90: readPage(0)})
	whole := worker(128000, script)
	run(t, agent.Config{Model: whole, Tools: documentsOf(500)}, "Work.")

	var stop context.CancelFunc
	stopping := worker(128000, script)
	config := agent.Config{Model: stopping, Tools: documentsOf(500), Store: memory.NewInMemory(), Hooks: []agent.Hooks{{
		Tool: func(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
			if call.Step%7 == 0 {
				defer stop()
			}
			return next(ctx, call)
		},
	}}}
	if err := newSession(t, config, "job").Post(agent.Message{Text: "Work."}); err != nil {
		t.Fatal(err)
	}
	for status := memory.Stopped; status == memory.Stopped; {
		var ctx context.Context
		ctx, stop = context.WithCancel(t.Context())
		result, _ := newSession(t, config, "job").Resume(ctx)
		status = result.Status
		stop()
	}
	handles := regexp.MustCompile(`(#|handle=)\d+`) // each stop takes a place in the log
	got, want := handles.ReplaceAllString(llmtest.Text(lastStep(stopping)), ""), handles.ReplaceAllString(llmtest.Text(lastStep(whole)), "")
	if got != want {
		t.Errorf("the last prompt has %d bytes, and without stops %d", len(got), len(want))
	}
}
