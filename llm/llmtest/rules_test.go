package llmtest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

// post sends a request that is not streamed, with fields after those that it must have.
func post(t *testing.T, server *llmtest.Server, path, fields string) (status int, body string) {
	t.Helper()
	text := `{"model":"m","max_tokens":50,` + fields + `}`
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/"+path, strings.NewReader(text))
	must(t, err)
	req.Header.Set("Anthropic-Version", "2023-06-01")
	req.Header.Set("Anthropic-Beta", "thinking-binding-controls-2026-08-01")
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(data)
}

// expect checks for a 400 with the words in want, or for a 200 if there are none.
func expect(t *testing.T, server *llmtest.Server, path, fields, want string) {
	t.Helper()
	status, body := post(t, server, path, fields)
	if want == "" && status != http.StatusOK || want != "" && (status != http.StatusBadRequest || !strings.Contains(body, want)) {
		t.Errorf("%s\ngot %d %swant %q", fields, status, body, want)
	}
}

func list(name string, items ...string) string {
	return fmt.Sprintf("%q:[%s]", name, strings.Join(items, ","))
}

func from(role string, parts ...string) string {
	return fmt.Sprintf(`{"role":%q,%s}`, role, list("content", parts...))
}

const hi = `{"role":"user","content":"hi"}`

func TestChatRules(t *testing.T) {
	const (
		call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		answer = `{"role":"tool","tool_call_id":"a","content":"done"}`
		tools  = `"tools":[{"type":"function","function":{"name":"f"}}],`
	)
	server := serve(t, always(llmtest.Say("ok")), llmtest.ServerConfig{})
	for _, c := range [][2]string{
		{list("messages", hi, call, answer), ""},
		{list("messages", hi, call, hi), "did not have response messages: a"},
		{list("messages", hi, answer), "must be a response to"},
		{list("messages", hi, strings.ReplaceAll(call+","+answer, `"a"`, `"`+strings.Repeat("a", 41)+`"`)), "string too long"},
		{list("messages", hi, call, from("tool", `{"type":"image_url"}`)), "'image_url' is no type"},
		{`"model":"o3",` + list("messages", hi), "max_completion_tokens"},
		{`"model":"gpt-5.6-terra","max_tokens":0,` + tools + list("messages", hi), "use /v1/responses"},
		{`"model":"gpt-5.6-terra","max_tokens":0,"reasoning_effort":"none",` + tools + list("messages", hi), ""},
		{`"tool_choice":"none",` + list("messages", hi), "only allowed when"},
		{`"max_tokens":200000,` + list("messages", hi), "maximum context length is 128000"},
		{`"messages":7`, "not a valid request"},
	} {
		expect(t, server, "chat/completions", c[0], c[1])
	}
}

func TestResponsesRules(t *testing.T) {
	server := serve(t, always(llmtest.Call("f", "{}")), llmtest.ServerConfig{Reasoning: true})
	var reply struct{ Output []json.RawMessage }
	_, body := post(t, server, "responses", `"input":"hi"`)
	must(t, json.Unmarshal([]byte(body), &reply))
	reasoning, call := string(reply.Output[0]), string(reply.Output[1])
	bareCall := strings.Replace(call, `"id"`, `"ignored"`, 1)
	const answer = `{"type":"function_call_output","call_id":"call_1","output":"done"}`
	marked := from("user", `{"type":"input_text","text":"hi","prompt_cache_breakpoint":{"mode":"explicit"}}`)

	for _, c := range [][2]string{
		{list("input", hi, reasoning, call, answer), ""},
		{list("input", `{"role":"user","content":"edited"}`, reasoning, call, answer), ""},
		{list("input", hi, bareCall, answer), ""},
		{list("input", hi, call, answer), "without its required 'reasoning' item"},
		{list("input", hi, reasoning, bareCall, answer), "without its required following item"},
		{list("input", hi, reasoning), "without its required following item"},
		{list("input", hi, strings.Replace(reasoning, "encrypted_content", "ignored", 1), call, answer), "not persisted"},
		{list("input", hi, strings.Replace(reasoning, `rs_1.`, "x", 1), call, answer), "invalid_encrypted_content"},
		{list("input", hi, reasoning, call), "No tool output found for function call call_1."},
		{list("input", hi, answer), "No tool call found"},
		{list("input", marked, marked, marked), ""},
		{list("input", marked, marked, marked, marked), "breakpoints"},
	} {
		expect(t, server, "responses", c[0], c[1])
	}
	if stats := server.Stats(); stats.ReasoningKept != 1 || stats.ReasoningDropped != 1 {
		t.Errorf("Stats = %+v", stats)
	}
}

func TestMessagesRules(t *testing.T) {
	const (
		text   = `{"type":"text","text":"hi"}`
		marked = `{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}`
		answer = `{"type":"tool_result","tool_use_id":"a","content":"done"}`
	)
	call := from("assistant", `{"type":"tool_use","id":"a","name":"f","input":{}}`)
	server := serve(t, always(llmtest.Say("ok")), llmtest.ServerConfig{})
	for _, c := range [][2]string{
		{list("messages", hi, call, from("user", answer, text)), ""},
		{list("messages", hi, call, from("user", text, answer)), "messages.1: `tool_use` ids were found without"},
		{list("messages", hi, from("user", text, answer)), "messages.1.content.1: unexpected `tool_use_id`"},
		{list("messages", hi, call, from("user", answer), call, from("user", answer)), "must be unique"},
		{list("messages", hi, from("assistant", text)), "prefill"},
		{list("messages", from("user", `{"type":"text","text":""}`)), "non-empty"},
		{list("messages", from("user", marked, marked, marked, marked)), ""},
		{list("system", marked) + "," + list("messages", from("user", marked, marked, marked, marked)), "maximum of 4"},
		{`"max_tokens":0,` + list("messages", hi), "max_tokens"},
		{`"max_tokens":200000,` + list("messages", hi), "exceed context limit"},
	} {
		expect(t, server, "messages", c[0], c[1])
	}
}

func TestThinkingIsBoundToItsPrefix(t *testing.T) {
	server := serve(t, always(llmtest.Say("ok")), llmtest.ServerConfig{Reasoning: true})
	var with, without []string // each turn, with its thinking and without
	history := []string{hi}
	for range 3 {
		var reply struct{ Content []json.RawMessage }
		_, body := post(t, server, "messages", list("messages", history...))
		must(t, json.Unmarshal([]byte(body), &reply))
		with = append(with, from("assistant", string(reply.Content[0]), string(reply.Content[1]))+","+hi)
		without = append(without, from("assistant", string(reply.Content[1]))+","+hi)
		history = append(history, with[len(with)-1])
	}
	const stale, edited = "bound to a different conversation", `{"role":"user","content":"edited"}`
	for _, c := range [][2]string{
		{list("messages", history...), ""},
		{list("messages", hi, without[0], with[1], with[2]), ""},
		{list("messages", hi, with[0], without[1], with[2]), stale},
		{list("messages", hi, with[1], with[2]), stale},
		{list("messages", edited, with[0]), stale},
		{list("messages", edited, without[0]), ""},
		{`"system":"new",` + list("messages", history...), stale},
		{`"tools":[{"name":"f","input_schema":{"type":"object"}}],` + list("messages", history...), stale},
		{`"thinking":{"block_binding":{"prefix_mismatch_behavior":"drop_block"}},` + list("messages", edited, with[0]), ""},
	} {
		expect(t, server, "messages", c[0], c[1])
	}
}
