package openai

import (
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// A part is an item of a message's content, in either API.
type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL any    `json:"image_url,omitempty"` // an object on Chat, a string on Responses
	Detail   string `json:"detail,omitempty"`
}

// content returns m's content as a string, which every server takes, or as a
// list where it has images or may have to hold a breakpoint.
func content(p *wire.Prompt, m *llm.Message, textType string, image func(llm.Image) part) any {
	text := wire.Text(m)
	if len(m.Images) == 0 && !holdsBreakpoint(p, m) {
		return text
	}
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: textType, Text: text})
	}
	for _, i := range m.Images {
		parts = append(parts, image(i))
	}
	return parts
}

func holdsBreakpoint(p *wire.Prompt, m *llm.Message) bool {
	return !p.Rules.Has(wire.NoBreakpoints) && (m.Role == llm.System || m.Role == llm.User)
}

// breakpoint returns the index of the message that ends the stable prefix, or
// -1. OpenAI itself puts a breakpoint at the end of the prompt.
func breakpoint(p *wire.Prompt) int {
	i := min(p.Stable, len(p.Messages)) - 1
	for i >= 0 && !holdsBreakpoint(p, p.Messages[i]) {
		i--
	}
	return i
}

// addMessage adds an encoded message. One that is marked ends with its list of parts.
func addMessage(b *wire.Body, encoded []byte, marked bool) {
	if marked {
		b.AddWith(encoded, len("}]}"), `"prompt_cache_breakpoint":{"mode":"explicit"}`)
	} else {
		b.Add(encoded)
	}
}

func toolChoice(p *wire.Prompt) string {
	if p.ForbidsTools() {
		return "none"
	}
	return ""
}
