package team_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// A taping is a run that has been recorded.
type taping struct {
	*testing.T
	path   string
	config team.Config
	result *team.Result
}

func record(t *testing.T, cfg team.Config) *taping {
	t.Helper()
	r := &taping{T: t, path: filepath.Join(t.TempDir(), "run.yaml"), config: cfg}
	recorder := llmtest.Record(r.path)
	cfg.Model = recorder.Model(cfg.Model)
	r.result, _ = newTeam(t, cfg).Run(t.Context(), "Do the work.")
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *taping) text() string {
	data, err := os.ReadFile(r.path)
	if err != nil {
		r.Fatal(err)
	}
	return string(data)
}

// play returns the result of a playback to a team that change has had, and how it differed.
func (r *taping) play(how llmtest.PlayConfig, change func(*team.Config)) (*team.Result, error) {
	r.Helper()
	player, err := llmtest.Play(r.path, how)
	if err != nil {
		r.Fatal(err)
	}
	cfg := r.config
	cfg.Model, cfg.Members = player.Model(""), slices.Clone(cfg.Members)
	if change != nil {
		change(&cfg)
	}
	result, _ := newTeam(r, cfg).Run(r.Context(), "Do the work.")
	return result, player.Close()
}

func (r *taping) requireSame(times int, how llmtest.PlayConfig, change func(*team.Config)) {
	r.Helper()
	for i := range times {
		result, err := r.play(how, change)
		if err != nil {
			r.Fatalf("playback %d: %v", i+1, err)
		}
		if got, want := gist(result), gist(r.result); got != want {
			r.Fatalf("playback %d ended as\n%s\nand the recorded run as\n%s", i+1, got, want)
		}
	}
}

func gist(result *team.Result) string {
	lines := []string{fmt.Sprint(result.Status, " ", result.Output, " ", result.Spend.Usage)}
	for _, a := range result.Agents {
		lines = append(lines, fmt.Sprint(a.Path, " ", a.Status, " ", a.Output, " ", a.Totals.Steps, " ", a.Totals.Compactions))
	}
	slices.Sort(lines[1:])
	return strings.Join(lines, "\n")
}

// dawdle shuffles the order of events. No outcome depends on how long it takes.
func dawdle() {
	time.Sleep(rand.N(2 * time.Millisecond))
}

func readPages(first, n int) (reply llmtest.Reply) {
	for page := range n {
		reply.Calls = append(reply.Calls, llm.ToolCall{Name: "read", Arguments: fmt.Sprintf(`{"n":%d}`, first+page)})
	}
	return reply
}

// busyTeam has parallel members, a fan-out with more items than slots, delegation, and a reader that must compact.
func busyTeam() team.Config {
	read := tool("read", func(n int) string {
		dawdle()
		return fmt.Sprintf("Page %d. %s", n, strings.Repeat(fmt.Sprintf("Line %d of the ledger is in order. ", n), 10+n/100*60))
	})
	var pages atomic.Int64
	brief := play(readPages(1, 3), readPages(4, 2), llmtest.Say("All pages agree."))
	model := script{
		"reader": func(context.Context, *llm.Request) llmtest.Reply {
			if n := int(pages.Add(1)); n <= 9 {
				return readPages(100+2*n, 2)
			}
			return llmtest.Say("The ledger is in order.")
		},
		"lead":    play(send("helper", "helper"), readPages(7, 1), send("helper"), llmtest.Say("The helpers agree.")),
		"helper":  brief,
		"checker": brief,
		"quick":   play(readPages(9, 1), llmtest.Say("Nothing stands out.")),
	}.model()
	model.Spec.Window = 8000
	return team.Config{
		Model: model, Limits: policy.Limits{Concurrency: 4}, Supervisor: &team.Member{Role: "editor"},
		Members: []team.Member{
			{Role: "reader", Instructions: "Read the whole ledger carefully, and say whether it is in order.", Tools: read},
			{Role: "lead", Tools: read, Delegates: []string{"helper"}},
			{Role: "helper", Tools: read, OnCall: true},
			{Role: "checker", Tools: read, Items: []string{"north", "south", "east", "west", "centre"}},
			{Role: "quick", Tools: read},
		},
	}
}

