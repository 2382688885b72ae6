package main_test

import (
	"context"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

type checked struct {
	Results []struct{ Name, Status, Detail string }
	Calls   int
	Spend   struct {
		Cost float64 `json:"cost_usd"`
	}
}

func (c checked) statuses() map[string]string {
	statuses := map[string]string{}
	for _, r := range c.Results {
		statuses[r.Name] = r.Status
	}
	return statuses
}

// capable does all that check asks for.
func capable(_ context.Context, req *llm.Request) llmtest.Reply {
	prompt, last := llmtest.Text(req), req.Messages[len(req.Messages)-1]
	switch {
	case strings.Contains(prompt, "bolts") && last.Role == llm.User:
		return llmtest.Reply{Calls: []llm.ToolCall{{Name: "stock", Arguments: `{"item":"bolts"}`}, {Name: "stock", Arguments: `{"item":"nuts"}`}}}
	case strings.Contains(prompt, "bolts"):
		return llmtest.Say(req.Messages[len(req.Messages)-2].Text + " and " + last.Text)
	case strings.Contains(prompt, "Eiffel"):
		return llmtest.Say(`{"city":"Paris","country":"France"}`)
	case strings.Contains(last.Text, "entry 2"):
		return llmtest.Reply{Text: "24", Usage: llm.Usage{Input: 5000, Cached: 4900, Output: 1}}
	}
	return llmtest.Say("It records deliveries of apples.")
}

func TestCheckSaysWhatWorksAndWhatItCost(t *testing.T) {
	u := newUser(t)
	for api, model := range map[string]string{"chat": "gpt-4o", "responses": "gpt-5.6-terra", "anthropic": "claude-sonnet-5-6"} {
		p := u.serve(llmtest.ServerConfig{Reasoning: true}, capable)
		got := decode[checked](u.teamrun(0, "check", "--json", "--model", model, "--api", api, "--base-url", p.url))
		if served := len(p.model.Requests()); len(got.Results) != 5 || got.Calls != served || served > 9 || got.Spend.Cost <= 0 {
			t.Errorf("%s: got %+v after %d calls", api, got, served)
		}
	}
}

func TestCheckSaysWhatDoesNotWork(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{TellWindow: true}, func(_ context.Context, req *llm.Request) llmtest.Reply {
		if strings.Contains(llmtest.Text(req), "Summarise") {
			return llmtest.Reply{Text: "No.", Stop: llm.StopRefusal}
		}
		return llmtest.Say("Hello \x1b[2J")
	})
	run := u.teamrun(1, "check", "--model", "scripted", "--base-url", p.url).
		prints("text            works", "the model called no tool", "no usable summary", "typed result    failed", "read 0 of its", "price unknown")
	if out := run.stdout.String(); strings.Count(out, "failed") < 4 || strings.Contains(out, "\x1b") {
		t.Errorf("got %q", out)
	}
}

func TestCheckStopsAtAServerThatRefuses(t *testing.T) {
	u := newUser(t)
	p := u.serve(llmtest.ServerConfig{APIKey: "another"}, capable)
	got := decode[checked](u.teamrun(1, "check", "--json", "--model", "gpt-4o", "--base-url", p.url))
	want := map[string]string{"text": "failed", "parallel tools": "not tried", "compaction": "not tried", "typed result": "not tried", "cache hit": "not tried"}
	if !maps.Equal(got.statuses(), want) || !strings.Contains(got.Results[0].Detail, "Incorrect API key") {
		t.Errorf("got %+v", got)
	}
	u.teamrun(2, "check").says("OPENAI_API_KEY")
}

// The model is too small to be relied on for the other trials, which only have to come to a verdict.
func TestIntegrationCheckOnLlamaServer(t *testing.T) {
	url := os.Getenv("AGENTTEAM_TEST_LLAMA_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_LLAMA_URL is not set")
	}
	u := newUser(t)
	p := u.start("check", "--json", "--model", "smollm2", "--base-url", url+"/v1")
	_ = p.Wait() // The exit code is checked against the results.
	got, code := decode[checked](p), 0
	for _, r := range got.Results {
		if r.Status != "works" {
			code = 1
		}
		if r.Status == "not tried" || strings.Contains(r.Detail, "HTTP") {
			t.Errorf("the server refused: %+v", r)
		}
	}
	t.Log(p.stdout.String())
	if statuses := got.statuses(); statuses["text"] != "works" || statuses["typed result"] != "works" || statuses["cache hit"] != "works" || p.ProcessState.ExitCode() != code {
		t.Errorf("got %v and the exit code %d", statuses, p.ProcessState.ExitCode())
	}
}
