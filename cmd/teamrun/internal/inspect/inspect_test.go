package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
	"github.com/agentteam/agentteam/tools"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(t *testing.T, store memory.Store, run string, o inspect.Options) fmt.Stringer {
	t.Helper()
	view, err := inspect.Read(t.Context(), store, run, o)
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func write(t *testing.T, store memory.Store, run string, o inspect.Options) string {
	t.Helper()
	return read(t, store, run, o).String()
}

func marshalled(t *testing.T, store memory.Store, run string, o inspect.Options) string {
	t.Helper()
	return string(must(json.Marshal(read(t, store, run, o))))
}

func decoded[T any](t *testing.T, store memory.Store, run string, o inspect.Options) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(marshalled(t, store, run, o)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func readTool(result func(page int) string) []tools.Tool {
	type request struct {
		Page int `json:"page"`
	}
	return []tools.Tool{tools.New("read", "Read a page.", func(_ context.Context, r request) (string, error) { return result(r.Page), nil })}
}

// reader reads two pages at each step, with a fact now and then.
func reader(steps int) *llmtest.Model {
	step := 0
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly || len(req.Tools) == 0 {
			return llmtest.Say("Pages were read.")
		}
		switch step++; {
		case step == steps:
			return llmtest.Say("All read.")
		case step%7 == 0:
			return llmtest.Call("remember", fmt.Sprintf(`{"key":"reached","value":"step %d"}`, step))
		}
		return llmtest.Reply{Calls: []llm.ToolCall{
			{Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, 2*step)}, {Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, 2*step+1)},
		}}
	})
	model.Spec.Window = 8192
	return model
}

func TestRebuiltRequestsAreThoseThatWereSent(t *testing.T) {
	const steps = 20
	for _, strategy := range append(policy.Strategies(), policy.Off) {
		t.Run(strategy, func(t *testing.T) {
			store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db")))
			defer store.Close()
			model := reader(steps)
			if strategy == policy.Off {
				model.Spec.Window = 128_000
			}
			a := must(agent.New(agent.Config{
				Model: model, Store: store, Instructions: "Read.", Rules: []string{"Be brief"}, Context: policy.Config{Strategy: strategy},
				Tools: readTool(func(page int) string { return strings.Repeat(fmt.Sprintf("see src/page_%d.go\n", page), 30+page%5*50) }),
			}))
			var run string
			var ledgers []*policy.Ledger
			for event, err := range a.Stream(t.Context(), "Read the book.") {
				switch {
				case err != nil:
					t.Fatal(err)
				case event.Kind == agent.Request:
					ledgers = append(ledgers, event.Ledger)
				case event.Kind == agent.Finished:
					run = event.Result.RunID
				}
			}

			sent := slices.DeleteFunc(model.Requests(), func(req *llm.Request) bool { return req.TextOnly || len(req.Tools) == 0 })
			whole := decoded[history.Agent](t, store, run, inspect.Options{Agent: "agent"})
			if len(sent) != steps || len(whole.Steps) != steps || (len(whole.Compactions) < 2) != (strategy == policy.Off) {
				t.Fatalf("%d requests, %d steps and %d compactions", len(sent), len(whole.Steps), len(whole.Compactions))
			}
			for i, want := range sent {
				got := decoded[history.Request](t, store, run, inspect.Options{Step: i + 1})
				rebuilt := must(json.Marshal([]any{got.Messages, got.Tools, got.Ledger.OutputReserve}))
				if recorded := must(json.Marshal([]any{want.Messages, want.Tools, want.MaxOutput})); string(rebuilt) != string(recorded) {
					t.Fatalf("step %d:\n got %s\nwant %s", i+1, rebuilt, recorded)
				}
				if live := ledgers[i]; live != nil && (got.Ledger.Used != live.Used || whole.Steps[i].Used != live.Used) {
					t.Errorf("step %d: the ledger is %v, and was %v", i+1, got.Ledger.Used, live.Used)
				}
			}
			for _, c := range whole.Compactions {
				if len(c.Removed) != c.Folded || len(c.Shortened) > c.Clipped || len(c.Kept) == 0 || c.Folded > 0 && len(c.Added) == 0 {
					t.Errorf("a compaction disagrees with its own report: %+v", c)
				}
			}
		})
	}
}