func TestAParallelTeamPlaysBackTheSameAHundredTimes(t *testing.T) {
	verifyNoLeak(t)
	r := record(t, busyTeam())
	if r.result.Status != memory.Done || r.result.Agent("reader").Totals.Compactions == 0 {
		t.Fatalf("the recorded run ended as\n%s", gist(r.result))
	}
	requireContains(t, r.text(), "agent: lead/helper@1.2", "has_read:", "summary_before_step:", "Record of other agents' results")
	r.requireSame(100, llmtest.PlayConfig{}, nil)

	_, err := r.play(llmtest.PlayConfig{}, func(cfg *team.Config) {
		cfg.Members[0].Instructions = strings.Replace(cfg.Members[0].Instructions, "carefully", "hastily", 1)
	})
	if !errors.Is(err, llmtest.ErrDiffers) {
		t.Fatalf("a changed word gave %v", err)
	}
	requireContains(t, err.Error(), "reader, step 1", "\n- system: Read the whole ledger carefully,", "\n+ system: Read the whole ledger hastily,")
}

func TestASharedBudgetPlaysBack(t *testing.T) {
	cfg := busyTeam()
	cfg.Context = policy.Config{Policy: policy.Shared, SharedTokens: 6000}
	cfg.Model = script{
		"reader": play(readPages(100, 2), readPages(102, 2), llmtest.Call("remember", `{"key":"total","value":"12"}`), llmtest.Say("Read.")),
		"lead":   play(llmtest.Call("remember", `{"key":"total","value":"13"}`), readPages(104, 2), llmtest.Call("recall", `{"agent":"reader","query":"ledger"}`), llmtest.Say("Led.")),
		"quick":  play(readPages(106, 2), readPages(108, 2), readPages(1, 1), llmtest.Say("Quick.")),
	}.model()
	r := record(t, cfg)
	requireContains(t, r.text(), "share:", "fact: total", "tool: recall", "end: done")
	r.requireSame(20, llmtest.PlayConfig{}, nil)
}

func TestAChangedTeamFailsAndNeverHangs(t *testing.T) {
	verifyNoLeak(t)
	r := record(t, busyTeam())
	for name, c := range map[string]struct {
		change func(*team.Config)
		want   string
	}{
		"a new member":       {func(cfg *team.Config) { cfg.Members = append(cfg.Members, team.Member{Role: "extra"}) }, "extra takes step 1, and the recording has no more"},
		"a member less":      {func(cfg *team.Config) { cfg.Members = cfg.Members[:4] }, "in the recording quick takes step 1 next"},
		"no supervisor":      {func(cfg *team.Config) { cfg.Supervisor = nil }, "in the recording editor"},
		"a new need":         {func(cfg *team.Config) { cfg.Members[4].Needs = []string{"reader"} }, "quick"},
		"a lower step limit": {func(cfg *team.Config) { cfg.Limits.Steps = 6 }, "reader ends as failed"},
		"a setting":          {func(cfg *team.Config) { cfg.Members[4].Settings.Temperature = new(0.5) }, `+ {"temperature":0.5}`},
		"a tool less":        {func(cfg *team.Config) { cfg.Members[4].Tools = nil }, "quick, step 1: the request differs in its tools"},
		"shorter excerpts":   {func(cfg *team.Config) { cfg.ExcerptLength = 8 }, "the request differs in message"},
		"another result": {
			func(cfg *team.Config) { cfg.Members[4].Tools = tool("read", func(int) string { return "Torn out." }) },
			"quick, step 2: the request differs in message",
		},
	} {
		t.Run(name, func(t *testing.T) {
			patience := time.Minute
			if name == "a member less" || name == "a new need" {
				patience = 2 * time.Second
			}
			_, err := r.play(llmtest.PlayConfig{Patience: patience}, c.change)
			if !errors.Is(err, llmtest.ErrDiffers) {
				t.Fatalf("the error is %v", err)
			}
			requireContains(t, err.Error(), c.want)
		})
	}
}

func TestToolsThatShareAWorldRunInTheRecordedOrder(t *testing.T) {
	var tickets atomic.Int64
	take := tool("take", func(int) string {
		dawdle()
		return fmt.Sprint("ticket ", tickets.Add(1))
	})
	second := make(chan struct{})
	call := llmtest.Call("take", "{}")
	r := record(t, team.Config{
		Members: []team.Member{{Role: "late", Tools: take}, {Role: "early", Tools: take}},
		Model: script{
			"late": func(ctx context.Context, req *llm.Request) llmtest.Reply {
				<-second
				return play(call, llmtest.Say("Second."))(ctx, req)
			},
			"early": func(_ context.Context, req *llm.Request) llmtest.Reply {
				if replies(req) == 0 {
					return call
				}
				close(second)
				return llmtest.Say("First.")
			},
		}.model(),
	})
	r.requireSame(20, llmtest.PlayConfig{}, func(*team.Config) { tickets.Store(0) })
}

