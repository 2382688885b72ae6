package wire_test

import (
	"slices"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/llmtest"
)

var searching = llm.Settings{HostedTools: []llm.HostedTool{{Name: llm.WebSearch, Options: map[string]any{"max_uses": 2}}}}

func TestASearchIsCitedChargedAndSentBack(t *testing.T) {
	const answer = "Zürich lies on the Limmat."
	for api, citation := range map[string]llm.Citation{
		"responses": {URL: "https://example.com/z", Title: "Zürich", Text: "on the Limmat"},
		"anthropic": {URL: "https://example.com/z", Title: "Zürich", Text: answer, Quote: "The Limmat flows through it."},
	} {
		b := newBench(t, api, usualModels[api], llmtest.ServerConfig{Reasoning: true}, llmtest.Reply{Text: answer, Citations: []llm.Citation{citation}})
		req := with(searching)
		res := generate(t, b, req)
		if !slices.Equal(res.Message.Citations, []llm.Citation{citation}) || res.Bill.Fees != 0.01 || !res.Hosted {
			t.Errorf("%s: cited %+v for %+v", api, res.Message.Citations, res.Bill)
		}
		req.Messages = append(req.Messages, res.Message, wiretest.User("More."))
		generate(t, b, req)
		if stats := b.server.Stats(); stats.Rejected > 0 || stats.ReasoningKept != 1 {
			t.Errorf("%s: %+v", api, stats)
		}
	}
}

func TestAPausedSearchKeepsWhatItFound(t *testing.T) {
	const (
		call   = `{"type":"server_tool_use","id":"s1","name":"web_search","input":{"query":"a"}}`
		result = `{"type":"web_search_tool_result","tool_use_id":"s1","content":[{"encrypted_content":"x"}]}`
		open   = `{"type":"server_tool_use","id":"s2","name":"web_search","input":{"query":"b"}}`
	)
	m, script := scripted(t, "anthropic", wiretest.Answer{Body: `{"content":[` + call + "," + result + "," + open + `],"stop_reason":"pause_turn"}`})
	req := with(searching)
	req.Messages = append(req.Messages, generate(t, m, req).Message)
	generate(t, m, req)
	if got := script.Last().Get("messages.@reverse.0.content").Raw; got != "["+call+","+result+","+open+"]" {
		t.Errorf("sent back %s", got)
	}
	if got := script.Last().Get("tools.1").Raw; got != `{"max_uses":2,"name":"web_search","type":"web_search_20250305"}` {
		t.Errorf("offered %s", got)
	}

	// It goes on as it is, after a message, and at a model that cannot read it.
	b := plainBench(t, "anthropic", "m")
	generate(t, b, req)
	generate(t, plainBench(t, "anthropic", "other"), req)
	req.Messages = append(req.Messages, wiretest.User("Summarise."))
	if generate(t, b, req); b.server.Stats().Served != 2 {
		t.Errorf("%+v", b.server.Stats())
	}
}

func TestOpenRouterSearchesOnChat(t *testing.T) {
	script := wiretest.Play(wiretest.Stream(
		`{"choices":[{"delta":{"annotations":[{"type":"url_citation","url_citation":{"url":"https://example.com","content":"Yes.","start_index":0,"end_index":4}}]}}]}`,
		`{"choices":[{"delta":{"content":"Fine."},"finish_reason":"stop"}]}`))
	res := generate(t, connect(t, "", options{name: "m", url: "https://openrouter.ai/api/v1", client: script.Client()}), with(searching))
	if got := script.Last().Get("tools.1").Raw; got != `{"type":"openrouter:web_search","parameters":{"max_uses":2}}` {
		t.Errorf("offered %s", got)
	}
	if !slices.Equal(res.Message.Citations, []llm.Citation{{URL: "https://example.com", Quote: "Yes.", Text: "Fine"}}) {
		t.Errorf("cited %+v", res.Message.Citations)
	}
}
