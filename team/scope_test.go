package team_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func scopeIn(t *testing.T, store memory.Store, name string) *scope.Scope {
	t.Helper()
	s, err := scope.New(store, name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func doIn(t *testing.T, cfg team.Config, req team.Request) *team.Result {
	t.Helper()
	result, err := newTeam(t, cfg).Do(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// remembering returns a model whose every agent remembers a word, looks for it in every way, and answers with it.
func remembering(word string) *llmtest.Model {
	return llmtest.Respond(func(ctx context.Context, req *llm.Request) llmtest.Reply {
		steps := []llmtest.Reply{
			llmtest.Call("remember", fmt.Sprintf(`{"key":%q,"value":"noted"}`, word)),
			llmtest.Call("recall", `{"query":"the animal is"}`),
			llmtest.Call("recall", `{"handle":"e0-e999"}`),
			llmtest.Call("recall", `{"handle":"e0-e999","agent":"reader"}`),
		}
		switch role := roleOf(req); {
		case role == "lead":
			steps = append(steps, send("helper"))
		case strings.HasPrefix(role, "reviewer"):
			return play(append(steps, llmtest.Say(`{"approved":true,"feedback":""}`))...)(ctx, req)
		}
		return play(append(steps, llmtest.Say("The animal is "+word+", says "+roleOf(req)))...)(ctx, req)
	})
}

func allSeen(model *llmtest.Model) (text string) {
	for _, req := range model.Requests() {
		text += llmtest.Text(req)
	}
	return text
}

func TestAScopeKeepsFactsByRole(t *testing.T) {
	cfg := team.Config{Model: remembering("quokka"), Store: memory.NewInMemory(), Supervisor: &team.Member{}}
	cfg.Members = []team.Member{
		{Role: "each", Items: []string{"a", "b"}},
		{Role: "writer", Review: &team.Review{}},
		{Role: "lead", Delegates: []string{"helper"}},
		{Role: "helper", OnCall: true},
		{Role: "inner", Team: newTeam(t, team.Config{Model: cfg.Model, Members: members("reader")})},
	}
	result := doIn(t, cfg, team.Request{Task: "Go.", Scope: "ann"})
	facts, err := scopeIn(t, cfg.Store, "ann").Facts(t.Context())
	var roles []string
	for _, f := range facts {
		roles = append(roles, f.Role)
	}
	if want := []string{"each", "helper", "inner/reader", "lead", "supervisor", "writer", "writer/review"}; err != nil || !slices.Equal(roles, want) || result.Scope != "ann" {
		t.Errorf("in the scope %q, the roles with facts are %q, %v; want %q", result.Scope, roles, err, want)
	}
}

func TestNothingCrossesScopes(t *testing.T) {
	for _, sharing := range []string{policy.Isolated, policy.Shared} {
		cfg := team.Config{Store: memory.NewInMemory(), Context: policy.Config{Policy: sharing}, Members: members("reader", "writer")}
		words := map[string]string{"ann": "quokka", "Ann": "wombat", "bob": "numbat", "": "dugong"}
		for round := range 2 {
			for name, word := range words {
				model := remembering(fmt.Sprint(word, round))
				cfg.Model = model
				doIn(t, cfg, team.Request{Task: "Go.", Scope: name})
				for other, foreign := range words {
					if other != name {
						requireLacks(t, allSeen(model), foreign)
					}
				}
				if seen := lastSeenBy(model, "reader"); name == "" && round == 1 {
					requireLacks(t, seen, word+"0")
				} else if round == 1 {
					requireContains(t, seen, word+"0: noted", word+"0, says reader")
				}
			}
		}
	}
}

func TestAgentsOfOneRoleStayApartWithinARun(t *testing.T) {
	model := llmtest.Respond(func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if strings.Contains(req.Messages[len(req.Messages)-1-2*replies(req)].Text, "second-item") {
			return play(llmtest.Call("recall", `{"query":"quokka"}`), llmtest.Call("recall", `{"handle":"e0-e99"}`), llmtest.Say("Nothing."))(ctx, req)
		}
		keeps := llmtest.Reply{Text: "A quokka is ill.", Calls: llmtest.Call("remember", `{"key":"patient","value":"Skippy"}`).Calls}
		if strings.Contains(llmtest.Text(req), "Remembered.") {
			return llmtest.Say("Seen.")
		}
		return keeps
	})
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Limits: policy.Limits{Concurrency: 1}}
	cfg.Members = []team.Member{{Role: "vet", Items: []string{"first-item", "second-item"}}}
	doIn(t, cfg, team.Request{Task: "Go.", Scope: "ann"})
	requireContains(t, lastSeenBy(model, "vet"), "second-item", "Nothing in this conversation")
	requireLacks(t, lastSeenBy(model, "vet"), "is ill", "Skippy")
}

func TestARunKeepsItsScope(t *testing.T) {
	ctx, store := t.Context(), memory.NewInMemory()
	desk := newTeam(t, team.Config{Model: script{}.model(), Store: store, Members: members("desk")})
	in := func(name string) *team.Session {
		s, err := desk.SessionIn(name, "chat")
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	if err := in("ann").Post(agent.Message{Text: "Before the first turn."}); err != nil {
		t.Fatal(err)
	}
	for _, req := range []team.Request{{Resume: true}, {Task: "Again."}, {Task: "Once more.", Scope: "ann"}} {
		_, errRun := in("bob").Run(ctx, "Hello.")
		_, errResume := in("bob").Resume(ctx)
		_, errMessages := in("bob").Messages(ctx)
		_, errSnapshot := in("bob").Snapshot(ctx)
		for _, err := range []error{errRun, errResume, errMessages, errSnapshot, in("bob").Post(agent.Message{Text: "Hi."}), in("bob").Remember(memory.Fact{Key: "k", Value: "v"})} {
			if !errors.Is(err, team.ErrUnknownRun) {
				t.Errorf("from another scope: %v", err)
			}
		}
		if result, err := desk.Do(ctx, team.Request{RunID: "chat", Task: "Mine now."}); err == nil || result.Output != "" {
			t.Errorf("a new run took the id: %v", err)
		}
		req.RunID, req.Session = "chat", true
		if result, err := desk.Do(ctx, req); err != nil || result.Scope != "ann" {
			t.Fatalf("%+v is in the scope %q: %v", req, result.Scope, err)
		}
	}

	storeless := newTeam(t, team.Config{Model: script{}.model(), Members: members("desk")})
	if _, err := storeless.Do(ctx, team.Request{Task: "Go.", Scope: "ann"}); err == nil {
		t.Error("a team without a store took a scope, in which nothing could last")
	}
}

func TestRunsAreListedInPages(t *testing.T) {
	cfg := team.Config{Model: script{}.model(), Store: memory.NewInMemory(), Members: members("desk")}
	for i := range 12 {
		doIn(t, cfg, team.Request{RunID: fmt.Sprint(i), Task: "Go.", Scope: []string{"ann", "bob"}[i%2], Labels: map[string]string{"third": fmt.Sprint(i%3 == 0)}})
	}
	var pages []string
	for q := (memory.RunQuery{Scope: "ann", Labels: map[string]string{"third": "false"}, Limit: 3}); len(pages) == 0 || q.After != ""; {
		page, err := team.List(t.Context(), cfg.Store, q)
		if err != nil {
			t.Fatal(err)
		}
		var ids []string
		for _, run := range page.Runs {
			ids = append(ids, run.RunID)
		}
		pages, q.After = append(pages, strings.Join(ids, " ")), page.Next
	}
	if want := []string{"10 8 4", "2"}; !slices.Equal(pages, want) {
		t.Errorf("the pages are %q, want %q", pages, want)
	}
}

func TestADeletedScopeIsGoneFromTheFiles(t *testing.T) {
	folder := t.TempDir()
	cfg := team.Config{Store: openStore(t, filepath.Join(folder, "runs.db")), Members: members("reader", "writer")}
	for round := range 3 {
		for _, word := range []string{"quokka", "wombat"} {
			cfg.Model = remembering(fmt.Sprint(word, round))
			doIn(t, cfg, team.Request{RunID: fmt.Sprint(word, round), Task: word + filler(2000), Scope: word + "s", Labels: map[string]string{word: word}})
		}
	}
	waiting, err := newTeam(t, cfg).SessionIn("quokkas", "")
	if err = errors.Join(err, waiting.Post(agent.Message{Text: "quokka"})); err != nil {
		t.Fatal(err)
	}
	stored := func(word string) (found bool) {
		files, _ := filepath.Glob(filepath.Join(folder, "runs.db*"))
		for _, name := range files {
			data, _ := os.ReadFile(name) // one is a folder
			found = found || bytes.Contains(data, []byte(word))
		}
		return found
	}
	if err := scopeIn(t, cfg.Store, "quokkas").Delete(t.Context()); err != nil || stored("quokka") || !stored("wombat") {
		t.Fatalf("Delete: %v; its text is stored: %t; the other scope's: %t", err, stored("quokka"), stored("wombat"))
	}

	// Deleting one run takes its work out of its scope too, though not the facts.
	if err := cfg.Store.Delete(t.Context(), "wombat2"); err != nil || stored("wombat2, says") || !stored("wombat1, says") {
		t.Errorf("Delete: %v; the run's text is stored: %t", err, stored("wombat2, says"))
	}
}

func TestMembersAtOnceKeepWithinTheScopesBudget(t *testing.T) {
	const limit = 30_000
	cfg := team.Config{Store: memory.NewInMemory(), Members: numbered(8, team.Member{Tools: tool("read", func(n int) string { return fmt.Sprint(n, filler(300)) })})}
	cfg.Model = llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Call("read", fmt.Sprintf(`{"n":%d}`, replies(req)))
	})
	ann, endless := scopeIn(t, cfg.Store, "ann"), newTeam(t, cfg)
	if err := ann.SetLimit(t.Context(), scope.Amount{Tokens: limit}); err != nil {
		t.Fatal(err)
	}
	spends := make(chan int)
	for range 4 {
		go func() {
			result, err := endless.Do(t.Context(), team.Request{Task: "Read.", Scope: "ann"})
			if reached, ok := errors.AsType[*policy.LimitError](err); !ok || reached.Limit != "the scope's tokens" || result.Status != memory.Partial {
				t.Errorf("the run is %s: %v", result.Status, err)
			}
			spends <- result.Spend.Total()
		}()
	}
	spent := <-spends + <-spends + <-spends + <-spends
	if b, err := ann.Budget(t.Context()); err != nil || spent > limit || spent < limit/2 || b.Spent.Tokens != spent || b.Held.Tokens != 0 {
		t.Errorf("the runs spent %d of %d, and the budget is %+v, %v", spent, limit, b, err)
	}
}
