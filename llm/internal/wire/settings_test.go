package wire_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// A bench is a named model on a strict server, which gives every request the same reply.
type bench struct {
	model
	server *llmtest.Server
	script *llmtest.Model
}

// newBench leaves the choice between OpenAI's APIs to the adapter if api is empty.
func newBench(t *testing.T, api, name string, cfg llmtest.ServerConfig, reply llmtest.Reply) bench {
	t.Helper()
	script := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return reply })
	server := llmtest.NewServer(script, cfg)
	t.Cleanup(server.Close)
	return bench{connect(t, api, options{name: name, url: server.URL + "/v1"}), server, script}
}

func plainBench(t *testing.T, api, name string) bench {
	t.Helper()
	return newBench(t, api, name, llmtest.ServerConfig{}, llmtest.Say("Fine."))
}

// received returns the newest request as the server understood it.
func (b bench) received() *llm.Request {
	requests := b.script.Requests()
	return requests[len(requests)-1]
}

func with(s llm.Settings) *llm.Request {
	req := wiretest.Ask(wiretest.User("Go."))
	req.Settings = s
	return req
}

// sentBy returns the body of the request that a named model makes of req.
func sentBy(t *testing.T, api, name string, req *llm.Request) *wiretest.Script {
	t.Helper()
	script := wiretest.Play(wiretest.Answer{Status: 401})
	_, err := connect(t, api, options{name: name, url: wiretest.BaseURL, client: script.Client()}).Generate(t.Context(), req, nil)
	if !errors.Is(err, llm.ErrAuth) {
		t.Fatalf("nothing was sent: %v", err)
	}
	return script
}

func TestSettingsReachTheServer(t *testing.T) {
	for _, c := range []struct {
		api, name string
		settings  llm.Settings
	}{
		{"chat", "gpt-4o", llm.Settings{Temperature: new(0.0), TopP: new(0.5), Seed: new(0), Stop: []string{"END"}, ToolChoice: "read", ParallelCalls: new(false), ServiceTier: "flex"}},
		{"chat", "qwen3", llm.Settings{Temperature: new(1.0), ToolChoice: llm.ToolsRequired, ReasoningEffort: "low"}},
		{"responses", "gpt-4o", llm.Settings{Temperature: new(0.0), TopP: new(0.5), ToolChoice: "read", ParallelCalls: new(true), ServiceTier: "priority"}},
		{"", "gpt-5.6-terra", llm.Settings{ReasoningEffort: "high", ToolChoice: llm.ToolsRequired}},
		{"", "gpt-5.6-terra", llm.Settings{ReasoningEffort: llm.NoReasoning, Temperature: new(0.0), Seed: new(7)}},
		{"", "gpt-5.4", llm.Settings{ReasoningEffort: "low"}},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{Temperature: new(0.0), Stop: []string{"END"}, ToolChoice: "read", ParallelCalls: new(false), ServiceTier: "auto"}},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{TopP: new(0.95), ReasoningEffort: "low"}},
		{"anthropic", "claude-sonnet-4-20250514", llm.Settings{Temperature: new(0.5), TopP: new(0.5)}},
		{"anthropic", "claude-haiku-5-5", llm.Settings{ToolChoice: llm.ToolsRequired}},
		{"anthropic", "claude-opus-5-6", llm.Settings{ReasoningEffort: "max", ParallelCalls: new(false)}},
	} {
		b := plainBench(t, c.api, c.name)
		generate(t, b, with(c.settings))
		if got := b.received().Settings; !reflect.DeepEqual(got, c.settings) || b.server.Stats().Requests != 1 {
			t.Errorf("%s on %q: got %+v, want %+v, after %+v", c.name, c.api, got, c.settings, b.server.Stats())
		}
	}
}

func TestSettingsOfToolsGoOnlyWithTools(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		req := with(llm.Settings{ToolChoice: llm.ToolsNone, ParallelCalls: new(false)})
		b := plainBench(t, api, "m")
		if generate(t, b, req); !b.received().TextOnly {
			t.Error("tools were not forbidden")
		}
		req.Tools = nil
		if generate(t, b, req); !reflect.DeepEqual(b.received().Settings, llm.Settings{}) {
			t.Errorf("sent %+v", b.received().Settings)
		}
	})
}

