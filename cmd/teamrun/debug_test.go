package main_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestARunIsNamedByABeginningOfItsID(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: Look\nmembers: [{role: scout}]\n")
	type result struct {
		RunID string `json:"run_id"`
	}
	id := decode[result](u.teamrun(0, "run", "team.yaml", "--model", "offline", "--json")).RunID
	u.teamrun(0, "run", "team.yaml", "--model", "offline")

	beginning := id[:len(id)-2]
	u.teamrun(0, "inspect", beginning).prints(id)
	u.teamrun(0, "report", beginning).prints(id + ".html")
	u.teamrun(2, "inspect", id[:2]).says("2 runs begin with", id)
	u.teamrun(2, "runs", "--delete", beginning).says("whole id", id)
	u.teamrun(0, "runs").prints(id)
}

func TestARunSaysWhyItCompactedAndWhatItFetchedAgain(t *testing.T) {
	const files = 10
	u := newUser(t)
	u.write("team.yaml", "objective: Look\nmembers: [{role: scout, tools: [read_file]}]\n")
	for n := range files {
		u.write(fmt.Sprintf("%d.txt", n), strings.Repeat(fmt.Sprintf("field %d lies fallow\n", n), 100))
	}
	var steps atomic.Int32
	p := u.serve(llmtest.ServerConfig{}, func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly || len(req.Tools) == 0 {
			return llmtest.Say("Fields were seen.")
		}
		if n := steps.Add(1) - 1; n <= files {
			return llmtest.Call("read_file", fmt.Sprintf(`{"path":"%d.txt"}`, n%files))
		}
		return llmtest.Say("Mostly fields.")
	})
	ran := u.teamrun(0, "run", "team.yaml", "--base-url", p.url, "--window", "8192", "--json")
	scout := decode[struct {
		Agents []struct {
			Reasons      []struct{ Reason, Why string } `json:"compaction_reasons"`
			FetchedAgain int                            `json:"fetched_again"`
		}
	}](ran).Agents[0]
	if len(scout.Reasons) == 0 || scout.FetchedAgain != 1 {
		t.Fatalf("%+v", scout)
	}
	ran.says(scout.Reasons[0].Why, "1 result fetched again")
	u.teamrun(0, "inspect", "last", "--agent", "scout").prints(scout.Reasons[0].Why, `read_file {"path":"0.txt"}`)
}
