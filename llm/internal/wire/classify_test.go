package wire_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
)

func TestOverflowIsRecognisedInEveryVendorsWords(t *testing.T) {
	type figures struct{ window, maxInput, prompt int }
	for name, test := range map[string]struct {
		answer wiretest.Answer
		want   figures
	}{
		"OpenAI, older":      {wiretest.Refusal("This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."), figures{8192, 0, 9000}},
		"OpenAI, with a cap": {wiretest.Refusal("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens (8000 in the messages, 1000 in the completion)."), figures{8192, 0, 8000}},
		"OpenAI, gpt-5":      {wiretest.Refusal("Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,001 tokens."), figures{0, 272000, 300001}},
		"Responses":          {wiretest.Stream(`{"type":"error","code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}`), figures{}},
		"Anthropic":          {wiretest.Refusal("prompt is too long: 210000 tokens > 200000 maximum"), figures{200000, 0, 210000}},
		"Anthropic, older":   {wiretest.Refusal("input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000, decrease input length"), figures{200000, 0, 199000}},
		"Anthropic, bytes":   {wiretest.Answer{Status: 413, Body: `{"type":"error","error":{"type":"request_too_large","message":"Request exceeds the maximum size"}}`}, figures{}},
		"Gemini":             {wiretest.Answer{Status: 400, Body: `[{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`}, figures{0, 1048576, 1200000}},
		"vLLM":               {wiretest.Answer{Status: 400, Body: `{"object":"error","type":"BadRequestError","code":400,"message":"This model's maximum context length is 4096 tokens. However, you requested 1000 output tokens and your prompt contains at least 3097 input tokens"}`}, figures{4096, 0, 0}},
		"vLLM, on the cap":   {wiretest.Refusal("'max_tokens' or 'max_completion_tokens' is too large: 1000. This model's maximum context length is 4096 tokens and your request has 3500 input tokens (1000 > 4096 - 3500)."), figures{4096, 0, 3500}},
		"llama.cpp":          {wiretest.Answer{Status: 400, Body: `{"error":{"code":400,"type":"exceed_context_size_error","message":"try increasing it","n_prompt_tokens":5000,"n_ctx":4096}}`}, figures{4096, 0, 5000}},
		"llama.cpp, relayed": {wiretest.Refusal("request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it"), figures{4096, 0, 5000}},
		"llama.cpp, midway":  {wiretest.Stream(`{"error":{"code":500,"type":"server_error","message":"Context size has been exceeded."}}`), figures{}},
		"LM Studio":          {wiretest.Answer{Status: 400, Body: `{"error":"Trying to keep the first 5000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough."}`}, figures{4096, 0, 0}},
		"LM Studio, in 200":  {wiretest.Answer{Body: `{"error":"The number of tokens to keep from the initial prompt is greater than the context length"}`}, figures{}},
		"OpenRouter":         {wiretest.Answer{Status: 400, Body: `{"error":{"code":400,"message":"This endpoint's maximum context length is 32768 tokens. However, you requested about 40000 tokens"}}`}, figures{32768, 0, 0}},
		"OpenRouter, bare":   {wiretest.Answer{Status: 400, Body: `{"error":{"code":400,"message":"Provider returned error","metadata":{"error_type":"context_length_exceeded"}}}`}, figures{}},
		"OpenRouter, raw":    {wiretest.Answer{Status: 400, Body: `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long: 9 tokens > 8 maximum\"}"}}}`}, figures{8, 0, 9}},
		"Groq":               {wiretest.Refusal("Please reduce the length of the messages or completion."), figures{}},
		"Groq, per minute":   {wiretest.Answer{Status: 413, Body: `{"error":{"code":"rate_limit_exceeded","message":"Request too large for model x in organization y on tokens per minute (TPM): Limit 6000, Requested 9000"}}`}, figures{0, 6000, 0}},
		"OpenAI, per minute": {wiretest.Answer{Status: 429, Body: `{"error":{"code":"rate_limit_exceeded","message":"Request too large for gpt-4o in organization y on tokens per min (TPM): Limit 30000, Requested 35000."}}`}, figures{0, 30000, 0}},
		"Ollama":             {wiretest.Refusal("the prompt is longer than the context length currently available to the model"), figures{}},
		"Mistral":            {wiretest.Answer{Status: 400, Body: `{"object":"error","message":"Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length"}`}, figures{32768, 0, 40000}},
		"xAI":                {wiretest.Answer{Status: 400, Body: `{"code":"Client specified an invalid argument","error":"This model's maximum prompt length is 131072 but the request contains 140000 tokens."}`}, figures{0, 131072, 140000}},
		"a proxy":            {wiretest.Answer{Status: 413, Body: `<html><head><title>413 Request Entity Too Large</title></head></html>`}, figures{}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, api := range apis {
				m, _ := scripted(t, api, test.answer)
				if e := failure(t, m, llm.ErrOverflow); (figures{e.Window, e.MaxInput, e.Prompt}) != test.want {
					t.Errorf("%s: got %#v, want %+v", api, e, test.want)
				}
			}
		})
	}
}

