package tokens_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

func TestRequestIsTheSumOfItsParts(t *testing.T) {
	c := tokens.For("")
	req := &llm.Request{
		Tools: []*llm.ToolSpec{{Name: "add", Schema: json.RawMessage(`{"type":"object"}`)}},
		Messages: []*llm.Message{
			{Role: llm.User, Text: "What is 2+2?"},
			{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: "1", Name: "add", Arguments: `{"a":2,"b":2}`}}},
			{Role: llm.Tool, CallID: "1", Text: "4"},
		},
	}
	want := c.Tools(req.Tools) + tokens.ReplyFraming
	for _, m := range req.Messages {
		want += c.Message(m)
	}
	if got := c.Request(req); got != want {
		t.Errorf("%d tokens, want %d", got, want)
	}
	if got := c.Request(&llm.Request{}); got != tokens.ReplyFraming {
		t.Errorf("an empty request has %d tokens", got)
	}
}

func TestMessageCountsCallsAndState(t *testing.T) {
	c := tokens.For("")
	words := strings.Repeat(" word", 100)
	for name, m := range map[string]*llm.Message{
		"text":      {Text: words},
		"arguments": {Calls: []llm.ToolCall{{Name: "f", Arguments: words}}},
		"state":     {State: &llm.State{Tokens: 100}},
	} {
		if got := c.Message(m); got <= 100 || got > 115 {
			t.Errorf("%s: %d tokens, want 100 and some framing", name, got)
		}
	}
}

func TestMessageIsCountedOncePerEncoding(t *testing.T) {
	m := &llm.Message{Text: "short"}
	first := tokens.For("").Message(m)
	m.Text = strings.Repeat("long ", 100) // against the rules, to see whether it is read again
	if got := tokens.ForModel(llm.Info{Name: "gpt-5"}).Message(m); got != first {
		t.Errorf("counted again: %d tokens, then %d", first, got)
	}
	if got := tokens.For("cl100k_base").Message(m); got < 100 {
		t.Errorf("another encoding used the kept count: %d tokens", got)
	}
}

func TestImagesCountByPixels(t *testing.T) {
	blank := func(width, height int) []byte {
		var b bytes.Buffer
		if err := png.Encode(&b, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
			t.Fatal(err)
		}
		return b.Bytes()
	}
	c := tokens.For("")
	for name, tc := range map[string]struct {
		data []byte
		want int
	}{
		"icon":       {blank(16, 16), 255},
		"heavy icon": {append(blank(16, 16), make([]byte, 1<<20)...), 255},
		"banner":     {blank(4096, 20), 765},
		"screenshot": {blank(1024, 768), 1245},
		"WebP":       {[]byte("RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\x00\x00\x00\x00\x00"), 255},
		"unreadable": {[]byte("?"), 2489},
	} {
		if got := c.Message(&llm.Message{Images: []llm.Image{{Data: tc.data}}}) - c.Message(&llm.Message{}); got != tc.want {
			t.Errorf("%s: %d tokens, want %d", name, got, tc.want)
		}
	}
}

func TestImagesArePricedByFamily(t *testing.T) {
	header := []byte("GIF89a\xa0\x0f\xb8\x0b\x00\x00\x00") // 4000 by 3000
	m := &llm.Message{Images: []llm.Image{{Data: header}}} // shared, so that a kept count would show
	for name, want := range map[string]int{
		"claude-opus-5-6": 2489, "gpt-5-mini": 2489, "gpt-5.4-nano": 3779, "o4-mini": 2642,
		"openai/gpt-4o-mini": 2833 + 4*5667, "gpt-5.6-terra": 19035, "gpt-6-sol": 19035,
	} {
		c := tokens.ForModel(llm.Info{Name: name})
		if got := c.Message(m) - c.Message(&llm.Message{}); got != want {
			t.Errorf("%s: %d tokens, want %d", name, got, want)
		}
	}
}

func TestToolsCountEveryPartOfASchema(t *testing.T) {
	for _, schema := range []string{
		`{"properties":{"a":{"description":"X"}}}`,
		`{"properties":{"X":true}}`,
		`{"properties":{"a":{"enum":[1,"X"]}}}`,
		`{"properties":{"a":{"const":"X"}}}`,
		`{"properties":{"a":{"type":["string","null"],"default":"X"}}}`,
		`{"properties":{"a":{"items":{"properties":{"b":{"description":"X"}}}}}}`,
		`{"properties":{"a":{"anyOf":[{"type":"null"},{"description":"X"}]}}}`,
		`{"properties":{"a":{"additionalProperties":{"enum":["X"]}}}}`,
		`{"properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{"A":{"description":"X"}}}`,
		`{"type":"object","oneOf":[{"properties":{"X":{}}}]}`,
		`not JSON X`,
	} {
		spec := &llm.ToolSpec{Name: "f", Schema: []byte(strings.Replace(schema, "X", strings.Repeat(" word", 500), 1))}
		if got := tokens.For("").Tools([]*llm.ToolSpec{spec}); got < 500 || got > 550 {
			t.Errorf("%s: %d tokens, want 500 for X and a few more", schema, got)
		}
	}
}

func TestForModelKnowsEachFamily(t *testing.T) {
	specs := []*llm.ToolSpec{{Name: "f"}}
	for name, want := range map[string]int{
		"gpt-4o": 0, "gpt-oss-20b": 0, "olmo": 0, "o4-mini": 2, "gpt-5": 81, "gpt-6.1-sol": 81, "openai/gpt-5.6-terra": 81,
	} {
		if got := tokens.ForModel(llm.Info{Name: name}).Tools(specs) - tokens.For("").Tools(specs); got != want {
			t.Errorf("%s: %d tokens more around its tools, want %d", name, got, want)
		}
	}
}
