package main_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestALostBriefIsNamedAndExitsWithOne(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: Look\nprocess: supervised\nlimits: {delegations: 1}\nmembers: [{role: scout}]\n")
	p := u.serve(llmtest.ServerConfig{}, func(_ context.Context, req *llm.Request) llmtest.Reply {
		switch text := llmtest.Text(req); {
		case strings.Contains(text, "Your role: scout"):
			return llmtest.Say("Seen.")
		case strings.Contains(text, "nobody was sent"):
			return llmtest.Say("All is well.")
		case strings.Contains(text, "Seen."):
			return llmtest.Call("delegate", `{"role":"scout","brief":"Look south"}`)
		}
		return llmtest.Call("delegate", `{"role":"scout","brief":"Look north"}`)
	})
	args := []string{"run", "team.yaml", "--base-url", p.url, "--window", "32000"}
	u.teamrun(1, args...).prints("All is well.").says(`supervisor/scout@2.1 ("Look south") was skipped`, "limit on delegations", "start a new run")

	run := decode[struct {
		Status  string
		Missing []struct{ Role, Work, Status string }
	}](u.teamrun(1, append(args, "--json")...))
	if run.Status != "partial" || len(run.Missing) != 1 || run.Missing[0].Work != "Look south" || run.Missing[0].Status != "skipped" {
		t.Errorf("%+v", run)
	}
}

func TestDigestsShowInInspectAndTheReport(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: Look\nmembers: [{role: scout, items: [a, b, c, d, e, f]}]\nsupervisor: {instructions: Sum up}\n")
	p := u.serve(llmtest.ServerConfig{}, func(_ context.Context, req *llm.Request) llmtest.Reply {
		if strings.Contains(llmtest.Text(req), "Your role: scout") {
			return llmtest.Say(strings.Repeat("Fields and hills. ", 200))
		}
		return llmtest.Say("Mostly fields.")
	})
	u.teamrun(0, "run", "team.yaml", "--base-url", p.url, "--window", "4096").prints("Mostly fields.")
	u.teamrun(0, "inspect", "last").prints("supervisor/digest@1-1", "supervisor/digest@1-2")
	u.teamrun(0, "inspect", "last", "--agent", "supervisor", "--step", "1").prints("(digest; recall handle=", "Mostly fields.")
	u.teamrun(0, "report", "last", "--output", "run.html")
	u.wantAll(u.read("run.html"), "digest@1-2")
}

func TestValidateRefusesAWindowThatRunWould(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: "+strings.Repeat("Look around. ", 400)+"\nmembers: [{role: scout}]\n")
	for _, command := range []string{"validate", "run"} {
		u.teamrun(2, command, "team.yaml", "--model", "offline", "--window", "1024").says("scout", "does not fit")
	}
}
