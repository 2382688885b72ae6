package agent_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// randomText draws text of a kind that has broken other runtimes' counts.
func randomText(t *rapid.T, label string, largest int) string {
	size := min(largest, rapid.SampledFrom([]int{0, 5, 40, 40, 300, 300, 1500, 6000, 40000}).Draw(t, label+" size"))
	switch rapid.IntRange(0, 4).Draw(t, label+" kind") {
	case 0:
		return strings.Repeat("代理忘记了任务。", size/6)
	case 1:
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		return base64.StdEncoding.EncodeToString(noise)
	case 2:
		return strings.Repeat("a", size*4)
	case 3:
		return "[" + strings.Repeat(`{"id":"ord_1234","note":"late"},`, size/10) + "{}]"
	}
	return prose(size, size)
}

// A history is a random conversation, drawn before it is played.
type history struct {
	replies  []llmtest.Reply
	pages    []string
	requests []string // the first is the task
}

func drawHistory(t *rapid.T) history {
	h := history{requests: []string{"Do the task."}}
	for step := range rapid.IntRange(1, 40).Draw(t, "steps") {
		reply := llmtest.Reply{Text: randomText(t, "words", rapid.SampledFrom([]int{40, 40, 40000}).Draw(t, "wordiness"))}
		switch rapid.IntRange(0, 9).Draw(t, "move") {
		case 0:
			reply.Text += "Answered."
			h.requests = append(h.requests, fmt.Sprint("Request ", step, ". ", randomText(t, "request", 300)))
		case 1:
			reply.Calls = llmtest.Call("remember", fmt.Sprintf(`{"key":"k%d","value":"value %d"}`, step, step)).Calls
		default:
			for range rapid.SampledFrom([]int{1, 1, 1, 2, 12}).Draw(t, "calls") {
				arguments := fmt.Sprintf(`{"page":%d,"note":%q}`, len(h.pages), randomText(t, "argument", rapid.SampledFrom([]int{5, 5, 6000}).Draw(t, "length")))
				reply.Calls = append(reply.Calls, llm.ToolCall{Name: "read", Arguments: arguments})
				h.pages = append(h.pages, randomText(t, "page", 40000))
			}
		}
		h.replies = append(h.replies, reply)
	}
	h.replies = append(h.replies, llmtest.Say("Answered."))
	return h
}

func TestThePromisesHoldForEveryStrategy(t *testing.T) {
	summarisers := []func(context.Context, *llm.Request) llmtest.Reply{
		func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(summaryText) },
		func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(prose(0, 5000)) },
		func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Reply{} },
		func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Fail(errors.New("down")) },
		func(ctx context.Context, _ *llm.Request) llmtest.Reply {
			<-ctx.Done()
			return llmtest.Fail(ctx.Err())
		},
	}
	for _, strategy := range policy.Strategies() {
		t.Run(strategy, rapid.MakeCheck(func(t *rapid.T) {
			h := drawHistory(t)
			window := rapid.SampledFrom([]int{2048, 2048, 3000, 4096, 8192, 16000, 50000, 128000}).Draw(t, "window")
			summariser := summarisers[rapid.IntRange(0, len(summarisers)-1).Draw(t, "summariser")]
			model := workerWith(window, func(n int, _ *llm.Request) llmtest.Reply { return h.replies[n] }, summariser)
			if window > 64000 {
				model.Spec.Name = "gpt-4.1" // whose reported usage spares most counts
			}
			playPromises(t, h, model, strategy)
		}))
	}
}

func playPromises(t *rapid.T, h history, model *llmtest.Model, strategy string) {
	type noted struct {
		Page int    `json:"page"`
		Note string `json:"note"`
	}
	pinned, request := []string{"Be exact.", "Cite pages.", h.requests[0]}, ""
	var previous *llm.Request
	compacted := false
	check := func(req *llm.Request) {
		requireContains(t, llmtest.Text(req), append(pinned, request)...)
		if previous != nil && !compacted && !extends(req, previous) {
			t.Fatalf("the prefix changed without a compaction")
		}
		previous, compacted = req, false
	}

	a, err := agent.New(agent.Config{
		Model: model, Instructions: "Be exact.", Rules: []string{"Cite pages."},
		Tools:   []tools.Tool{tools.New("read", "", func(_ context.Context, n noted) (string, error) { return h.pages[n.Page], nil })},
		Context: policy.Config{Strategy: strategy, SummaryTimeout: time.Millisecond},
	})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := a.Session("")
	step := 0
	for _, request = range h.requests {
		for event, err := range s.Stream(context.Background(), request) {
			switch {
			case err != nil:
				// Only what must stay verbatim may end a run, and only if it leaves no room to work.
				if fit, ok := errors.AsType[*policy.FitError](err); !ok || fit.Pinned+400 < fit.Limit {
					t.Fatal(err)
				}
				requireAllFit(t, model)
				return
			case event.Kind == agent.Compacted:
				compacted = true
			case event.Kind == agent.Reply:
				check(steps(model)[step])
				step++
			case event.Kind == agent.ToolFinished && event.Tool == "remember" && !event.Failed:
				pinned = append(pinned, fmt.Sprintf("k%d: value %d", step-1, step-1))
			}
		}
	}
	requireAllFit(t, model)
}

