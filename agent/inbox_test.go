package agent_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func resume(t *testing.T, s *agent.Session) {
	t.Helper()
	_, err := s.Resume(t.Context())
	must(t, err)
}

func requireOnce(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if n := strings.Count(text, part); n != 1 {
			t.Fatalf("%q is %d times in:\n%.3000s", part, n, text)
		}
	}
}

func TestPostsAndFactsAreSavedBeforeTheyAreAcknowledged(t *testing.T) {
	model := always(llmtest.Say("ok"))
	cfg := agent.Config{Model: model, Store: memory.NewInMemory()}
	reopened := func() *agent.Session { return newSession(t, cfg, "chat") }

	must(t, reopened().Remember(memory.Fact{Key: "tier", Value: "gold"}))
	must(t, reopened().Post(agent.Message{Text: "First."}))
	early := reopened()
	resume(t, early)
	must(t, reopened().Post(agent.Message{Text: "Second."}))
	must(t, reopened().Remember(memory.Fact{Key: "city", Value: "Lyon"}))
	converse(t, reopened(), "Third.")
	converse(t, early, "Fourth.")
	converse(t, reopened(), "Fifth.")

	text := llmtest.Text(lastStep(model))
	requireOnce(t, text, "gold", "First.", "Second.", "Lyon", "Third.", "Fourth.")
	if strings.Index(text, "Second.") > strings.Index(text, "Third.") {
		t.Errorf("out of order:\n%s", text)
	}
}

func TestPostsFromElsewhereReachAnAgentAtWork(t *testing.T) {
	cfg := agent.Config{Store: memory.NewInMemory(), Tools: pagesOf(10)}
	var posts []string
	model := worker(128000, func(n int, req *llm.Request) llmtest.Reply {
		var wg sync.WaitGroup
		for i := 0; n == 0 && i < 8; i++ {
			post, other := fmt.Sprintf("Post %d.", i), newSession(t, cfg, "chat")
			posts = append(posts, post)
			wg.Go(func() {
				if err := other.Post(agent.Message{Text: post}); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		return reads(1)(n, req)
	})
	cfg.Model = model
	converse(t, newSession(t, cfg, "chat"), "Read.")
	requireOnce(t, llmtest.Text(lastStep(model)), posts...)
}

func TestAPostThatCanNeverFitIsRefusedOnce(t *testing.T) {
	cfg := agent.Config{Model: worker(4096, reads(0)), Store: memory.NewInMemory()}
	for range 2 { // as the task, and as a later message
		must(t, newSession(t, cfg, "chat").Post(agent.Message{Text: prose(0, 5000)}))
		if _, err := newSession(t, cfg, "chat").Resume(t.Context()); !errors.Is(err, llm.ErrOverflow) {
			t.Fatal(err)
		}
		converse(t, newSession(t, cfg, "chat"), "Shorter, then.")
	}
}

func TestAFailingStoreLosesNoMessage(t *testing.T) {
	for _, retry := range []func(*agent.Session){func(s *agent.Session) { resume(t, s) }, func(s *agent.Session) { converse(t, s, "Hello.") }} {
		model, store := always(llmtest.Say("ok")), &brittleStore{Store: memory.NewInMemory()}
		s := newSession(t, agent.Config{Model: model, Store: store}, "")
		store.broken.Store(true)
		if _, err := s.Run(t.Context(), "Hello."); err == nil || s.Post(agent.Message{Text: "Unsaved."}) == nil {
			t.Fatal("a message was acknowledged, though it was not saved")
		}
		store.broken.Store(false)
		retry(s)
		if text := llmtest.Text(lastStep(model)); !strings.HasSuffix(text, "Hello.\n") || strings.Count(text, "Hello.") != 1 {
			t.Errorf("the model read %q", text)
		}
	}
}

func TestAnotherAgentsSessionIsRefused(t *testing.T) {
	cfg := agent.Config{Name: "support", Model: always(llmtest.Say("ok")), Store: memory.NewInMemory()}
	converse(t, newSession(t, cfg, "chat"), "Hello.")
	cfg.Name = "sales"
	s := newSession(t, cfg, "chat")
	_, runErr := s.Run(t.Context(), "Hello.")
	for _, err := range []error{runErr, s.Post(agent.Message{Text: "Hello."})} {
		requireContains(t, fmt.Sprint(err), `belongs to the agent "support"`)
	}
}

// waitingCalls returns a session that has paused on two calls, its own or a helper's,
// and the pages that those have read.
func waitingCalls(t *testing.T, store memory.Store, nested bool) (*agent.Session, []memory.Approval, *[]int) {
	t.Helper()
	read := new([]int)
	guarded := reader(func(n int) string {
		*read = append(*read, n)
		return "read"
	})
	guarded.NeedsApproval = true
	cfg := agent.Config{Name: "clerk", Model: llmtest.New(readPages(1, 2), llmtest.Say("ok")), Tools: []tools.Tool{guarded}}
	if nested {
		cfg = agent.Config{Model: llmtest.New(llmtest.Call("clerk", `{"brief":"Read."}`), llmtest.Say("ok")), Tools: []tools.Tool{newAgent(t, cfg).Tool("")}}
	}
	cfg.Store = store
	s := newSession(t, cfg, "")
	result, _ := s.Run(t.Context(), "Read.")
	if len(result.Approvals) != 2 {
		t.Fatalf("%+v", result)
	}
	return s, result.Approvals, read
}

func TestAnApprovedCallRunsOrDecideSaysWhyNot(t *testing.T) {
	approve := agent.Decision{Approve: true}
	for _, nested := range []bool{false, true} {
		store := memory.NewInMemory()
		refused := func(s *agent.Session, approval memory.Approval) {
			t.Helper()
			if err := s.Decide(t.Context(), approval, approve); !errors.Is(err, agent.ErrNotWaiting) {
				t.Errorf("nested %v: got %v", nested, err)
			}
		}

		s, approvals, read := waitingCalls(t, store, nested)
		must(t, s.Post(agent.Message{Text: "Also, hello."}))
		must(t, s.Decide(t.Context(), approvals[1], approve))
		resume(t, s)
		if fmt.Sprint(*read) != "[2]" {
			t.Errorf("nested %v: the pages read are %v", nested, *read)
		}
		refused(s, approvals[0])

		s, approvals, _ = waitingCalls(t, store, nested)
		converse(t, s, "Never mind.")
		refused(s, approvals[0])

		s, approvals, _ = waitingCalls(t, store, nested)
		must(t, store.Delete(t.Context(), s.ID()))
		refused(s, approvals[0])
		if logs, _ := store.Logs(t.Context(), s.ID()); len(logs) > 0 {
			t.Errorf("a deleted run has %v", logs)
		}
	}
}
