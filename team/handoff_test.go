package team_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func handoff(role, note string) llmtest.Reply {
	return llmtest.Call("handoff", fmt.Sprintf(`{"role":%q,"note":%q}`, role, note))
}

func TestUnderIsolatedAHandoffPassesOnOnlyTheConversation(t *testing.T) {
	aside := handoff("billing", "Charged twice.")
	aside.Text = "Private musing."
	model := script{
		"triage": play(
			llmtest.Call("lookup", `{"n":90210}`), llmtest.Call("remember", `{"key":"risk","value":"flagged"}`), send("clerk"),
			llmtest.Say("Which order?"), aside,
		),
		"clerk": play(llmtest.Say("Clerk's finding.")),
	}.model()
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Members: []team.Member{
		{
			Role: "triage", Handoffs: []string{"billing"}, Delegates: []string{"clerk"}, Facts: []memory.Fact{{Key: "queue", Value: "overflow"}},
			Tools: tool("lookup", func(int) string { return "Card ending 4242." }),
		},
		{Role: "billing", OnCall: true}, {Role: "clerk", OnCall: true},
	}}
	private := []string{"lookup", "90210", "4242", "flagged", "overflow", "Brief for", "Clerk's finding.", "Private musing."}
	say(t, cfg, "I want a refund.")
	result := say(t, cfg, "Order 17.")
	if want := []team.Handoff{{From: "triage", To: "billing", Note: "Charged twice."}}; !slices.Equal(result.Handoffs, want) || result.Output != "billing result" {
		t.Fatalf("got %+v", result)
	}
	requireContains(t, lastSeenBy(model, "triage"), private[:len(private)-1]...)
	requireContains(t, lastSeenBy(model, "billing"), "I want a refund.", "Which order?", "Order 17.", "Charged twice.")
	requireLacks(t, lastSeenBy(model, "billing"), private...)

	// And when the sender does all that in the very turn that it hands on.
	model = script{
		"triage": play(llmtest.Call("lookup", `{"n":90210}`), llmtest.Call("remember", `{"key":"risk","value":"flagged"}`), send("clerk"), aside),
		"clerk":  play(llmtest.Say("Clerk's finding.")),
	}.model()
	cfg.Model = model
	run(t, cfg)
	requireLacks(t, lastSeenBy(model, "billing"), private...)
}

func TestOfTwoHandoffsInOneReplyTheFirstStands(t *testing.T) {
	both := handoff("b", "")
	both.Calls = append(both.Calls, handoff("c", "").Calls...)
	result := run(t, team.Config{Model: script{"a": play(handoff("nobody", ""), both)}.model(), Members: []team.Member{
		{Role: "a", Handoffs: []string{"b", "c"}}, {Role: "b", OnCall: true}, {Role: "c", OnCall: true},
	}})
	requireStatuses(t, result, memory.Done, "a:done b:done")
}

func TestAReceiverThatFailedIsResumedWithoutItsSender(t *testing.T) {
	cfg := team.Config{
		Model: script{"supervisor": play(handoff("b", "")), "b": play(outOfQuota)}.model(), Store: memory.NewInMemory(),
		Members: []team.Member{{Role: "a"}, {Role: "b", OnCall: true}}, Supervisor: &team.Member{Handoffs: []string{"b"}},
	}
	failed, err := newTeam(t, cfg).Run(t.Context(), "Go.")
	if !errors.Is(err, llm.ErrQuota) || len(failed.Missing) != 1 || failed.Missing[0].Path != "b" {
		t.Fatalf("got %+v and %v", failed, err)
	}
	model := script{}.model()
	cfg.Model = model
	result, err := newTeam(t, cfg).Resume(t.Context(), failed.RunID)
	if err != nil || result.Output != "b result" || len(model.Requests()) != 1 {
		t.Errorf("got %+v and %v, after %d requests", result, err, len(model.Requests()))
	}
}

func TestATeamWhoseHandoffsCannotWorkIsRefused(t *testing.T) {
	a := team.Member{Role: "a", Handoffs: []string{"b"}}
	for want, members := range map[string][]team.Member{
		`unknown role "b"`:             {a},
		"cannot hand off to itself":    {{Role: "b", Handoffs: []string{"b"}}},
		"put the receivers on call":    {a, {Role: "b"}},
		"must be one agent":            {a, {Role: "b", OnCall: true, Review: &team.Review{}}},
		"never holds the conversation": {a, {Role: "b", Needs: []string{"a"}}},
	} {
		_, err := team.New(team.Config{Model: script{}.model(), Members: members})
		requireContains(t, fmt.Sprint(err), want)
	}
}

func TestAReceiverGivesTheTeamsTypedAnswer(t *testing.T) {
	model := script{"a": play(handoff("b", "")), "b": play(llmtest.Say("Seven."), llmtest.Say(`{"n":7}`))}.model()
	result := run(t, team.Config{Model: model, Output: agent.OutputOf[numberArgs](), Members: []team.Member{{Role: "a", Handoffs: []string{"b"}}, {Role: "b", OnCall: true}}})
	if result.Output != `{"n":7}` {
		t.Errorf("got %q", result.Output)
	}
}

// A dyingStore takes so many writes, and then none, like the store of a process that is killed.
type dyingStore struct {
	memory.Store
	writes atomic.Int64
}

func (s *dyingStore) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	if s.writes.Add(-1) < 0 {
		return errors.New("killed")
	}
	return s.Store.Append(ctx, log, entries...)
}

func TestATurnKilledAtAnyWriteEndsTheSame(t *testing.T) {
	for writes := int64(0); ; writes++ {
		cfg := team.Config{
			Model: script{
				"a": play(handoff("b", ""), handoff("c", "Yours.")),
				"b": play(llmtest.Say("Yes?"), send("c"), handoff("a", "")),
			}.model(),
			Members: []team.Member{
				{Role: "a", Handoffs: []string{"b", "c"}},
				{Role: "b", Handoffs: []string{"a"}, Delegates: []string{"c"}, OnCall: true},
				{Role: "c", OnCall: true},
			},
			Store: memory.NewInMemory(),
		}
		say(t, cfg, "One.")
		dying, killed := &dyingStore{Store: cfg.Store}, cfg
		dying.writes.Store(writes)
		killed.Store = dying
		if _, err := sessionOf(t, killed).Run(t.Context(), "Two."); err == nil {
			return
		}
		result, err := sessionOf(t, cfg).Resume(t.Context())
		if err == nil && result.Turn == 1 { // the message was never saved
			result = say(t, cfg, "Two.")
		}
		requireStatuses(t, result, memory.Done, "a:done b:done b/c@2.1:done c:done")
		if want := []team.Handoff{{From: "b", To: "a"}, {From: "a", To: "c", Note: "Yours."}}; !slices.Equal(result.Handoffs, want) || result.Output != "c result" {
			t.Fatalf("killed after %d writes, it ends with %+v", writes, result)
		}
	}
}