func TestASeedTakesAModelToChatAtOpenAI(t *testing.T) {
	setEnvironment(t, "from-env", "")
	script := wiretest.Play(wiretest.Answer{Status: 401})
	_, _ = connect(t, "", options{name: "gpt-4.1", client: script.Client()}).Generate(t.Context(), with(llm.Settings{Seed: new(7)}), nil)
	if sent := script.Sent()[0]; sent.URL.Path != "/v1/chat/completions" || sent.JSON.Get("seed").Int() != 7 {
		t.Errorf("sent %s to %s", sent.JSON, sent.URL)
	}
}

func TestWhatAModelIsKnownToRefuseIsNotSent(t *testing.T) {
	search := []llm.HostedTool{{Name: llm.WebSearch}}
	for _, c := range []struct {
		api, name string
		settings  llm.Settings
		want      string
	}{
		{"", "m", llm.Settings{Temperature: new(math.NaN())}, "from 0 to 2"},
		{"", "m", llm.Settings{TopP: new(1.5)}, "from 0 to 1"},
		{"", "m", llm.Settings{Stop: []string{""}}, "empty"},
		{"", "m", llm.Settings{Extra: map[string]any{"stop": "x"}}, "use the stop setting"},
		{"", "m", llm.Settings{Extra: map[string]any{"f": func() {}}}, "extra settings"},
		{"", "m", llm.Settings{HostedTools: []llm.HostedTool{{Name: "websearch"}}}, "unknown hosted tool"},
		{"", "gpt-5.6-terra", llm.Settings{Temperature: new(0.0)}, `only with the reasoning effort "none"`},
		{"", "gpt-5.6-terra", llm.Settings{Seed: new(1)}, `"none"`},
		{"", "gpt-5.6-terra", llm.Settings{ReasoningEffort: "minimal"}, `"minimal"`},
		{"", "gpt-5.6-terra", llm.Settings{ServiceTier: "flexible"}, "unknown service tier"},
		{"", "gpt-6.2-sol", llm.Settings{ReasoningEffort: llm.NoReasoning}, `"none"`},
		{"", "o3", llm.Settings{TopP: new(0.5)}, "always reasons"},
		{"", "o3", llm.Settings{Stop: []string{"x"}}, "no stop sequences"},
		{"", "gpt-4o", llm.Settings{ReasoningEffort: "low"}, "does not reason"},
		{"", "gpt-4o", llm.Settings{Stop: strings.Fields("a b c d e")}, "at most 4"},
		{"responses", "m", llm.Settings{Seed: new(1)}, "no seed"},
		{"chat", "gpt-4o", llm.Settings{HostedTools: search}, "needs the Responses API"},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{Seed: new(1)}, "no seed"},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{ServiceTier: "flex"}, "no service tier"},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{Temperature: new(1.5)}, "from 0 to 1"},
		{"anthropic", "claude-sonnet-4-6", llm.Settings{TopP: new(0.9), ReasoningEffort: "low"}, "no top-p under 0.95"},
		{"anthropic", "claude-haiku-4-5", llm.Settings{Temperature: new(0.5), TopP: new(0.5)}, "not both"},
		{"anthropic", "claude-opus-5-6", llm.Settings{Temperature: new(0.0)}, "no temperature"},
		{"anthropic", "us.anthropic.claude-sonnet-5-5", llm.Settings{ToolChoice: "read"}, "cannot be forced"},
		{"anthropic", "claude-haiku-4-5", llm.Settings{ToolChoice: "read", ReasoningEffort: "low"}, "while it thinks"},
	} {
		b := plainBench(t, c.api, c.name)
		if err := c.settings.Check(b.model); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %+v: got %v, want %q", c.name, c.settings, err, c.want)
		}
		if _, err := b.Generate(t.Context(), with(c.settings), nil); !errors.Is(err, llm.ErrRejected) || b.server.Stats().Requests > 0 {
			t.Errorf("%s, %+v: got %v after %+v", c.name, c.settings, err, b.server.Stats())
		}
	}
}

func TestATemperatureOfOneSuitsEveryModel(t *testing.T) {
	for name, api := range map[string]string{"gpt-6.2-sol": "responses", "claude-opus-5-6": "anthropic"} {
		if sent := sentBy(t, api, name, with(llm.Settings{Temperature: new(1.0)})).Last(); sent.Get("temperature").Exists() {
			t.Errorf("%s was sent %s", name, sent)
		}
	}
}

