package main_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/team/runs"
)

const desk = `
members:
  - {role: triage, handoffs: [billing]}
  - {role: billing, on_call: true}
`

// serveDesk has triage hand on at once, and billing say how many of the user's numbers it has seen.
func serveDesk(u *user) []string {
	u.write("desk.yaml", desk)
	server := u.serve(llmtest.ServerConfig{}, func(_ context.Context, req *llm.Request) llmtest.Reply {
		prompt := llmtest.Text(req)
		if strings.Contains(prompt, "Your role: triage") {
			return llmtest.Call("handoff", `{"role":"billing","note":"password=hunter2hunter2"}`)
		}
		return llmtest.Say(fmt.Sprintf("Seen %d.", strings.Count(prompt, "Order")))
	})
	return []string{"desk.yaml", "--session", "t17", "--model", "scripted", "--base-url", server.url}
}

func TestASessionIsListedWithTheSpendOfAllItsTurns(t *testing.T) {
	u := newUser(t)
	args := serveDesk(u)
	total := 0
	for _, message := range []string{"Order 1", "Order 2", "Order 3"} {
		turn := decode[runs.Summary](u.teamrun(0, slices.Concat([]string{"run"}, args, []string{"--task", message, "--json"})...))
		total += turn.Usage.Input + turn.Usage.Output
	}
	u.teamrun(0, "runs").prints(" "+plain.Number(total)+" ", "Order 3")
}

func TestASessionKeepsItsModelUntilAFlagNamesAnother(t *testing.T) {
	u := newUser(t)
	u.teamrun(0, slices.Concat([]string{"run"}, serveDesk(u), []string{"--task", "Order 1"})...)
	next := []string{"run", "desk.yaml", "--session", "t17", "--task", "Order 2"}
	u.teamrun(0, next...).prints("Seen 2.")
	u.teamrun(0, append(next, "--model", "offline")...).prints("No LLM was used")
	u.teamrun(0, next...).prints("No LLM was used")
}

func TestASessionGoesOnInRunAndInChat(t *testing.T) {
	u := newUser(t)
	args := serveDesk(u)
	u.teamrun(0, slices.Concat([]string{"run"}, args, []string{"--task", "Order 1"})...).
		prints("Seen 1.").says("Turn 1 of t17", "triage: hands the conversation to billing")

	u.stdin = "\ufeffOrder 2\r\n\r\nOrder 3"
	u.teamrun(0, append([]string{"chat"}, args...)...).prints("Seen 2.\nSeen 3.\n")

	shown := u.teamrun(0, "inspect", "t17").prints("Turn 1: done", "Handoff from triage to billing", "Turn 3: done", "Answer from billing: Seen 3.", "is with: billing")
	if asJSON := u.teamrun(0, "inspect", "t17", "--json"); strings.Contains(shown.stdout.String()+asJSON.stdout.String(), "hunter2") {
		t.Error("inspect shows the secret in a note")
	}
	u.teamrun(2, append([]string{"run"}, args...)...).says("give its message as --task")
}
