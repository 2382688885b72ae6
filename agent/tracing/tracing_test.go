package tracing_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/agent/tracing"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

var key = "sk-proj-" + strings.Repeat("Zq7x", 12)

// traced gives work the hooks and a span named "request", and returns all spans in the order that they ended.
func traced(t *testing.T, cfg tracing.Config, work func(context.Context, []agent.Hooks)) tracetest.SpanStubs {
	exporter := tracetest.NewInMemoryExporter()
	cfg.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	ctx, span := cfg.TracerProvider.Tracer("test").Start(t.Context(), "request")
	work(ctx, []agent.Hooks{tracing.Hooks(cfg)})
	span.End()
	return exporter.GetSpans()
}

// tracedAgent runs an agent whatever comes of it, which the spans then tell.
func tracedAgent(t *testing.T, cfg tracing.Config, config agent.Config, task string) tracetest.SpanStubs {
	return traced(t, cfg, func(ctx context.Context, hooks []agent.Hooks) {
		config.Hooks = hooks
		a, err := agent.New(config)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = a.Run(ctx, task)
	})
}

func lookup(result string, err error) []tools.Tool {
	return []tools.Tool{{Name: "lookup", Schema: json.RawMessage(`{"type":"object"}`), Run: func(context.Context, tools.Call) (tools.Result, error) {
		return tools.Result{Text: result}, err
	}}}
}

func attribute(span tracetest.SpanStub, name string) string {
	for _, a := range span.Attributes {
		if string(a.Key) == name {
			return fmt.Sprint(a.Value.AsInterface())
		}
	}
	return ""
}

// exported returns all the text that the spans carry.
func exported(t *testing.T, spans tracetest.SpanStubs) string {
	data, err := json.Marshal(spans)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSpansNestUnderTheCallers(t *testing.T) {
	spans := traced(t, tracing.Config{}, func(ctx context.Context, hooks []agent.Hooks) {
		crew, err := team.New(team.Config{Model: llmtest.New(llmtest.Say("Written.")), Hooks: hooks, Members: []team.Member{
			{Role: "reader", Tools: lookup("found", nil), Model: llmtest.New(llmtest.Call("lookup", "{}"), llmtest.Say("Read."))},
			{Role: "writer", Needs: []string{"reader"}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := crew.Run(ctx, "Go."); err != nil {
			t.Fatal(err)
		}
	})
	var got []string
	for _, span := range spans {
		if at := slices.IndexFunc(spans, func(s tracetest.SpanStub) bool { return s.SpanContext.Equal(span.Parent) }); at >= 0 {
			got = append(got, spans[at].Name+" > "+span.Name)
		}
	}
	want := []string{
		"invoke_agent reader > chat scripted", "invoke_agent reader > execute_tool lookup", "invoke_agent reader > chat scripted",
		"request > invoke_agent reader", "invoke_agent writer > chat scripted", "request > invoke_agent writer",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAKnownEndIsReportedAsStop(t *testing.T) {
	for stop, want := range map[llm.Stop]string{"end_turn": "stop", "max_tokens": "length", "SAFETY": "content_filter", "pause_turn": "paused", "abort": "abort"} {
		model := llmtest.New(llmtest.Reply{Text: "Half a", Stop: stop}, llmtest.Say(" sentence."))
		spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: model}, "Go.")
		if got := attribute(spans[0], "gen_ai.response.finish_reasons"); got != "["+want+"]" {
			t.Errorf("%s is reported as %s", stop, got)
		}
	}
}

func TestAttributesFollowTheConventions(t *testing.T) {
	call := llmtest.Call("lookup", "{}")
	call.Usage = llm.Usage{Input: 1000, Cached: 400, Output: 100}
	model := llmtest.New(call, llmtest.Say("Done."))
	model.Spec.Endpoint, model.Spec.Price = "http://127.0.0.1:8080/v1", &llm.Price{Input: 1000, Cached: 0, Output: 4000}
	spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: model, Tools: lookup("found", nil)}, "Go.")

	for at, want := range map[int]map[string]string{
		0: {
			"gen_ai.operation.name": "chat", "gen_ai.provider.name": "127.0.0.1", "server.port": "8080", "gen_ai.request.model": "scripted",
			"gen_ai.usage.input_tokens": "1000", "gen_ai.usage.cache_read.input_tokens": "400", "gen_ai.usage.output_tokens": "100",
			"gen_ai.response.finish_reasons": "[tool_call]", "agentteam.step": "1", "agentteam.cost_usd": "1",
		},
		1: {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup", "gen_ai.tool.call.id": "call_1"},
		3: {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "agent", "agentteam.status": "done"},
	} {
		for name, value := range want {
			if got := attribute(spans[at], name); got != value {
				t.Errorf("%s: %s is %q, want %q", spans[at].Name, name, got, value)
			}
		}
	}
	if spans[0].SpanKind != trace.SpanKindClient {
		t.Errorf("a model call has the kind %v", spans[0].SpanKind)
	}
}

func TestContentOnlyOnRequestAndRedacted(t *testing.T) {
	for _, capture := range []bool{false, true} {
		secrets := " " + key + " ACCT-4711 "
		model := llmtest.New(llmtest.Call("lookup", `{"q":"the-argument`+secrets+`"}`), llmtest.Say("the-answer"+secrets))
		// The second key lies across the place where a long text is cut.
		result := "the-result" + secrets
		result += strings.Repeat(" ", 16<<10-len(result)-15) + key + strings.Repeat(" more", 100)
		text := exported(t, tracedAgent(t,
			tracing.Config{CaptureContent: capture},
			agent.Config{Model: model, Instructions: "the-instructions" + secrets, Tools: lookup(result, nil), Context: policy.Config{RedactPatterns: []string{`ACCT-\d+`}}}, "the-task"+secrets))

		for _, content := range []string{"the-instructions", "the-task", "the-argument", "the-result", "the-answer", "more bytes"} {
			if strings.Contains(text, content) != capture {
				t.Errorf("CaptureContent is %t, but not so for %q", capture, content)
			}
		}
		if strings.Contains(text, "Zq7x") || strings.Contains(text, "ACCT-4711") {
			t.Errorf("a secret was exported with CaptureContent %t", capture)
		}
	}
}

func TestErrorsAreTypedAndRedacted(t *testing.T) {
	model := llmtest.New(llmtest.Call("lookup", "{}"), llmtest.Fail(&llm.Error{Kind: llm.ErrAuth, Message: "wrong key " + key}))
	spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: model, Tools: lookup("", errors.New("refused "+key))}, "Go.")
	for at, want := range map[int]string{1: "_OTHER", 2: "auth", 3: "auth"} {
		span := spans[at]
		if got := attribute(span, "error.type"); got != want || span.Status.Code != codes.Error || !strings.Contains(span.Status.Description, "[redacted]") {
			t.Errorf("%s: error.type %q, want %q; status %v", span.Name, got, want, span.Status)
		}
	}
	if strings.Contains(exported(t, spans), "Zq7x") {
		t.Error("the key was exported")
	}
}

func TestAPauseIsNoError(t *testing.T) {
	spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: llmtest.New(llmtest.Call("lookup", "{}")), Tools: lookup("", tools.ErrPending)}, "Go.")
	for _, span := range spans {
		if span.Status.Code == codes.Error {
			t.Errorf("%s: %v", span.Name, span.Status)
		}
	}
	if got := attribute(spans[2], "agentteam.status"); got != "paused" {
		t.Errorf("the status is %q", got)
	}
}