// At a large window the default keeps old turns that are in use, so it shortens
// others where they stand and puts its episodes among them.
func TestACompactionInTheMiddleOfTheHistory(t *testing.T) {
	const steps, stepOfRefetch = 70, 66
	page := func(n int) string {
		var b strings.Builder
		for line := range 70 {
			fmt.Fprintf(&b, "crate%[1]d_%[2]d holds bolts%[1]d from depot%[2]d\n", n, line)
		}
		return b.String()
	}
	step := 0
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly || len(req.Tools) == 0 {
			return llmtest.Say("Pages were read.")
		}
		step++
		switch step {
		case steps:
			return llmtest.Say("All read.")
		case stepOfRefetch:
			return llmtest.Call("read", `{"page":3}`)
		}
		reply := llmtest.Call("read", fmt.Sprintf(`{"page":%d}`, step))
		if step > 1 { // the first page stays in use
			reply.Text = "It agrees with " + strings.Join(strings.Split(page(1), "\n")[step%60:][:5], "\n")
		}
		return reply
	})
	model.Spec.Window = 64_000
	store := memory.NewInMemory()
	run := must(must(agent.New(agent.Config{Model: model, Store: store, Tools: readTool(page)})).Run(t.Context(), "Read.")).RunID

	whole := decoded[history.Agent](t, store, run, inspect.Options{Agent: "agent"})
	first := whole.Steps[0].Pos
	if !slices.ContainsFunc(whole.Episodes, func(e history.Episode) bool { return e.Before > first }) || !slices.Contains(whole.Compactions[0].Kept, first) {
		t.Fatalf("no episode stands after a turn that was kept: %+v", whole.Episodes)
	}
	sent := slices.DeleteFunc(model.Requests(), func(req *llm.Request) bool { return req.TextOnly || len(req.Tools) == 0 })
	for _, c := range whole.Compactions {
		got := decoded[history.Request](t, store, run, inspect.Options{Step: c.Step + 1})
		if string(must(json.Marshal(got.Messages))) != string(must(json.Marshal(sent[c.Step].Messages))) {
			t.Errorf("the request after step %d is not the one that was sent", c.Step)
		}
		if len(c.Removed) != c.Folded || len(c.Shortened) != c.Clipped {
			t.Errorf("a compaction disagrees with its own report: %+v", c)
		}
	}

	why := whole.Compactions[0].Why
	if len(strings.Fields(why)) < 4 {
		t.Errorf("the reason is given as %q", why)
	}
	for o, want := range map[inspect.Options][]string{
		{}:               {why, "1 result fetched again"},
		{Agent: "agent"}: {why, "step 66 called read for #", `read {"page":3}`, "shown before #"},
	} {
		for _, part := range want {
			if text := write(t, store, run, o); !strings.Contains(text, part) {
				t.Errorf("%+v lacks %q:\n%s", o, part, text)
			}
		}
	}
}

func TestARunThatHasNotEndedIsNotSaidToBeAlive(t *testing.T) {
	store := memory.NewInMemory()
	look := team.FuncOf(func(ctx context.Context, _ team.Step) (string, error) {
		view, err := inspect.Read(ctx, store, "job", inspect.Options{})
		return fmt.Sprint(view), err
	})
	crew := must(team.New(team.Config{Store: store, Model: llmtest.New(), Members: []team.Member{{Role: "look", Func: look}}}))
	page := must(crew.Do(t.Context(), team.Request{RunID: "job", Task: "Look."})).Output
	if !strings.Contains(page, "Run job: not ended (in progress, or its process died)") {
		t.Error(page)
	}
}

func TestUnfinishedWorkIsNamedAndRedacted(t *testing.T) {
	store := memory.NewInMemory()
	crew := must(team.New(team.Config{Store: store, Model: llmtest.New(llmtest.Fail(&llm.Error{Kind: llm.ErrAuth})), Members: []team.Member{
		{Role: "reader", Items: []string{"the vault, with sk-proj-" + strings.Repeat("Zq7x", 12)}},
	}}))
	result, _ := crew.Run(t.Context(), "Read.")
	for _, text := range []string{write(t, store, result.RunID, inspect.Options{}), marshalled(t, store, result.RunID, inspect.Options{})} {
		if !strings.Contains(text, "the vault, with [redacted]") || strings.Contains(text, "Zq7x") {
			t.Error(text)
		}
	}
}

