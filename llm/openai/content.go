package openai

import (
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// A part is an item of a message's content, in either API.
type part struct {
	Type       string     `json:"type"`
	Text       string     `json:"text,omitempty"`
	ImageURL   any        `json:"image_url,omitempty"` // an object on Chat, a string on Responses
	Detail     string     `json:"detail,omitempty"`
	File       inlineFile `json:"file,omitzero"` // on Chat
	inlineFile            // on Responses
}

type inlineFile struct {
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
}

func fileOf(file llm.File) inlineFile { return inlineFile{wire.FileName(file), wire.FileURL(file)} }

func hasAttachments(m *llm.Message) bool { return len(m.Images)+len(m.Files) > 0 }

// content returns a message's content as a string, which every server takes, or as
// a list where it has attachments or may have to be marked with a breakpoint.
func content(text, textType string, attachments []part, markable bool) any {
	switch {
	case len(attachments) == 0 && !markable:
		return text
	case text == "":
		return attachments
	}
	return append([]part{{Type: textType, Text: text}}, attachments...)
}

const explicitBreakpoint = `"prompt_cache_breakpoint":{"mode":"explicit"}`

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
func addMessage(b *wire.Body, encoded wire.Piece, marked bool, marker string) {
	if marked {
		b.AddWith(encoded, "}]}", marker)
	} else {
		b.Add(encoded)
	}
}