func TestRecordedToolsDoNotRunButAgentsAmongThemDo(t *testing.T) {
	var ran atomic.Int64
	look := tools.Tool{Name: "look", Schema: []byte(`{"type":"object"}`), Run: func(context.Context, tools.Call) (tools.Result, error) {
		if ran.Add(1) == 1 {
			return tools.Result{}, errors.New("the camera is off")
		}
		return tools.Result{Text: "A view.", Images: []llm.Image{{MediaType: "image/png", Data: []byte("\x89PNG")}}}, nil
	}}
	withScout := func(model llm.Model) []team.Member {
		scout, err := agent.New(agent.Config{Name: "scout", Model: model, Instructions: "Your role: scout", Tools: []tools.Tool{look}})
		if err != nil {
			t.Fatal(err)
		}
		return []team.Member{{Role: "guide", Tools: []tools.Tool{scout.Tool("Scouts.")}}}
	}
	path := filepath.Join(t.TempDir(), "run.yaml")
	recorder := llmtest.Record(path)
	model := recorder.Model(script{
		"guide": play(llmtest.Call("scout", `{"brief":"Look."}`), llmtest.Say("Go on.")),
		"scout": play(llmtest.Call("look", "{}"), llmtest.Call("look", "{}"), llmtest.Say("Clear.")),
	}.model())
	r := &taping{T: t, path: path, result: run(t, team.Config{Model: model, Members: withScout(model)})}
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	r.requireSame(3, llmtest.PlayConfig{RecordedTools: true}, func(cfg *team.Config) { cfg.Members = withScout(cfg.Model) })
	if ran.Load() != 2 {
		t.Errorf("the tool ran %d times", ran.Load())
	}
}

func TestFailedAttemptsCutAnswersAndAFallbackPlayBack(t *testing.T) {
	lost := llmtest.Reply{Text: "Half a", Err: &llm.Error{Kind: llm.ErrUnavailable, Message: "the stream broke"}}
	overflow := llmtest.Fail(&llm.Error{Kind: llm.ErrOverflow, Window: 16_000})
	first := llmtest.New(lost, overflow, llmtest.Call("read", "{"), llmtest.Reply{Text: "The first half, ", Stop: llm.StopLength}, outOfQuota)
	spare := llmtest.New(llmtest.Say("and the second half."))
	spare.Spec.Name = "spare"
	r := record(t, team.Config{Model: first, Fallback: spare, Members: members("writer"), Client: llm.NewClient(llm.ClientConfig{Backoff: time.Millisecond})})
	if r.result.Output != "The first half, and the second half." {
		t.Fatalf("the recorded run ended as %s: %s", gist(r.result), r.result.Error)
	}
	// A client that waited would not be done in time.
	r.requireSame(1, llmtest.PlayConfig{}, func(cfg *team.Config) {
		cfg.Client = llm.NewClient(llm.ClientConfig{Backoff: time.Hour, MaxWait: 2 * time.Hour})
	})
	if len(spare.Requests()) != 1 {
		t.Error("the playback called the fallback")
	}
}

func TestRunsThatFailOrStopPlayBackAsTheyEnded(t *testing.T) {
	read := tool("read", func(int) string { dawdle(); return filler(500) })
	var page atomic.Int64
	endless := func(context.Context, *llm.Request) llmtest.Reply { return readPages(int(page.Add(1)), 1) }
	for name, c := range map[string]struct {
		config team.Config
		want   string
	}{
		"a failure": {team.Config{Model: script{"a": play(outOfQuota)}.model()}, "pay up"},
		"fail fast": {team.Config{FailFast: true, Limits: policy.Limits{Concurrency: 2}, Model: script{"a": play(readPages(1, 1), outOfQuota), "b": hang}.model()}, "pay up"},
		"a limit":   {team.Config{Limits: policy.Limits{Tokens: 20_000, Concurrency: 2}, Model: script{"a": endless, "b": endless}.model()}, "limit"},
		"a timeout": {team.Config{MemberTimeout: time.Second, Model: script{"b": hang}.model()}, "deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			c.config.Members = []team.Member{{Role: "a", Tools: read}, {Role: "b", Tools: read}, {Role: "c"}}
			r := record(t, c.config)
			result, err := r.play(llmtest.PlayConfig{}, nil)
			if err != nil || result.Status != r.result.Status || result.Status == memory.Done {
				t.Fatalf("the run was %s, and its playback is %s: %v", r.result.Status, result.Status, err)
			}
			requireContains(t, result.Error, c.want)
		})
	}
}