var pageHeading = regexp.MustCompile(`^\[#\d+, bytes \d+-\d+ of \d+; its call is #\d+, \d+ steps? ago(?:; next offset=(\d+))?\]\n`)

// recaller returns steps that search for a query and read the entry found, page by page, into whole.
func recaller(t *testing.T, query string, whole *string) func(req *llm.Request) (reply llmtest.Reply, done bool) {
	handle := ""
	return func(req *llm.Request) (llmtest.Reply, bool) {
		result := newest(req).Text
		if handle == "" {
			hit := regexp.MustCompile(`^\[#(\d+) read\(`).FindStringSubmatch(result)
			if hit == nil {
				return llmtest.Call("recall", `{"query":`+strconv.Quote(query)+`}`), false
			}
			handle = hit[1]
			return llmtest.Call("recall", `{"handle":`+handle+`}`), false
		}
		heading := pageHeading.FindStringSubmatch(result)
		if heading == nil {
			t.Errorf("not a page: %.200q", result)
			return llmtest.Reply{}, true
		}
		*whole += result[len(heading[0]):]
		return llmtest.Call("recall", `{"handle":`+handle+`,"offset":`+heading[1]+`}`), heading[1] == ""
	}
}

func TestNothingIsLostInFiveThousandSteps(t *testing.T) {
	const length = 5000
	page := func(n int) string {
		return fmt.Sprintf("Error E%dX: \"disk\" <full> 満杯\r\n\t", n) + prose(n, map[bool]int{true: 6000, false: 150}[n%500 == 2])
	}
	wanted := []int{2, 3, 1234, 2502, 4998}
	recalled := make([]string, len(wanted))
	var facts []string
	var recall func(*llm.Request) (llmtest.Reply, bool)
	at := 0

	model := worker(8192, func(n int, req *llm.Request) llmtest.Reply {
		text := llmtest.Text(req)
		for _, fact := range facts {
			if !strings.Contains(text, fact) {
				return llmtest.Fail(fmt.Errorf("step %d lacks the fact %q", n, fact))
			}
		}
		switch {
		case n < length && n%125 == 0:
			facts = append(facts, fmt.Sprintf("order %d: ORD-%d", n, n*7))
			return llmtest.Call("remember", fmt.Sprintf(`{"key":"order %d","value":"ORD-%d"}`, n, n*7))
		case n < length:
			return readPage(n)
		}
		for ; at < len(wanted); at, recall = at+1, nil {
			if recall == nil {
				recall = recaller(t, fmt.Sprintf("error e%dx", wanted[at]), &recalled[at])
			}
			if reply, done := recall(req); !done {
				return reply
			}
		}
		return llmtest.Say("done")
	})
	model.Forget = true
	result := run(t, agent.Config{Model: model, Tools: []tools.Tool{reader(page)}, Limits: policy.NoLimits()}, "Read.")
	if result.Totals.Compactions < 100 || result.Totals.EmergencyTruncated || len(facts) != 40 {
		t.Errorf("%+v with %d facts", result.Totals, len(facts))
	}
	for i, n := range wanted {
		if recalled[i] != page(n) {
			t.Errorf("page %d came back as %d bytes of %d", n, len(recalled[i]), len(page(n)))
		}
	}
}

func TestAFactCanBeCorrectedAndOneTooManyIsRefusedAloud(t *testing.T) {
	model := worker(16000, func(n int, req *llm.Request) llmtest.Reply {
		switch n {
		case 0:
			return llmtest.Call("remember", `{"key":"budget","value":900}`)
		case 1:
			return llmtest.Call("remember", fmt.Sprintf(`{"key":"essay","value":%q}`, prose(0, 1300)))
		}
		return reads(12)(n, req)
	})
	s := newSession(t, agent.Config{Model: model, Tools: pagesOf(2000), Facts: []memory.Fact{{Key: "budget", Value: "500"}}}, "")
	if _, err := s.Run(t.Context(), "Read."); err != nil {
		t.Fatal(err)
	}
	requireContains(t, newest(steps(model)[2]).Text, "no room for that fact")
	requireContains(t, llmtest.Text(lastStep(model)), "budget: 900")
	requireLacks(t, llmtest.Text(lastStep(model)), "budget: 500", "essay: ")

	if err := s.Remember(memory.Fact{Key: "essay", Value: prose(0, 1300)}); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Resume(t.Context()); !errors.Is(err, agent.ErrFactsFull) {
		t.Errorf("a fact from Go with no room for it: %v", err)
	}
}