func TestExtraFieldsAreMergedIntoTheBody(t *testing.T) {
	extra := map[string]any{"reasoning": map[string]any{"summary": "auto"}, "user": `a "b"`, "id": int64(math.MaxInt64)}
	sent := sentBy(t, "responses", "m", with(llm.Settings{ReasoningEffort: "low", Extra: extra})).Last()
	if got := sent.Get(`[reasoning,user,id,input.#]`).Raw; got != `[{"effort":"low","summary":"auto"},"a \"b\"",9223372036854775807,1]` {
		t.Errorf("sent %s", got)
	}
}

func TestEachClaudeGetsTheThinkingThatItTakes(t *testing.T) {
	for _, c := range []struct{ name, effort, want string }{
		{"claude-sonnet-5", "none", `[{"type":"disabled"}]`},
		{"claude-haiku-5-5", "none", `[{"type":"disabled"}]`},
		{"claude-sonnet-5-5", "none", `[{"type":"between_tools"}]`},
		{"claude-sonnet-5-6", "low", `[{"type":"adaptive"},{"effort":"low"}]`},
		{"claude-haiku-4-5", "medium", `[{"type":"enabled","budget_tokens":4096}]`},
		{"claude-haiku-4-5-20251001", "max", `[{"type":"enabled","budget_tokens":5000}]`},
		{"claude-sonnet-4-20250514", "low", `[{"type":"enabled","budget_tokens":1024}]`},
	} {
		req := with(llm.Settings{ReasoningEffort: c.effort})
		req.MaxOutput = 10_000
		if got := sentBy(t, "anthropic", c.name, req).Last().Get("[thinking,output_config]").Raw; got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.name, c.effort, got, c.want)
		}
		generate(t, plainBench(t, "anthropic", c.name), req)
	}
	for _, name := range []string{"claude-sonnet-5-6", "claude-opus-5-5", "claude-fable-5-2"} {
		_, err := anthropic.NewWith(anthropic.Config{Model: name, BaseURL: wiretest.BaseURL, ReasoningEffort: "none"})
		if err == nil || !strings.Contains(err.Error(), "cannot be turned off") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if res := generate(t, plainBench(t, "anthropic", "claude-haiku-4-5"), with(llm.Settings{ReasoningEffort: "high"})); !strings.Contains(res.Warning, "does not think") {
		t.Errorf("with no room to think, the warning is %q", res.Warning)
	}
}

func TestAGatewayKeepsReasoningIfItServesResponses(t *testing.T) {
	b := plainBench(t, "", "gpt-5.6-terra")
	if res := generate(t, b, with(llm.Settings{})); res.Warning != "" || b.received().Settings.ReasoningEffort != "" {
		t.Errorf("warned %q, and sent %+v", res.Warning, b.received().Settings)
	}

	b = newBench(t, "", "gpt-5.6-terra", llmtest.ServerConfig{NoResponses: true}, llmtest.Say("Fine."))
	req := with(llm.Settings{})
	req.Output = []byte(verdictSchema)
	if res := generate(t, b, req); !strings.Contains(res.Warning, "reasoning off") || b.received().Output == nil {
		t.Errorf("warned %q, and sent the schema %s", res.Warning, b.received().Output)
	}
	if res := generate(t, b, with(llm.Settings{ReasoningEffort: llm.NoReasoning})); res.Warning != "" {
		t.Errorf("warned %q of what was asked for", res.Warning)
	}
}

func TestAGatewayIsAskedForResponsesOnce(t *testing.T) {
	fine := wiretest.Answer{Body: `{"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}]}`}
	for _, refusal := range []wiretest.Answer{{Status: 404}, {Status: 403}, wiretest.Refusal("unknown route /v1/responses"), fine, wiretest.Stream(`{"choices":[]}`)} {
		script := wiretest.Play(refusal, fine)
		m := connect(t, "", options{name: "gpt-5.6-terra", url: wiretest.BaseURL, client: script.Client()})
		generate(t, m, with(llm.Settings{}))
		generate(t, m, with(llm.Settings{}))
		if sent := script.Sent(); len(sent) != 3 || sent[2].URL.Path != "/v1/chat/completions" {
			t.Errorf("after %+v: %d requests", refusal, len(sent))
		}
	}
}