func TestDigestsReviewsAndALongSharedPrefixPlayBack(t *testing.T) {
	items := make([]string, 12)
	for i := range items {
		items[i] = fmt.Sprint("item ", i)
	}
	model := script{
		"scanner": func(context.Context, *llm.Request) llmtest.Reply { dawdle(); return llmtest.Say(filler(900)) },
	}.model()
	model.Spec.Window = 8000
	r := record(t, team.Config{Model: model, Members: []team.Member{
		{Role: "scanner", Instructions: filler(2000), Items: items},
		{Role: "writer", Needs: []string{"scanner"}, Review: &team.Review{Rounds: 2}},
	}})
	requireContains(t, r.text(), "digest@1-2")
	r.requireSame(10, llmtest.PlayConfig{}, nil)
}

func TestARecordingHoldsNoSecret(t *testing.T) {
	const key, password = "sk-proj-4f9Qz7LmW2xR8vT1nB6cY3hJ5kD0aE", "Zq8wX3vL9mK2pT"
	r := record(t, team.Config{
		Objective: "Find out who uses " + password,
		Members:   []team.Member{{Role: "auditor", Tools: tool("read", func(int) string { return "OPENAI_API_KEY=" + key + "\nDB_PASSWORD=" + password })}},
		Model:     script{"auditor": play(readPages(1, 1), llmtest.Say("It is the database's."))}.model(),
	})
	requireLacks(t, r.text(), key, password)
	r.requireSame(1, llmtest.PlayConfig{}, nil)
	r.requireSame(1, llmtest.PlayConfig{RecordedTools: true}, nil)
}

func TestARecordingGrowsWithTheRun(t *testing.T) {
	size := func(steps int) int {
		var step atomic.Int64
		model := script{"reader": func(context.Context, *llm.Request) llmtest.Reply {
			if n := int(step.Add(1)); n < steps {
				return readPages(n, 1)
			}
			return llmtest.Say("Done.")
		}}.model()
		read := tool("read", func(n int) string { return fmt.Sprint("Page ", n) })
		return len(record(t, team.Config{Model: model, Members: []team.Member{{Role: "reader", Tools: read}}}).text())
	}
	if short, long := size(40), size(160); long > 5*short {
		t.Errorf("40 steps take %d bytes, and 160 take %d", short, long)
	}
}

func TestASessionWithHandoffsPlaysBack(t *testing.T) {
	read := tool("read", func(n int) string { dawdle(); return fmt.Sprint("Page ", n) })
	converse := func(model llm.Model) (said string) {
		cfg := team.Config{Model: model, Store: memory.NewInMemory(), Context: policy.Config{Policy: policy.Shared}, Members: []team.Member{
			{Role: "triage", Handoffs: []string{"billing"}},
			{Role: "billing", OnCall: true, Delegates: []string{"clerk"}},
			{Role: "clerk", OnCall: true, Tools: read},
		}}
		for _, message := range []string{"I was charged twice.", "And last month?", "Thanks."} {
			said += gist(say(t, cfg, message)) + "\n"
		}
		return said
	}
	path := filepath.Join(t.TempDir(), "chat.yaml")
	recorder := llmtest.Record(path)
	want := converse(recorder.Model(script{
		"triage":  play(llmtest.Call("handoff", `{"role":"billing"}`)),
		"billing": play(send("clerk", "clerk"), llmtest.Say("Refunded."), send("clerk", "clerk"), llmtest.Say("That was right."), llmtest.Say("Welcome.")),
		"clerk":   play(readPages(1, 3), llmtest.Call("remember", `{"key":"invoice","value":"17"}`), llmtest.Say("Found it.")),
	}.model()))
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	requireContains(t, want, "Refunded.", "That was right.", "Welcome.")
	for i := range 10 {
		player, err := llmtest.Play(path, llmtest.PlayConfig{RecordedTools: i%2 == 0})
		if err != nil {
			t.Fatal(err)
		}
		if got := converse(player.Model("")); got != want || player.Close() != nil {
			t.Fatalf("the playback was\n%s\nand the run\n%s\n%v", got, want, player.Close())
		}
	}
}

