package team_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

func askUser(question string) llmtest.Reply {
	return llmtest.Call("ask_user", `{"question":"`+question+`"}`)
}

func pauseAt(t *testing.T, cfg team.Config, req team.Request) {
	t.Helper()
	if _, err := sessionOf(t, cfg).Do(t.Context(), req); !errors.Is(err, team.ErrPaused) {
		t.Fatalf("after %q, got %v", req.Task, err)
	}
}

func requireMessages(t *testing.T, cfg team.Config, want ...string) {
	t.Helper()
	messages, err := sessionOf(t, cfg).Messages(t.Context())
	var got []string
	for _, m := range messages {
		got = append(got, string(m.Role)+": "+m.Text)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestOnlyRepliesToAskUserArePartOfTheConversation(t *testing.T) {
	login := tools.New("login", "Log in.", func(ctx context.Context, _ struct{}) (string, error) { return tools.Ask(ctx, "Your PIN?") })
	model := script{
		"triage":  play(askUser("Which order?"), llmtest.Call("login", "{}"), handoff("billing", "")),
		"billing": play(llmtest.Say("Refunded."), askUser("Which device?"), handoff("tech", "")),
	}.model()
	cfg := team.Config{Model: model, Store: memory.NewInMemory(), Members: []team.Member{
		{Role: "triage", Handoffs: []string{"billing"}, Tools: []tools.Tool{builtin.AskUser(), login}},
		{Role: "billing", Handoffs: []string{"tech"}, Tools: []tools.Tool{builtin.AskUser()}, OnCall: true},
		{Role: "tech", OnCall: true},
	}}
	pauseAt(t, cfg, team.Request{Task: "A refund."})
	requireMessages(t, cfg, "user: A refund.", "assistant: Which order?")
	pauseAt(t, cfg, team.Request{Task: "ORDER-77"})
	say(t, cfg, "PIN-4242")
	requireContains(t, lastSeenBy(model, "billing"), "Which order?", "ORDER-77")

	pauseAt(t, cfg, team.Request{Task: "It broke."})
	say(t, cfg, "The router.")
	requireContains(t, lastSeenBy(model, "tech"), "Which order?", "ORDER-77", "Which device?", "The router.")
	requireLacks(t, lastSeenBy(model, "billing")+lastSeenBy(model, "tech"), "PIN", "login")
	requireMessages(t, cfg,
		"user: A refund.", "assistant: Which order?", "user: ORDER-77", "assistant: Refunded.",
		"user: It broke.", "assistant: Which device?", "user: The router.", "assistant: tech result")
}

func TestTheLimitsOfAnAnswerHoldForTheRestOfItsTurn(t *testing.T) {
	cfg := team.Config{
		Model: script{"a": play(askUser("Who?"), askUser("Why?"), askUser("When?"), askUser("Where?"), askUser("How?"))}.model(),
		Store: memory.NewInMemory(), Members: []team.Member{{Role: "a", Tools: []tools.Tool{builtin.AskUser()}}},
	}
	pauseAt(t, cfg, team.Request{Task: "Go.", Limits: policy.Limits{Steps: 1}})
	pauseAt(t, cfg, team.Request{Task: "Ann.", Limits: policy.Limits{Steps: 3}})
	pauseAt(t, cfg, team.Request{Task: "It broke."})
	_, err := sessionOf(t, cfg).Run(t.Context(), "Today.")
	requireContains(t, fmt.Sprint(err), "the limit on steps (3)")
}
