package main_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory/scope"
)

// serveClerk returns the command for a team that remembers a pet if the task has one, and answers with its prompt.
func serveClerk(u *user) func(more ...string) []string {
	u.write("clerk.yaml", "members: [{role: clerk}]\n")
	server := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if prompt := llmtest.Text(req); !strings.Contains(prompt, "I have a quokka") {
			return llmtest.Say(prompt)
		}
		return callsOnce("remember", `{"key":"pet","value":"quokka"}`)(ctx, req)
	})
	return func(more ...string) []string {
		return slices.Concat([]string{"run", "clerk.yaml", "--model", "scripted", "--base-url", server.url}, more)
	}
}

func TestAScopeFromStartToDeletion(t *testing.T) {
	u := newUser(t)
	run := serveClerk(u)
	knows := func(name string) string {
		return u.teamrun(0, run("--scope", name, "--task", "Hello.")...).stdout.String()
	}
	u.teamrun(0, run("--scope", "ann", "--task", "I have a quokka.")...)
	if !strings.Contains(knows("ann"), "pet: quokka") || strings.Contains(knows("bob"), "quokka") {
		t.Fatalf("ann's clerk knows %q, and bob's %q", knows("ann"), knows("bob"))
	}

	u.teamrun(1, "record", "last").says("could not be played back")

	u.teamrun(0, "scope", "remember", "ann", "clerk", "pet", "two quokkas")
	u.teamrun(0, "scope", "remember", "ann", "clerk", "password", "hunter2hunter2")
	u.teamrun(0, "scope", "facts", "ann").prints("clerk", "two quokkas", "[redacted]")
	u.teamrun(2, "scope", "forget", "ann", "clerk", "pets").says(`"pet"`)
	u.teamrun(0, "scope", "forget", "ann", "clerk", "password")
	if facts := decode[[]scope.Fact](u.teamrun(0, "scope", "facts", "ann", "--json")); len(facts) != 1 {
		t.Errorf("the facts are %v", facts)
	}

	if b := decode[scope.Budget](u.teamrun(0, "scope", "budget", "ann", "--max-tokens", "10", "--json")); b.Spent.Tokens == 0 || b.Limit.Tokens != 10 {
		t.Errorf("the budget is %+v", b)
	}
	u.teamrun(1, run("--scope", "ann", "--task", "Hello.")...).says("the scope's tokens (10)", "teamrun scope budget ann")
	u.teamrun(2, "scope", "budget", "ann", "--max-tokens", "0")
	u.teamrun(0, "scope", "budget", "ann", "--max-tokens", "-1").prints("none")
	u.teamrun(0, "resume", "last").prints("two quokkas")

	u.teamrun(2, "scope", "delete", "Ann").says("no scope")
	u.teamrun(0, "scope", "delete", "ann")
	if strings.Contains(u.stored(), "quokka") || len(decode[[]result](u.teamrun(0, "runs", "--json"))) != 1 {
		t.Error("the store should hold bob's run alone")
	}
}

func TestRunsAreListedByScopeAndLabel(t *testing.T) {
	u := newUser(t)
	run := serveClerk(u)
	for _, each := range [][3]string{{"ann", "kind=bug", "first"}, {"bob", "kind=bug", "second"}, {"ann", "kind=idea", "third"}, {"ann", "kind=bug", "fourth"}} {
		u.teamrun(0, run("--scope", each[0], "--label", each[1], "--session", each[2], "--task", "Hello.")...)
	}
	u.teamrun(0, "runs").prints("SCOPE", "bob")
	query := []string{"runs", "--scope", "ann", "--label", "kind=bug", "--limit", "1", "--json"}
	first := u.teamrun(0, query...)
	_, after, _ := strings.Cut(strings.TrimSpace(first.stderr.String()), "--after ")
	second := u.teamrun(0, append(query, "--after", after)...)
	if runs := append(decode[[]result](first), decode[[]result](second)...); len(runs) != 2 || runs[0].RunID != "fourth" || runs[1].RunID != "first" || second.stderr.String() != "" {
		t.Errorf("the pages are %v, and the last says %q", runs, second.stderr.String())
	}

	u.teamrun(1, run("--scope", "bob", "--session", "first", "--task", "Hello.")...).says("no such run in this scope")
	for _, args := range [][]string{
		{"runs", "--scope", ""},
		{"runs", "--label", "kind"},
		{"runs", "--after", "x"},
		{"runs", "--delete", "first", "--scope", "bob"},
		run("--scope", "", "--task", "Hello."),
		run("--label", "trust=true", "--task", "Hello."),
		run("--scope", "ann", "--record", "a.yaml", "--task", "Hello."),
	} {
		u.teamrun(2, args...)
	}
}
