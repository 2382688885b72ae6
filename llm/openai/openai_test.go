package openai_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/openai"
)

// fine is a whole reply that both APIs can read.
var fine = wiretest.Answer{Body: `{"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}],` +
	`"status":"completed","output":[{"type":"message","content":[{"text":"Fine."}]}]}`}

func scripted(t *testing.T, cfg openai.Config, answers ...wiretest.Answer) (*openai.Model, *wiretest.Script) {
	t.Helper()
	script := wiretest.Play(answers...)
	if cfg.BaseURL == "" && cfg.APIKey.Reveal() == "" {
		cfg.BaseURL = wiretest.BaseURL
	}
	cfg.HTTPClient = script.Client()
	m, err := openai.NewWith(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return m, script
}

func generate(t *testing.T, m llm.Model, req *llm.Request) *llm.Response {
	t.Helper()
	res, err := m.Generate(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// expect compares the JSON at each path in the last request. An empty value means none.
func expect(t *testing.T, script *wiretest.Script, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := script.Last().Get(path).Raw; got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func TestTheAPIAndItsSettingsFollowFromTheModel(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	atVendor := llm.NewSecret("sk-test")
	for _, test := range []struct {
		cfg  openai.Config
		path string
		want map[string]string
	}{
		{openai.Config{Model: "gpt-4o", APIKey: atVendor}, "responses", map[string]string{
			"store": "false", "tools.0.strict": "false", "max_output_tokens": "1000", "include": "", "input.0.role": `"developer"`,
		}},
		{openai.Config{Model: "gpt-5.6-terra", APIKey: atVendor}, "responses", map[string]string{"reasoning": "", "include": `["reasoning.encrypted_content"]`}},
		{openai.Config{Model: "gpt-5.6-terra"}, "responses", map[string]string{"reasoning": ""}},
		{openai.Config{Model: "gpt-5.6-terra", API: openai.Chat}, "chat/completions", map[string]string{"reasoning_effort": `"none"`, "max_completion_tokens": "1000", "max_tokens": ""}},
		{openai.Config{Model: "gpt-5.6-terra", ReasoningEffort: "high"}, "responses", map[string]string{"reasoning.effort": `"high"`}},
		{openai.Config{Model: "gpt-5.4"}, "chat/completions", map[string]string{"reasoning_effort": ""}},
		{openai.Config{Model: "gpt-5", ReasoningEffort: "low"}, "chat/completions", map[string]string{"reasoning_effort": `"low"`}},
		{openai.Config{Model: "gpt-6-astra"}, "responses", nil},
		{openai.Config{Model: "gpt-6.2-sol"}, "responses", nil},
		{openai.Config{Model: "gpt-5.3-codex"}, "responses", nil},
		{openai.Config{Model: "gpt-6.2-sol", API: openai.Chat}, "chat/completions", map[string]string{"reasoning_effort": ""}},
		{openai.Config{Model: "openai/gpt-6-astra"}, "chat/completions", nil},
		{openai.Config{Model: "deepseek-v4-pro"}, "chat/completions", map[string]string{"max_tokens": "1000", "stream_options.include_usage": "true"}},
		{openai.Config{Model: "qwen3", MaxOutput: 500, API: openai.Responses}, "responses", map[string]string{"max_output_tokens": "500", "input.0.role": `"system"`}},
	} {
		t.Run(test.cfg.Model, func(t *testing.T) {
			m, script := scripted(t, test.cfg, fine)
			generate(t, m, wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go.")))
			if got := script.Sent()[0].URL.Path; got != "/v1/"+test.path {
				t.Errorf("sent to %s", got)
			}
			expect(t, script, test.want)
		})
	}
}

func TestAzureTakesItsKeyAndDeployment(t *testing.T) {
	for base, want := range map[string]string{
		"https://acme.openai.azure.com/":                                               "https://acme.openai.azure.com/openai/v1/chat/completions",
		"https://acme.openai.azure.com/openai/deployments/prod?api-version=2024-10-21": "https://acme.openai.azure.com/openai/deployments/prod/chat/completions?api-version=2024-10-21",
	} {
		m, script := scripted(t, openai.Config{Model: "gpt-4o", Deployment: "prod", BaseURL: base, APIKey: llm.NewSecret("azure-key")}, fine)
		if err := m.Discover(t.Context()); err != nil {
			t.Fatal(err)
		}
		generate(t, m, wiretest.Ask(wiretest.User("Go.")))
		sent := script.Sent()[0]
		if sent.URL.String() != want || sent.Header.Get("Api-Key") != "azure-key" || sent.Header.Get("Authorization") != "" || m.Info().Assumed {
			t.Errorf("sent %v to %s for %+v", sent.Header, sent.URL, m.Info())
		}
		expect(t, script, map[string]string{"model": `"prod"`})
	}
}

func TestNewerModelsGetABreakpointAfterTheStablePrefix(t *testing.T) {
	for api, list := range map[openai.API]string{openai.Chat: "messages", openai.Responses: "input"} {
		for model, want := range map[string]string{"gpt-5.6-terra": `[[],["explicit"],[]]`, "gpt-5.5": `[]`} {
			m, script := scripted(t, openai.Config{Model: model, API: api}, fine)
			req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("The task."), wiretest.User("Memory."))
			req.Stable = 2
			generate(t, m, req)
			if got := strings.Count(script.Last().Raw, "prompt_cache_breakpoint"); got != strings.Count(want, "explicit") {
				t.Errorf("%s got %d breakpoints on %s", model, got, api)
			} else if got > 0 {
				expect(t, script, map[string]string{list + ".#.content.#.prompt_cache_breakpoint.mode": want})
			}
		}
	}
}

func TestARuleIsLearntFromOneRefusal(t *testing.T) {
	for refusal, want := range map[string]map[string]string{
		"Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.": {
			"reasoning_effort": `"none"`,
		},
		"This model is only supported in v1/responses and not in v1/chat/completions.":                               {"store": "false"},
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.": {"max_completion_tokens": "1000"},
		"max_tokens is too large: 1000. This model supports at most 512 completion tokens.":                          {"max_tokens": "512"},
		"Unrecognized request argument supplied: stream_options":                                                     {"stream_options": ""},
		"Your organization must be verified to stream this model.":                                                   {"stream": "false", "stream_options": ""},
		"System role not supported": {"messages.0.role": `"user"`},
		"Conversation roles must alternate user/assistant/user/assistant/...":         {"messages.1.content": `"Go.\n\nA note."`},
		"Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.":           {"messages.4.tool_call_id": `"ZKLYCEWKD"`},
		"The `reasoning_content` in the thinking mode must be passed back to the API": {"messages.3.reasoning_content": `""`},
		"Function call is missing a thought_signature in functionCall parts.": {
			"messages.3.tool_calls.0.extra_content.google.thought_signature": `"skip_thought_signature_validator"`,
		},
	} {
		t.Run(refusal[:20], func(t *testing.T) {
			m, script := scripted(t, openai.Config{Model: "m"}, wiretest.Refusal(refusal), fine)
			req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("Go."), wiretest.User("A note."), wiretest.Calling("a"), wiretest.Result("a"))
			for sent := 2; sent <= 3; sent++ {
				generate(t, m, req)
				if expect(t, script, want); len(script.Sent()) != sent {
					t.Errorf("sent %d requests, want %d", len(script.Sent()), sent)
				}
			}
		})
	}
}

func TestAModelThatMustReasonMovesToResponsesUnlessChatWasChosen(t *testing.T) {
	refusals := []wiretest.Answer{
		wiretest.Refusal("Function tools with reasoning_effort are not supported for gpt-7 in /v1/chat/completions."),
		wiretest.Refusal("Unsupported value: 'reasoning_effort' does not support 'none' with this model."), fine,
	}
	m, script := scripted(t, openai.Config{Model: "m"}, refusals...)
	generate(t, m, wiretest.Ask(wiretest.User("Go.")))
	expect(t, script, map[string]string{"store": "false", "reasoning": ""})

	m, script = scripted(t, openai.Config{Model: "m", API: openai.Chat}, refusals...)
	if _, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil); !errors.Is(err, llm.ErrRejected) {
		t.Errorf("got %v", err)
	}
	generate(t, m, wiretest.Ask(wiretest.User("Go.")))
	expect(t, script, map[string]string{"reasoning_effort": ""}) // The cure that failed is forgotten.
}

func TestAlternatingTemplatesGetTurnsAndAStablePrefix(t *testing.T) {
	m, script := scripted(t, openai.Config{Model: "mistral-small"}, fine)
	picture := &llm.Message{Role: llm.Tool, CallID: "c", Images: []llm.Image{{MediaType: "image/png", Data: []byte("png")}}}
	said := &llm.Message{Role: llm.Assistant, Text: "So far."}
	req, before := wiretest.Ask(wiretest.System("Be brief.")), ""
	for _, more := range [][]*llm.Message{
		{wiretest.User("Task."), wiretest.User("Memory.")}, {wiretest.Calling("a", "b"), wiretest.Result("a"), wiretest.Result("b")}, {wiretest.User("A note."), wiretest.User("Another.")},
		{wiretest.Calling("c"), picture}, {wiretest.User("A third.")}, {said, said, wiretest.User("Go on.")},
	} {
		req.Messages = append(req.Messages, more...)
		generate(t, m, req)
		now := strings.TrimSuffix(script.Last().Raw, "]}")
		if !strings.HasPrefix(now, before) {
			t.Fatalf("%s\ndoes not continue\n%s", now, before)
		}
		before = now
	}
	// Mistral's template leaves calls and results out of the count.
	var turns []byte
	for _, message := range script.Last().Get("messages").Array() {
		if role := message.Get("role").Str; role != "tool" && !message.Get("tool_calls").Exists() {
			turns = append(turns, role[0])
		}
	}
	if !regexp.MustCompile(`^s(ua)*u$`).Match(turns) {
		t.Errorf("the turns are %s", turns)
	}
}

func TestResponsesGetsItsItemsBackInOrder(t *testing.T) {
	m, script := scripted(t, openai.Config{Model: "m", API: openai.Responses}, wiretest.Answer{Body: `{"status":"completed","output":[
		{"type":"reasoning","id":"rs_1","status":"completed","summary":[],"encrypted_content":"one"},
		{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},
		{"type":"function_call","id":"fc_1","call_id":"a","name":"read","arguments":"{}"},
		{"type":"reasoning","id":"rs_2","encrypted_content":"two"},
		{"type":"message","id":"msg_2","phase":"final_answer","content":[{"type":"output_text","text":"Found."}]},
		{"type":"reasoning","id":"rs_3","encrypted_content":"led to nothing"}],
		"usage":{"output_tokens_details":{"reasoning_tokens":70}}}`})
	reply := generate(t, m, wiretest.Ask(wiretest.User("Go."))).Message
	if reply.Text != "Looking.\n\nFound." || reply.State.Tokens != 70 || strings.Contains(string(reply.State.Data), "Looking") {
		t.Fatalf("got %q with %s", reply.Text, reply.State.Data)
	}

	var stored llm.Message
	if data, err := json.Marshal(reply); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	generate(t, m, wiretest.Ask(wiretest.User("Go."), &stored, wiretest.Result("a")))
	expect(t, script, map[string]string{
		"input.#.id": `["rs_1","msg_1","fc_1","rs_2","msg_2"]`, "input.#.phase": `["commentary","final_answer"]`,
		"input.#.content.0.text": `["Looking.","Found."]`, "input.1.status": "",
	})

	clipped := reply.Clone()
	clipped.Text = "Loo…"
	generate(t, m, wiretest.Ask(wiretest.User("Go."), clipped, wiretest.Result("a")))
	expect(t, script, map[string]string{"input.#.id": `[]`, "input.1.content": `"Loo…"`, "input.1.phase": `"final_answer"`})
}

func TestReasoningThatCannotBeReadAgainIsLeftOut(t *testing.T) {
	output := func(reasoning string) wiretest.Answer {
		return wiretest.Answer{Body: `{"status":"completed","output":[` + reasoning + `,{"type":"function_call","id":"fc_1","call_id":"a","name":"read"}]}`}
	}
	for name, answers := range map[string][]wiretest.Answer{
		"only an id": {output(`{"type":"reasoning","id":"rs_1"}`), fine},
		"another organisation's": {
			output(`{"type":"reasoning","id":"rs_1","encrypted_content":"x"}`),
			{Status: http.StatusBadRequest, Body: `{"error":{"code":"invalid_encrypted_content","message":"It could not be verified."}}`}, fine,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, script := scripted(t, openai.Config{Model: "m", API: openai.Responses}, answers...)
			req := wiretest.Ask(wiretest.User("Go."))
			req.Messages = append(req.Messages, generate(t, m, req).Message, wiretest.Result("a"))
			req.Messages = append(req.Messages, generate(t, m, req).Message, wiretest.User("And?"))
			generate(t, m, req)
			expect(t, script, map[string]string{"input.#.id": `[]`, "input.1.call_id": `"a"`})
		})
	}
}
