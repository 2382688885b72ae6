package llmtest_test

import (
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
)

func TestRulesOfSettingsSchemasAndFiles(t *testing.T) {
	const (
		chat     = `"messages":[` + hi + `],`
		input    = `"input":"hi",`
		tool     = `"tools":[{"name":"f","input_schema":{}}],`
		pdf      = "JVBERi0xLjQ="
		optional = `{"type":"object","properties":{"n":{"type":"integer","minimum":0}},"additionalProperties":false}`
	)
	server := serve(t, always(llmtest.Say("ok")), llmtest.ServerConfig{})
	for path, cases := range map[string][][2]string{
		"chat/completions": {
			{chat + `"parallel_tool_calls":false`, "only allowed when 'tools'"},
			{chat + `"stop":["a","b","c","d","e"]`, "array too long"},
			{chat + `"tools":[{"function":{"name":"f"}}],"tool_choice":{"type":"function","function":{"name":"g"}}`, "none of the tools"},
			{chat + `"response_format":{"json_schema":{"name":"a","schema":` + optional + `}}`, ""},
			{chat + `"response_format":{"json_schema":{"name":"a","strict":true,"schema":` + optional + `}}`, "every key"},
			{list("messages", from("user", `{"type":"image_url","image_url":{"url":"data:image/png;base64,`+pdf+`"}}`)), "Only image types"},
			{list("messages", from("user", `{"type":"file","file":{"filename":"a.pdf","file_data":"`+pdf+`"}}`)), "Invalid file data"},
		},
		"responses": {
			{input + `"seed":1`, "Unknown parameter"},
			{input + `"model":"gpt-5.6-terra","temperature":0`, "'temperature' is not supported"},
			{input + `"model":"gpt-5.6-terra","temperature":0,"reasoning":{"effort":"none"}`, ""},
			{input + `"model":"gpt-4o","text":{"format":{"name":"a","schema":{"type":"array"}}}`, "Invalid schema"},
		},
		"messages": {
			{chat + `"seed":1`, "Extra inputs"},
			{chat + `"service_tier":"flex"`, "standard_only"},
			{chat + `"model":"claude-opus-5-6","temperature":0`, "deprecated"},
			{chat + tool + `"model":"claude-sonnet-5-5","tool_choice":{"type":"any"}`, "not supported"},
			{chat + `"model":"claude-sonnet-5-5","thinking":{"type":"disabled"}`, "not supported"},
			{chat + `"model":"claude-haiku-4-5","thinking":{"type":"adaptive"}`, "not supported"},
			{chat + `"model":"claude-haiku-4-5","thinking":{"type":"enabled","budget_tokens":1024}`, "less than `max_tokens`"},
			{chat + `"output_config":{"format":{"schema":` + optional + `}}`, "'minimum' is not permitted"},
			{list("messages", hi, from("assistant", `{"type":"server_tool_use","id":"s"}`), hi), "without a corresponding"},
			{list("messages", from("user", `{"type":"image","source":{"media_type":"application/pdf","data":"`+pdf+`"}}`)), "Only image types"},
		},
	} {
		for _, c := range cases {
			expect(t, server, path, c[0], c[1])
		}
	}
}
