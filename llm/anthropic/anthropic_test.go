package anthropic_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

var fine = wiretest.Answer{Body: `{"content":[{"type":"text","text":"Fine."}],"stop_reason":"end_turn"}`}

func scripted(t *testing.T, cfg anthropic.Config, answers ...wiretest.Answer) (*anthropic.Model, *wiretest.Script) {
	t.Helper()
	script := wiretest.Play(answers...)
	cfg.BaseURL, cfg.HTTPClient = wiretest.BaseURL, script.Client()
	m, err := anthropic.NewWith(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return m, script
}

func reply(t *testing.T, m llm.Model, req *llm.Request) *llm.Message {
	t.Helper()
	res, err := m.Generate(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return res.Message
}

func TestBreakpointsMarkTheStablePrefixAndTheLastTwoRequests(t *testing.T) {
	m, script := scripted(t, anthropic.Config{Model: "claude-opus-5-6"}, fine)
	req := wiretest.Ask(wiretest.System("rules"), wiretest.User("task"), wiretest.User("memory"), wiretest.Calling("a"), wiretest.Result("a"), wiretest.Calling("b"), wiretest.Result("b"), wiretest.Calling("c", "d"), wiretest.Result("c"), wiretest.Result("d"))
	req.Stable = 2
	marked := func() (found []string) {
		reply(t, m, req)
		for _, block := range script.Last().Get(`[system,messages.#.content]|@flatten:{"deep":true}`).Array() {
			if block.Get("cache_control.type").Str == "ephemeral" {
				found = append(found, block.Get("text").Str+block.Get("tool_use_id").Str)
			}
		}
		return found
	}
	if got := marked(); !slices.Equal(got, []string{"rules", "task", "b", "d"}) {
		t.Errorf("marked %q", got)
	}
	req.TextOnly = true
	if got := marked(); !slices.Equal(got, []string{"rules"}) {
		t.Errorf("marked %q in a request that nothing will continue", got)
	}
}

func TestThinkingGoesBackUnchangedAndInPlace(t *testing.T) {
	const content = `[{"signature":"s1","thinking":"","type":"thinking"},{"type":"text","text":"One. "},{"data":"x","type":"redacted_thinking"},` +
		`{"type":"text","text":"Two."},{"type":"tool_use","id":"a","name":"read","input":{"z":1,"a":2}}]`
	for model, afterEdit := range map[string]string{
		"claude-opus-5-6": `["text","tool_use"]`,
		"deepseek-flash":  `["thinking","text","redacted_thinking","text","tool_use"]`,
	} {
		m, script := scripted(t, anthropic.Config{Model: model}, wiretest.Answer{Body: `{"content":` + content + `,"stop_reason":"tool_use"}`})
		req := wiretest.Ask(wiretest.User("Go."), reply(t, m, wiretest.Ask(wiretest.User("Go."))), wiretest.Result("a"))
		if reply(t, m, req); script.Last().Get("messages.1.content").Raw != content {
			t.Errorf("sent back %s", script.Last().Get("messages.1.content"))
		}
		req.Edited = 3
		if reply(t, m, req); script.Last().Get("messages.1.content.#.type").Raw != afterEdit {
			t.Errorf("after an edit, sent %s to %s", script.Last().Get("messages.1.content"), model)
		}
	}
}

func TestEffortSetsThinking(t *testing.T) {
	for effort, want := range map[string]string{"": `[16384]`, "none": `[16384,"disabled"]`, "high": `[16384,"adaptive","high"]`} {
		m, script := scripted(t, anthropic.Config{Model: "claude-sonnet-4-6", ReasoningEffort: effort}, fine)
		reply(t, m, &llm.Request{Messages: []*llm.Message{wiretest.User("Go.")}, TextOnly: true})
		if got := script.Last().Get("[max_tokens,tool_choice,thinking.type,output_config.effort]").Raw; got != want {
			t.Errorf("effort %q sent %s", effort, got)
		}
	}
}

func TestAReplyThatFillsTheWindowIsAnOverflow(t *testing.T) {
	m, _ := scripted(t, anthropic.Config{Model: "m"}, wiretest.Stream(
		`{"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":800,"output_tokens":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"},"usage":{"output_tokens":100}}`))
	_, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil)
	if e, ok := errors.AsType[*llm.Error](err); !ok || !errors.Is(err, llm.ErrOverflow) || e.Window != 1000 || e.Prompt != 900 {
		t.Errorf("got %#v", err)
	}
}

func TestABearerTokenStandsInForTheKey(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "token")
	t.Setenv("ANTHROPIC_BASE_URL", strings.TrimSuffix(wiretest.BaseURL, "/v1"))
	script := wiretest.Play(fine)
	m, err := anthropic.NewWith(anthropic.Config{Model: "m", HTTPClient: script.Client()})
	if err != nil {
		t.Fatal(err)
	}
	reply(t, m, wiretest.Ask(wiretest.User("Go.")))
	if sent := script.Sent()[0]; sent.URL.String() != wiretest.BaseURL+"/messages" || sent.Header.Get("Authorization") != "Bearer token" || sent.Header.Get("X-Api-Key") != "" {
		t.Errorf("sent %v to %s", sent.Header, sent.URL)
	}
}

func TestASummaryAtAnthropicForbidsToolsOnlyWhenItMust(t *testing.T) {
	t.Setenv("ANTHROPIC_BASE_URL", "")
	calling := wiretest.Answer{Body: `{"content":[{"type":"text","text":"First."},{"type":"tool_use","id":"a","name":"read"}],"stop_reason":"tool_use",` +
		`"usage":{"input_tokens":100,"cache_read_input_tokens":900,"output_tokens":7}}`}
	for _, test := range []struct {
		answers []wiretest.Answer
		choices []string
		usage   llm.Usage
	}{
		{[]wiretest.Answer{fine}, []string{""}, llm.Usage{}},
		{[]wiretest.Answer{calling, fine}, []string{"", "none"}, llm.Usage{Input: 1000, Cached: 900, Output: 7}},
	} {
		script := wiretest.Play(test.answers...)
		m, err := anthropic.NewWith(anthropic.Config{Model: "claude-opus-5-6", APIKey: llm.NewSecret("sk-test"), HTTPClient: script.Client()})
		if err != nil {
			t.Fatal(err)
		}
		req, streamed := wiretest.Ask(wiretest.User("Sum up.")), ""
		req.TextOnly = true
		res, err := m.Generate(t.Context(), req, func(text string) { streamed += text })
		if err != nil || streamed != "Fine." || res.Message.Text != "Fine." || res.Usage != test.usage {
			t.Fatalf("streamed %q and got %+v, %v", streamed, res, err)
		}
		var choices []string
		for _, sent := range script.Sent() {
			choices = append(choices, sent.JSON.Get("tool_choice.type").Str)
		}
		if !slices.Equal(choices, test.choices) {
			t.Errorf("sent the tool choices %q", choices)
		}
	}
}