func TestApprovalsAreAskedAgainUnlessTheyAreTakenFromTheRecording(t *testing.T) {
	var paid atomic.Int64
	pay := tool("pay", func(int) string { paid.Add(1); return filler(5000) })
	pay[0].NeedsApproval, pay[0].MaxTokens = true, 100 // its handle is in the prompt
	r := record(t, team.Config{
		Members: []team.Member{{Role: "clerk", Tools: pay}},
		Model:   script{"clerk": play(llmtest.Call("pay", `{"n":1}`), llmtest.Call("pay", `{"n":900}`), llmtest.Say("Paid one."))}.model(),
		Approver: func(_ context.Context, a memory.Approval) (agent.Decision, error) {
			return agent.Decision{Approve: !strings.Contains(a.Arguments, "900"), Reason: "too much"}, nil
		},
	})
	unattended := func(cfg *team.Config) { cfg.Approver = nil }
	_, err := r.play(llmtest.PlayConfig{}, unattended)
	requireContains(t, fmt.Sprint(err), "call 1.1 (pay) of clerk waits for approval")
	r.requireSame(1, llmtest.PlayConfig{RecordedTools: true}, unattended)
	if paid.Load() != 1 {
		t.Fatalf("paid %d times with nobody's approval", paid.Load()-1)
	}
	r.requireSame(1, llmtest.PlayConfig{}, nil)
	r.requireSame(1, llmtest.PlayConfig{RecordedApprovals: true}, unattended)
	if paid.Load() != 3 {
		t.Errorf("paid %d times, want 3", paid.Load())
	}
}

func TestAPlaybackThatDoesNotPauseStillMeasuresAsTheRunDid(t *testing.T) {
	var page atomic.Int64
	model := script{"clerk": func(_ context.Context, req *llm.Request) llmtest.Reply {
		n := int(page.Add(1))
		reply := readPages(n, 1)
		if n > 25 {
			reply = llmtest.Say("Done.")
		}
		reply.Usage = llm.Usage{Input: len(llmtest.Text(req)) / 3, Output: 10} // more than we count, which an agent learns
		return reply
	}}.model()
	model.Spec.Window = 12_000
	read := tool("read", func(n int) string { return fmt.Sprint("Page ", n, filler(600)) })
	read[0].NeedsApproval = true
	r := record(t, team.Config{
		Model: model, Members: []team.Member{{Role: "clerk", Tools: read}},
		Approver: func(context.Context, memory.Approval) (agent.Decision, error) {
			return agent.Decision{Approve: true}, nil
		},
	})
	if r.result.Agent("clerk").Totals.Compactions == 0 {
		t.Fatal("it never compacted")
	}
	r.requireSame(1, llmtest.PlayConfig{RecordedTools: true}, nil)
}

func TestGoStepsBranchesAndQuestionsPlayBack(t *testing.T) {
	ask := tools.New("ask", "", func(ctx context.Context, _ struct{}) (string, error) { return tools.Ask(ctx, "Which order?") })
	total := "12"
	r := record(t, team.Config{
		Model: script{"clerk": play(llmtest.Call("ask", "{}"), llmtest.Say("Order 17."))}.model(),
		Members: []team.Member{
			{Role: "clerk", Tools: []tools.Tool{ask}},
			{Role: "sum", Func: team.FuncOf(func(context.Context, team.Step) (string, error) { dawdle(); return "Total " + total, nil })},
			{Role: "audit", Needs: []string{"sum"}, When: holds(false)},
			{Role: "writer", Needs: []string{"sum"}},
		},
		Supervisor: &team.Member{},
		Approver: func(context.Context, memory.Approval) (agent.Decision, error) {
			return agent.Decision{Answer: "17"}, nil
		},
	})
	r.requireSame(10, llmtest.PlayConfig{}, nil)
	r.requireSame(10, llmtest.PlayConfig{RecordedTools: true}, func(cfg *team.Config) { cfg.Approver = nil })
	total = "13"
	_, err := r.play(llmtest.PlayConfig{}, nil)
	requireContains(t, fmt.Sprint(err), "Total 12", "Total 13")
}
