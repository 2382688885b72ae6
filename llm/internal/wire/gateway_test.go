package wire_test

import (
	"math"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

// chatReply is a whole reply with further fields, and further fields of its usage.
func chatReply(fields, usage string) wiretest.Answer {
	return wiretest.Answer{Body: `{` + fields + `"choices":[{"message":{"content":"Fine."},"finish_reason":"stop"}],` +
		`"usage":{` + usage + `"prompt_tokens":1000000,"completion_tokens":0}}`}
}

func TestWhatWasBilledCounts(t *testing.T) {
	for _, c := range []struct {
		name, asked, fields, usage string
		want                       float64
	}{
		{"gpt-4o", "flex", `"service_tier":"flex",`, "", 0.5},
		{"gpt-4o", "flex", "", "", 0.5},
		{"gpt-4o", "priority", `"service_tier":"default",`, "", 1},
		{"gpt-4o", "", `"service_tier":"priority",`, "", 2},
		{"deepseek-flash", "flex", "", "", 1},
		{"openai/gpt-4o", "", "", `"cost":0.25,"cost_details":{"upstream_inference_cost":0.25},`, 0.25},
		{"openai/gpt-4o", "", "", `"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":4},`, 4.25},
		{"openai/gpt-4o", "", "", `"cost":0,`, 0},
		{"openai/gpt-4o", "", "", `"cost":-1,`, 1},
	} {
		script := wiretest.Play(chatReply(c.fields, c.usage))
		res := generate(t, connect(t, "chat", options{name: c.name, url: wiretest.BaseURL, client: script.Client()}), with(llm.Settings{ServiceTier: c.asked}))
		if got, known := res.Bill.Cost(&llm.Price{Input: 1}, res.Usage); got != c.want || !known {
			t.Errorf("%+v cost %v", c, got)
		}
	}
}

func TestOpenRoutersPriceForLongPromptsIsDiscovered(t *testing.T) {
	m, _ := scripted(t, "chat", wiretest.Answer{Body: `{"data":[{"id":"m","top_provider":{"context_length":900000},"pricing":{"prompt":"0.000002","completion":"0.00001",` +
		`"overrides":[{"utc_start":100,"prompt":"0.000001"},{"min_prompt_tokens":200000,"prompt":"0.000004","completion":"0.000015"}]}}]}`})
	price := discover(t, m).Price
	for input, want := range map[int]float64{100_000: 0.2 + 0.01, 300_000: 1.2 + 0.015} {
		if got := price.Cost(llm.Usage{Input: input, Output: 1000}); math.Abs(got-want) > 1e-9 {
			t.Errorf("%d tokens cost %v, want %v", input, got, want)
		}
	}
}

func TestClaudeIsCachedThroughAGateway(t *testing.T) {
	req := wiretest.Ask(wiretest.System("Be brief."), wiretest.User("The task."), wiretest.Calling("a"), wiretest.Result("a"), wiretest.Calling("b"), wiretest.Result("b"))
	req.Stable = 2
	const name = "anthropic/claude-sonnet-5.6"
	sent := sentBy(t, "", name, req).Last()
	if got := sent.Get(`messages.#(content.0.cache_control.type=="ephemeral")#.role`).Raw; got != `["system","user","tool","tool"]` {
		t.Errorf("marked %s in %s", got, sent)
	}
	generate(t, plainBench(t, "", name), req)

	script := wiretest.Play(wiretest.Refusal("Unknown parameter: cache_control"), chatReply("", ""))
	generate(t, connect(t, "", options{name: name, url: wiretest.BaseURL, client: script.Client()}), req)
	if got := script.Last().Get("messages.5.content").Raw; got != `"package a"` {
		t.Errorf("after a refusal, sent %s", got)
	}
}

func TestAnErrorAfterTheOutputCapLeavesAReplyCutOff(t *testing.T) {
	m, _ := scripted(t, "chat", wiretest.Stream(
		`{"choices":[{"delta":{"content":"We"},"finish_reason":"length"}]}`,
		`{"error":{"code":400,"message":"Token limit reached"},"choices":[{"delta":{},"finish_reason":"error"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":43,"completion_tokens":10}}`, "[DONE]"))
	if res := generate(t, m, with(llm.Settings{})); res.Stop != llm.StopLength || res.Usage != (llm.Usage{Input: 43, Output: 10}) {
		t.Errorf("got %+v", res)
	}

	m, _ = scripted(t, "chat", wiretest.Stream(`{"choices":[{"delta":{"content":"We"},"finish_reason":"length"}]}`,
		`{"error":{"code":400,"message":"Token limit reached"},"usage":{"prompt_tokens":43,"completion_tokens":10}}`, "[DONE]"))
	if res := generate(t, m, with(llm.Settings{})); res.Usage != (llm.Usage{Input: 43, Output: 10}) {
		t.Errorf("with the usage beside the error, got %+v", res)
	}
}

func TestAPermanentFailureOfAResponseIsNoOutage(t *testing.T) {
	for code, kind := range map[string]error{
		"image_too_large": llm.ErrRejected, "invalid_base64_image": llm.ErrRejected, "empty_image_file": llm.ErrRejected,
		"bio_policy": llm.ErrRejected, "data_residency_mismatch": llm.ErrRejected, "invalid_prompt": llm.ErrRejected,
		"invalid_api_key": llm.ErrAuth, "server_error": llm.ErrUnavailable, "vector_store_timeout": llm.ErrUnavailable,
	} {
		m, _ := scripted(t, "responses", wiretest.Stream(`{"type":"response.failed","response":{"error":{"code":"`+code+`","message":"No."}}}`))
		_ = failure(t, m, kind)
	}
}

func TestAModelThatIgnoresTheToolChoiceIsShownNoTools(t *testing.T) {
	const ignored = `{"error":{"message":"Tool choice is none, but model called a tool","type":"invalid_request_error","code":"tool_use_failed"}}`
	for _, refusal := range []wiretest.Answer{{Status: 400, Body: ignored}, wiretest.Stream(ignored)} {
		m, script := scripted(t, "chat", refusal, chatReply("", ""))
		summary := with(llm.Settings{})
		summary.TextOnly = true
		if generate(t, m, summary); script.Last().Get("[tools,tool_choice]").Raw != "[]" {
			t.Errorf("the summary was %s", script.Last())
		}
		if generate(t, m, with(llm.Settings{})); !script.Last().Get("tools").Exists() {
			t.Error("the next step has no tools")
		}
		m, _ = scripted(t, "chat", refusal)
		_ = failure(t, m, llm.ErrRejected)
	}
}