func TestEveryViewIsRedactedAndSafeForATerminal(t *testing.T) {
	key := "sk-proj-" + strings.Repeat("Zq7x", 12)
	// The first key lies across the place where an opening is cut, and the second is split by a control character.
	hostile := strings.Repeat("x", 20) + strings.Repeat("=", 165) + key + " " + key[:5] + "\a" + key[5:] +
		" ACCT-4711 ann@example.com \x1b]0;title\a\u009b31m\u202e visible"
	store := memory.NewInMemory()
	crew := must(team.New(team.Config{Store: store, Model: llmtest.New(llmtest.Say(hostile)), Members: []team.Member{
		{
			Role: "reader", Instructions: hostile, Tools: readTool(func(int) string { return hostile }),
			Facts:   []memory.Fact{{Key: "password", Value: "Zq7xhunter22"}},
			Model:   llmtest.New(llmtest.Call("read", `{"page":1}`), llmtest.Say(hostile)),
			Context: policy.Config{RedactPatterns: []string{`ACCT-\d+`}, RedactEmails: true},
		},
		{Role: "writer", Needs: []string{"reader"}}, // it has no patterns of its own
	}}))
	run := must(crew.Run(t.Context(), hostile)).RunID

	for _, o := range []inspect.Options{{}, {Agent: "reader"}, {Agent: "reader", Step: 2}, {Agent: "writer", Step: 1}} {
		if page := write(t, store, run, o); strings.ContainsAny(page, "\x1b\a\u009b\u202e") {
			t.Errorf("%+v shows a control character: %q", o, page)
		}
		for _, text := range []string{write(t, store, run, o), marshalled(t, store, run, o)} {
			for _, leak := range []string{"Zq7x", "ACCT-4711", "ann@example.com"} {
				if strings.Contains(text, leak) {
					t.Errorf("%+v shows %q", o, leak)
				}
			}
			if !strings.Contains(text, "[redacted]") || o.Step > 0 && !strings.Contains(text, "visible") {
				t.Errorf("%+v hides too much:\n%s", o, text)
			}
		}
	}
}

func TestASecretStaysHiddenInAnEpisodeAndAtACut(t *testing.T) {
	model, store := reader(12), memory.NewInMemory()
	a := must(agent.New(agent.Config{Model: model, Store: store, Tools: readTool(func(page int) string {
		if page%2 == 0 {
			return fmt.Sprintf("DB_PASSWORD=Zq7xhunter%d\n", page) + strings.Repeat("a line\n", 100)
		}
		return "sk-proj-" + strings.Repeat("Zq7x", 2000+page)
	})}))
	run := must(a.Run(t.Context(), "Read.")).RunID

	sent := model.Requests()
	if text := llmtest.Text(sent[len(sent)-1]); !strings.Contains(text, " Zq7xhunter") {
		t.Fatalf("no episode lists a password:\n%s", text)
	}
	for _, o := range []inspect.Options{{Agent: "agent"}, {Step: 12}} {
		if before, _, leaks := strings.Cut(write(t, store, run, o)+marshalled(t, store, run, o), "Zq7x"); leaks {
			t.Errorf("%+v shows a secret after %q", o, before[len(before)-80:])
		}
	}
}

func TestAFailedRun(t *testing.T) {
	store := memory.NewInMemory()
	model := llmtest.New(llmtest.Call("read", `{"page":1}`), llmtest.Fail(&llm.Error{Kind: llm.ErrAuth}))
	crew := must(team.New(team.Config{Store: store, Model: model, Members: []team.Member{
		{Role: "reader", Facts: []memory.Fact{{Key: "edition", Value: "second"}}, Tools: readTool(func(int) string { return "the first page" })},
		{Role: "writer", Needs: []string{"reader"}},
	}}))
	result, _ := crew.Run(t.Context(), "Read.")

	for o, want := range map[inspect.Options][]string{
		{}:                         {"reader  failed", "writer  skipped", "Error of reader: scripted: not authorised"},
		{Agent: "reader"}:          {"window 128,000", "edition: second", "Compactions: 0"},
		{Agent: "writer"}:          {"no model call"},
		{Agent: "reader", Step: 2}: {"the first page", "no reply was logged"},
	} {
		for _, part := range want {
			if text := write(t, store, result.RunID, o); !strings.Contains(text, part) {
				t.Errorf("%+v lacks %q:\n%s", o, part, text)
			}
		}
	}
	for o, want := range map[inspect.Options]string{
		{Agent: "raeder"}:           `did you mean "reader"?`,
		{Agent: "reader", Step: 3}:  "from 1 to 2",
		{Agent: "reader", Step: -1}: "from 1 to 2",
		{Agent: "writer", Step: 1}:  "no model call",
		{Step: 1}:                   "several agents",
	} {
		if _, err := inspect.Read(t.Context(), store, result.RunID, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
	if _, err := inspect.Read(t.Context(), store, "other", inspect.Options{}); !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("an unknown run gives %v", err)
	}
}

func TestAGoStepAndAMemberLeftOut(t *testing.T) {
	store := memory.NewInMemory()
	count := team.FuncOf(func(context.Context, team.Step) (int, error) { return 4471, nil })
	run := must(must(team.New(team.Config{Store: store, Members: []team.Member{
		{Role: "count", Func: count},
		{Role: "alarm", Needs: []string{"count"}, Func: count, When: team.If("count", func(n int) bool { return n < 0 })},
	}})).Run(t.Context(), "Count."))
	for role, want := range map[string]string{"count": "4471\nIt is a Go function.", "alarm": "omitted\nIt was left out"} {
		if got := write(t, store, run.RunID, inspect.Options{Agent: role}); !strings.Contains(got, want) {
			t.Errorf("%s is shown as\n%s", role, got)
		}
	}
}
