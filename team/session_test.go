package team_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func sessionOf(t testing.TB, cfg team.Config) *team.Session {
	t.Helper()
	session, err := newTeam(t, cfg).Session("chat")
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// say takes one turn with a team that is built afresh, as another process would.
func say(t testing.TB, cfg team.Config, text string) *team.Result {
	t.Helper()
	result, err := sessionOf(t, cfg).Run(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestASessionKeepsWhatWasSaidPostedAndRemembered(t *testing.T) {
	model := script{}.model()
	cfg := team.Config{Model: model, Members: members("a"), Supervisor: &team.Member{}, Store: memory.NewInMemory()}
	session := sessionOf(t, cfg)
	first, err := session.Do(t.Context(), team.Request{Task: "First.", Labels: map[string]string{"customer": "c7"}})
	if err = errors.Join(err, session.Post(agent.Message{Text: "Posted."}), session.Remember(memory.Fact{Key: "plan", Value: "gold"})); err != nil {
		t.Fatal(err)
	}
	second := say(t, cfg, "Second.")
	if first.Turn != 1 || second.Turn != 2 || second.Labels["customer"] != "c7" || second.Agent("a").Totals.Steps != 1 {
		t.Errorf("got turn %d, and then %+v", first.Turn, second)
	}
	requireContains(t, lastSeenBy(model, "a"), "First.", "a result", "the answer from supervisor\nsupervisor result", "plan: gold", "Posted.\n\nSecond.")
	requireLacks(t, lastSeenBy(model, "supervisor"), "the answer from supervisor")

	messages, err := session.Messages(t.Context())
	if got := llmtest.Text(&llm.Request{Messages: messages}); err != nil || len(messages) != 4 || strings.Contains(got, "a result") {
		t.Errorf("the user has seen %q, and the error is %v", got, err)
	}
	if snapshot, err := session.Snapshot(t.Context()); err != nil || snapshot.Agent != "supervisor" || snapshot.Step != 2 {
		t.Errorf("got %+v and %v", snapshot, err)
	}
	if _, err := session.Resume(t.Context()); err != nil || len(model.Requests()) != 4 {
		t.Errorf("a resume with nothing to do gave %v, after %d requests in all", err, len(model.Requests()))
	}
}

func TestLimitsCountFromEachMessage(t *testing.T) {
	reply := llmtest.Say("Done.")
	reply.Usage = llm.Usage{Input: 3000, Output: 10}
	cfg := team.Config{Model: script{"a": play(reply)}.model(), Members: members("a"), Store: memory.NewInMemory(), Limits: policy.Limits{Tokens: 5000, Steps: 1}}
	for range 5 {
		if spent := say(t, cfg, "Again.").Spend.Total(); spent != 3010 {
			t.Fatalf("a turn spent %d tokens", spent)
		}
	}
}

func TestATurnAfterAFailureIsDone(t *testing.T) {
	cfg := team.Config{Process: team.Sequential, Members: members("a", "b"), Store: memory.NewInMemory(), Model: script{}.model()}
	say(t, cfg, "One.")
	broken := cfg
	broken.Model = script{"a": play(outOfQuota)}.model()
	result, _ := sessionOf(t, broken).Run(t.Context(), "Two.")
	requireStatuses(t, result, memory.Failed, "a:failed b:skipped")
	requireStatuses(t, say(t, cfg, "Three."), memory.Done, "a:done b:done")
}

func TestASupervisorSendsBriefsInEveryTurn(t *testing.T) {
	model := script{"supervisor": func(_ context.Context, req *llm.Request) llmtest.Reply {
		if replies(req)%2 == 0 {
			return send("a")
		}
		return llmtest.Say("Done.")
	}}.model()
	cfg := team.Config{Model: model, Process: team.Supervised, Members: members("a"), Store: memory.NewInMemory(), Limits: policy.Limits{Delegations: 1}}
	say(t, cfg, "One.")
	requireStatuses(t, say(t, cfg, "Two."), memory.Done, "supervisor:done supervisor/a@3.1:done")
	requireLacks(t, lastSeenBy(model, "a"), "One.", "Two.")
}

func TestAnItemIsApprovedInALaterTurn(t *testing.T) {
	deploy := tool("deploy", func(int) string { return "deployed" })
	deploy[0].NeedsApproval = true
	cfg := team.Config{
		Model: script{"a": play(llmtest.Call("deploy", "{}"), llmtest.Say("Done."))}.model(), Store: memory.NewInMemory(),
		Members: []team.Member{{Role: "a", Items: []string{"web"}, Tools: deploy}},
	}
	keys := map[string]bool{}
	cfg.Approver = func(_ context.Context, approval memory.Approval) (agent.Decision, error) {
		keys[approval.Key] = true
		return agent.Decision{Approve: true}, nil
	}
	for range 3 {
		requireStatuses(t, say(t, cfg, "Deploy."), memory.Done, "a:done a/1:done")
	}
	if len(keys) != 3 {
		t.Errorf("the calls of three turns have the keys %v", keys)
	}
}

func TestACallThatOutlastsAStoppedTurnKeepsItsLabels(t *testing.T) {
	for _, waitsFor := range []string{"manager", ""} {
		var paid []string
		refund := tools.New("refund", "Refund.", func(ctx context.Context, _ struct{}) (string, error) {
			paid = append(paid, tools.Labels(ctx)["customer"])
			return "Refunded.", nil
		})
		refund.NeedsApproval, refund.WaitsFor = true, waitsFor
		call := llmtest.Call("refund", "{}")
		stoppable, stop := context.WithCancel(t.Context())
		cfg := team.Config{
			Model: script{"a": play(call, call, llmtest.Say("Done."))}.model(), Store: memory.NewInMemory(),
			Members: []team.Member{{Role: "a", Tools: []tools.Tool{refund}}},
			Approver: func(context.Context, memory.Approval) (agent.Decision, error) {
				stop()
				return agent.Decision{}, agent.ErrPaused
			},
		}
		stopped, _ := sessionOf(t, cfg).Do(stoppable, team.Request{Task: "One.", Labels: map[string]string{"customer": "ann"}})
		if stopped.Status != memory.Partial || len(stopped.Approvals) != 1 {
			t.Fatalf("got %+v", stopped)
		}

		cfg.Approver = nil
		session := sessionOf(t, cfg)
		if err := session.Decide(t.Context(), stopped.Approvals[0], agent.Decision{Approve: true, Always: true}); err != nil {
			t.Fatal(err)
		}
		if _, err := session.Do(t.Context(), team.Request{Task: "Two.", Labels: map[string]string{"customer": "bob"}}); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(paid, " "); got != "ann bob" {
			t.Errorf("with WaitsFor %q, the refunds went to %q", waitsFor, got)
		}
	}
}

func TestAPausedRunOutlivesAChangeOfWording(t *testing.T) {
	deploy := tool("deploy", func(int) string { return "deployed" })
	deploy[0].NeedsApproval = true
	model := script{"a": play(llmtest.Call("deploy", "{}"), llmtest.Say("Done."))}.model()
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Members: []team.Member{{Role: "a", Instructions: "Be breif.", Tools: deploy}}}
	paused, _ := newTeam(t, cfg).Run(t.Context(), "Go.")

	cfg.Members[0].Instructions = "Be brief."
	reworded := newTeam(t, cfg)
	if err := reworded.Decide(t.Context(), paused.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := reworded.Resume(t.Context(), paused.RunID); err != nil {
		t.Fatal(err)
	}
	requireContains(t, lastSeenBy(model, "a"), "Be brief.", "deployed")
}

func TestASessionRefusesWhatCannotBeATurn(t *testing.T) {
	cfg := team.Config{Model: script{}.model(), Members: members("a"), Store: memory.NewInMemory()}
	session := sessionOf(t, cfg)
	if _, err := session.Resume(t.Context()); !errors.Is(err, team.ErrUnknownRun) {
		t.Errorf("resuming a new session gave %v", err)
	}
	if _, err := session.Run(t.Context(), " "); err == nil {
		t.Error("an empty message was taken")
	}
	if err := cfg.Store.Append(t.Context(), memory.LogID{Run: "chat", Agent: "helper"}, memory.Entry{Kind: memory.KindRecord}); err != nil {
		t.Fatal(err)
	}
	_, err := session.Run(t.Context(), "Hello.")
	requireContains(t, fmt.Sprint(err), `belongs to the agent "helper"`)
}

// A countingStore counts the entries and the names of logs that are read from it.
type countingStore struct {
	memory.Store
	read atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, log memory.LogID, q memory.Query) ([]memory.Entry, error) {
	entries, err := s.Store.Read(ctx, log, q)
	s.read.Add(int64(len(entries)))
	return entries, err
}

func (s *countingStore) Logs(ctx context.Context, run string) ([]string, error) {
	logs, err := s.Store.Logs(ctx, run)
	s.read.Add(int64(len(logs)))
	return logs, err
}

// longChat is a desk whose members hand the conversation on at every fifth message, and else send a brief.
func longChat(store memory.Store, window int) team.Config {
	answer := func(other string) func(context.Context, *llm.Request) llmtest.Reply {
		return func(_ context.Context, req *llm.Request) llmtest.Reply {
			switch newest := req.Messages[len(req.Messages)-1]; {
			case strings.HasSuffix(newest.Text, "0.") || strings.HasSuffix(newest.Text, "5."):
				return handoff(other, "")
			case strings.HasSuffix(newest.Text, "3."):
				return send("clerk")
			}
			return llmtest.Say(filler(60))
		}
	}
	model := script{"triage": answer("billing"), "billing": answer("triage")}.model()
	model.Spec.Window, model.Forget = window, true
	return team.Config{Model: model, Store: store, Members: []team.Member{
		{Role: "triage", Handoffs: []string{"billing"}, Delegates: []string{"clerk"}},
		{Role: "billing", Handoffs: []string{"triage"}, Delegates: []string{"clerk"}, OnCall: true},
		{Role: "clerk", OnCall: true},
	}}
}

func TestALateTurnReadsNoMoreThanAnEarlyOne(t *testing.T) {
	const stretch = 200 // of turns, over which compactions even out
	store := &countingStore{Store: memory.NewInMemory()}
	built := newTeam(t, longChat(store, 4096))
	readBy := map[int]int64{}
	for turn := 1; turn <= 5000; turn++ {
		session, _ := built.Session("chat")
		if _, err := session.Run(t.Context(), fmt.Sprintf("Message %d.", turn)); err != nil {
			t.Fatal(turn, err)
		}
		readBy[turn] = store.read.Load()
	}
	early, late := readBy[500]-readBy[500-stretch], readBy[5000]-readBy[5000-stretch]
	if late > early*11/10 {
		t.Errorf("%d turns up to turn 500 read %d entries, and up to turn 5,000 %d", stretch, early, late)
	}
}

func TestALateChangeKnowsWhatEveryTurnSawWithoutReadingThemAll(t *testing.T) {
	edit := tools.Tool{Name: "edit", Schema: json.RawMessage(`{"type":"object"}`), Changes: true, NeedsApproval: true}
	turn := 0
	edit.Run = func(_ context.Context, call tools.Call) (tools.Result, error) {
		if turn > 1 && (call.Seen["first"] != "1" || call.Seen["later"] != strconv.Itoa(turn-1)) {
			t.Errorf("turn %d has seen %v", turn, call.Seen)
		}
		seen := map[string]string{"later": strconv.Itoa(turn)}
		if turn == 1 {
			seen["first"] = "1"
		}
		return tools.Result{Text: filler(100), Seen: seen}, nil
	}
	model := script{"a": func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.Messages[len(req.Messages)-1].Role == llm.Tool {
			return llmtest.Say("Done.")
		}
		return llmtest.Call("edit", "{}")
	}}.model()
	model.Spec.Window, model.Forget = 4096, true
	store := &countingStore{Store: memory.NewInMemory()}
	session := sessionOf(t, team.Config{
		Model: model, Store: store, Members: []team.Member{{Role: "a", Tools: []tools.Tool{edit}}},
		Approver: func(context.Context, memory.Approval) (agent.Decision, error) {
			return agent.Decision{Approve: true}, nil
		},
	})
	readBy := map[int]int64{}
	for turn = 1; turn <= 600; turn++ {
		if _, err := session.Run(t.Context(), "Edit."); err != nil {
			t.Fatal(turn, err)
		}
		readBy[turn] = store.read.Load()
	}
	if early, late := readBy[200]-readBy[100], readBy[600]-readBy[500]; late > early*11/10 {
		t.Errorf("a hundred early turns read %d entries, and a hundred late ones %d", early, late)
	}
}

func TestUnderSharedAFactOutlastsItsTurn(t *testing.T) {
	model := script{"a": play(llmtest.Say("One."), llmtest.Call("remember", `{"key":"plan","value":"gold"}`), llmtest.Say("Two."), handoff("b", ""))}.model()
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Context: policy.Config{Policy: policy.Shared}, Members: []team.Member{
		{Role: "a", Handoffs: []string{"b"}}, {Role: "b", OnCall: true},
	}}
	for _, message := range []string{"First.", "Second.", "Third."} {
		say(t, cfg, message)
	}
	requireContains(t, lastSeenBy(model, "b"), "plan: gold")
}

func TestAReceiverReadsAConversationThatIsLongerThanItsWindow(t *testing.T) {
	order := regexp.MustCompile(`A-\d+`)
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		switch {
		case req.TextOnly:
			return llmtest.Say("- Small talk.")
		case roleOf(req) != "a": // the receiver, or a writer of its digests
			return llmtest.Say("Order " + order.FindString(llmtest.Text(req)))
		case req.Messages[len(req.Messages)-1].Text == "Refund it.":
			return handoff("b", "")
		}
		return llmtest.Say(filler(300))
	})
	model.Spec.Window = 8192
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Members: []team.Member{{Role: "a", Handoffs: []string{"b"}}, {Role: "b", OnCall: true}}}
	say(t, cfg, "It is about A-17.")
	for range 40 {
		say(t, cfg, "Go on.")
	}
	if result := say(t, cfg, "Refund it."); result.Output != "Order A-17" || result.Agent("b/digest@1-1") == nil {
		t.Errorf("got %q from %s", result.Output, statuses(result))
	}
}
