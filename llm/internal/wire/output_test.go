package wire_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

const verdictSchema = `{"type":"object","properties":{"why":{"type":"string"},"pass":{"type":"boolean"}},"required":["why","pass"],"additionalProperties":false}`

var usualModels = map[string]string{"chat": "gpt-4o", "responses": "gpt-5.6-terra", "anthropic": "claude-opus-5-6"}

func typed(schema string) *llm.Request {
	req := with(llm.Settings{})
	req.Output = []byte(schema)
	return req
}

func TestASchemaIsSentAsEachProviderTakesIt(t *testing.T) {
	const (
		open      = `{"type":"object","properties":{"n":{"type":"integer","minimum":0}},"required":["n"]}`
		optional  = `{"type":"object","properties":{"minimum":{"type":["null","array"],"items":{"type":"string"}}},"additionalProperties":false}`
		mapping   = `{"type":"object","additionalProperties":{"type":"string"}}`
		anything  = `{"type":"object","properties":{"v":true},"required":["v"]}`
		list      = `{"type":"array","items":{"type":"string"}}`
		closedEnd = `,"additionalProperties":false}`
	)
	closed := strings.TrimSuffix(open, "}") + closedEnd
	for _, c := range []struct{ schema, openAI, claude string }{
		{verdictSchema, verdictSchema, verdictSchema},
		{open, closed, strings.Replace(closed, `,"minimum":0`, "", 1)},
		{optional, optional, optional},
		{mapping, mapping, ""},
		{anything, anything, ""},
		{list, "", ""},
	} {
		for api, want := range map[string]string{"chat": c.openAI, "responses": c.openAI, "anthropic": c.claude} {
			b := plainBench(t, api, usualModels[api])
			generate(t, b, typed(c.schema))
			if got := b.received(); string(got.Output) != want || got.TextOnly || b.server.Stats().Rejected > 0 {
				t.Errorf("%s made %s of %s, after %+v", api, got.Output, c.schema, b.server.Stats())
			}
		}
	}
	for schema, want := range map[string]bool{open: true, optional: false} {
		if got := sentBy(t, "responses", "gpt-4o", typed(schema)).Last().Get("text.format.strict").Bool(); got != want {
			t.Errorf("strict is %v for %s", got, schema)
		}
	}
}

func TestARefusedSchemaIsLeftOutFromThenOn(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		b := newBench(t, api, usualModels[api], llmtest.ServerConfig{NoOutputSchema: true}, llmtest.Say("{}"))
		generate(t, b, typed(verdictSchema))
		generate(t, b, typed(verdictSchema))
		if stats := b.server.Stats(); stats.Rejected != 1 || stats.Served != 2 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestASchemaDoesNotTakeAnUnknownModelsToolsAway(t *testing.T) {
	eachAPI(t, func(t *testing.T, api string) {
		b, req := plainBench(t, api, "qwen3"), typed(verdictSchema)
		if generate(t, b, req); b.received().Output != nil || b.received().TextOnly {
			t.Errorf("while tools may be needed: %+v", b.received())
		}
		req.AnswerDue = true
		if generate(t, b, req); b.received().Output == nil || b.received().TextOnly != (api == "chat") {
			t.Errorf("when the answer is due: %+v", b.received())
		}
		req.Settings.ToolChoice = "read"
		if generate(t, b, req); b.received().Output != nil || b.received().TextOnly {
			t.Errorf("when a call is forced: %+v", b.received())
		}
	})
}