func TestAgentsAndCallsNameTheirProvider(t *testing.T) {
	for endpoint, want := range map[string]string{
		"https://eu.api.openai.com/v1":                            "openai",
		"https://example.openai.azure.com/openai/v1":              "azure.ai.openai",
		"https://bedrock-runtime.eu-west-1.amazonaws.com/v1":      "aws.bedrock",
		"https://us-east5-aiplatform.googleapis.com/v1":           "gcp.vertex_ai",
		"https://generativelanguage.googleapis.com/v1beta/openai": "gcp.gemini",
		"https://api.deepseek.com":                                "deepseek",
		"https://api.groq.com/openai/v1":                          "groq",
		"https://api.mistral.ai/v1":                               "mistral_ai",
		"https://api.x.ai/v1":                                     "x_ai",
		"https://openrouter.ai/api/v1":                            "openrouter.ai",
	} {
		model := llmtest.New(llmtest.Say("Done.")) // in this process: the endpoint is only a label
		model.Spec.Endpoint = endpoint
		spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: model}, "Go.")
		for _, span := range spans[:2] {
			if got := attribute(span, "gen_ai.provider.name"); got != want {
				t.Errorf("%s at %s has the provider %q, want %q", span.Name, endpoint, got, want)
			}
		}
	}
}

func TestACallSaysWhetherItStreams(t *testing.T) {
	for _, streams := range []bool{true, false} {
		model := llmtest.New(llmtest.Say("Done."))
		model.Spec.NoStream = !streams
		spans := tracedAgent(t, tracing.Config{}, agent.Config{Model: model}, "Go.")
		if got := attribute(spans[0], "gen_ai.request.stream"); got != fmt.Sprint(streams) {
			t.Errorf("gen_ai.request.stream is %q, want %v", got, streams)
		}
	}
}
