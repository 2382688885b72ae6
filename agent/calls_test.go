package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/tools"
)

// callsOf returns a reply that calls each tool, in order, with no arguments.
func callsOf(names ...string) llmtest.Reply {
	var reply llmtest.Reply
	for _, name := range names {
		reply.Calls = append(reply.Calls, llm.ToolCall{Name: name, Arguments: "{}"})
	}
	return reply
}

// A register is a number with a tool that reads it and one that raises it. Each call takes a second.
type register struct {
	mu    sync.Mutex
	value int
	read  []int
}

func (r *register) tools(needsApproval bool) []tools.Tool {
	slow := func(name string, act func()) tools.Tool {
		return tools.New(name, "Use the register.", func(context.Context, struct{}) (string, error) {
			time.Sleep(time.Second)
			r.mu.Lock()
			defer r.mu.Unlock()
			act()
			return strconv.Itoa(r.value), nil
		})
	}
	raise := slow("raise", func() { r.value++ })
	raise.Changes, raise.NeedsApproval = !needsApproval, needsApproval
	return []tools.Tool{raise, slow("get", func() { r.read = append(r.read, r.value) })}
}

func TestChangesRunAloneAndReadsSideBySide(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r register
		model := llmtest.New(callsOf("get", "get", "raise", "raise", "get", "get", "get"), llmtest.Say("done"))
		start := time.Now()
		run(t, agent.Config{Model: model, Tools: r.tools(false)}, "Count.")
		if rounds := time.Since(start) / time.Second; rounds != 4 || !slices.Equal(r.read, []int{0, 0, 2, 2, 2}) {
			t.Errorf("read %v in %d rounds", r.read, rounds)
		}
	})
}

func TestAWaitingCallHoldsBackLaterOnesButNotTheirQuestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r register
		model := llmtest.New(callsOf("get", "raise", "get", "raise", "get"), llmtest.Say("done"))
		s := newSession(t, agent.Config{Model: model, Tools: r.tools(true)}, "")
		paused, err := s.Run(t.Context(), "Count.")
		if !errors.Is(err, agent.ErrPaused) || len(paused.Approvals) != 2 {
			t.Fatalf("got %+v, %v", paused, err)
		}
		for _, step := range []struct {
			approve int
			want    []int
			err     error
		}{{1, []int{0}, agent.ErrPaused}, {0, []int{0, 1, 2}, nil}} {
			if err := s.Decide(t.Context(), paused.Approvals[step.approve], agent.Decision{Approve: true}); err != nil {
				t.Fatal(err)
			}
			if _, err := s.Resume(t.Context()); !errors.Is(err, step.err) || !slices.Equal(r.read, step.want) {
				t.Errorf("with call %d approved: read %v, %v", step.approve, r.read, err)
			}
		}
	})
}

func TestAlwaysCoversLaterCallsButNoDeniedOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r register
		model := llmtest.New(callsOf("raise", "raise", "raise"), callsOf("raise"), llmtest.Say("done"))
		s := newSession(t, agent.Config{Model: model, Tools: r.tools(true)}, "")
		paused, _ := s.Run(t.Context(), "Count.")
		if err := s.Decide(t.Context(), paused.Approvals[0], agent.Decision{Always: true}); err == nil {
			t.Error("a denial was taken with Always")
		}
		for i, decision := range []agent.Decision{{Approve: true, Always: true}, {}} {
			if err := s.Decide(t.Context(), paused.Approvals[i], decision); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := s.Resume(t.Context()); err != nil || r.value != 3 {
			t.Errorf("raised to %d, %v", r.value, err)
		}
	})
}

func TestTheEventsOfParallelCallsCanBePaired(t *testing.T) {
	both := llmtest.Reply{Calls: append(readPage(1).Calls, readPage(2).Calls...)}
	a, err := agent.New(agent.Config{Model: llmtest.New(both, llmtest.Say("done")), Tools: []tools.Tool{reader(func(n int) string { return fmt.Sprint("page ", n) })}})
	if err != nil {
		t.Fatal(err)
	}
	arguments, results := map[string]string{}, map[string]string{}
	for event := range a.Stream(t.Context(), "Read.") {
		if event.Kind == agent.ToolStarted {
			arguments[event.CallID] = event.Text
		}
		if event.Kind == agent.ToolFinished {
			results[arguments[event.CallID]] = event.Text
		}
	}
	if len(results) != 2 || results[both.Calls[0].Arguments] != "page 1" || results[both.Calls[1].Arguments] != "page 2" {
		t.Errorf("%v", results)
	}
}