func TestErrorsAreClassifiedAndKeepTheProvidersWords(t *testing.T) {
	for name, test := range map[string]struct {
		answer wiretest.Answer
		kind   error
		words  string
	}{
		"out of quota":        {wiretest.Answer{Status: 429, Body: `{"error":{"type":"insufficient_quota","message":"Check your plan."}}`}, llm.ErrQuota, "Check your plan."},
		"spend limit":         {wiretest.Answer{Status: 429, Body: `{"error":{"code":"project_spend_limit_exceeded","message":"Raise it."}}`}, llm.ErrQuota, "Raise it."},
		"enforced limit":      {wiretest.Answer{Status: 429, Body: `{"error":{"type":"rate_limit_error","message":"Stop.","details":{"error_code":"enforced_spend_limit_reached"}}}`}, llm.ErrQuota, "Stop."},
		"low balance":         {wiretest.Refusal("Your credit balance is too low."), llm.ErrQuota, "balance"},
		"payment":             {wiretest.Answer{Status: 402}, llm.ErrQuota, "Payment Required"},
		"Gemini, per day":     {wiretest.Answer{Status: 429, Body: `[{"error":{"message":"You exceeded your current quota.","details":[{"violations":[{"quotaId": "GenerateRequestsPerDayPerProject"}]}]}}]`}, llm.ErrQuota, "quota"},
		"Groq, per day":       {wiretest.Answer{Status: 429, Body: `{"error":{"message":"Rate limit reached on tokens per day (TPD): Limit 100000, Used 99999, Requested 500."}}`}, llm.ErrQuota, "TPD"},
		"OpenRouter, per day": {wiretest.Answer{Status: 429, Body: `{"error":{"message":"Rate limit exceeded: free-models-per-day"}}`}, llm.ErrQuota, "free-models"},
		"Gemini, per minute":  {wiretest.Answer{Status: 429, Body: `[{"error":{"message":"You exceeded your current quota.","status":"RESOURCE_EXHAUSTED"}}]`}, llm.ErrRateLimit, "quota"},
		"tokens per minute":   {wiretest.Answer{Status: 429, Body: `{"error":{"message":"Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000."}}`}, llm.ErrRateLimit, "Used"},
		"rate limit in a 200": {wiretest.Stream(`{"error":{"code":429,"message":"Slow down."}}`), llm.ErrRateLimit, "Slow down."},
		"overload in a 200":   {wiretest.Stream(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), llm.ErrUnavailable, "Overloaded"},
		"Gemini's bad key":    {wiretest.Refusal("API key not valid. Please pass a valid API key."), llm.ErrAuth, "not valid"},
		"forbidden":           {wiretest.Answer{Status: 403, Body: `{"detail":"No access."}`}, llm.ErrAuth, "No access."},
		"a gateway's page":    {wiretest.Answer{Status: 502, Body: "<html><title>Bad\ngateway</title><body>…"}, llm.ErrUnavailable, "Bad gateway"},
		"a template, as 500":  {wiretest.Answer{Status: 500, Body: `{"error":{"message":"Jinja Exception: No user query found."}}`}, llm.ErrRejected, "No user query"},
		"a broken call":       {wiretest.Answer{Status: 400, Body: `{"error":{"code":"tool_use_failed","message":"Failed to call a function."}}`}, llm.ErrUnavailable, "Failed to call"},
		"no such path":        {wiretest.Answer{Status: 404, Body: "404 page not found\n"}, llm.ErrRejected, "page not found"},
		"a web page":          {wiretest.Answer{Body: "<!doctype html>"}, llm.ErrRejected, "base URL"},
		"nothing":             {wiretest.Answer{}, llm.ErrUnavailable, "empty"},
		"broken JSON":         {wiretest.Stream(`{"choices":[`), llm.ErrUnavailable, "JSON"},
		"deep JSON":           {wiretest.Stream(strings.Repeat("[", 1<<20)), llm.ErrUnavailable, "JSON"},
		"terminal controls":   {wiretest.Refusal("a\x1b[2Jb" + strings.Repeat("é", 5000)), llm.ErrRejected, "a [2Jb"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, api := range apis {
				m, script := scripted(t, api, test.answer)
				if e := failure(t, m, test.kind); !strings.Contains(e.Message, test.words) || len(e.Message) > 2100 || len(script.Sent()) != 1 {
					t.Errorf("%s: got %q after %d requests", api, e.Message, len(script.Sent()))
				}
			}
		})
	}
}

func TestTheWaitThatAProviderAsksForIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, answer := range map[time.Duration]wiretest.Answer{
			250 * time.Millisecond:   {Header: http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"1"}}},
			1500 * time.Millisecond:  {Header: http.Header{"Retry-After": {"1.5"}}},
			time.Minute:              {Header: http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}},
			62500 * time.Millisecond: {Body: `{"error":{"message":"Please try again in 1m2.5s."}}`},
			0:                        {Header: http.Header{"Retry-After": {"-4"}}},
		} {
			answer.Status = http.StatusTooManyRequests
			m, _ := scripted(t, "chat", answer)
			if e := failure(t, m, llm.ErrRateLimit); e.RetryAfter != want {
				t.Errorf("got %v, want %v", e.RetryAfter, want)
			}
		}
	})
}
