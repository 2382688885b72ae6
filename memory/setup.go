package memory

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// A Setup is the stable start of a prompt, and the model it is for. It is logged
// again whenever it changes.
type Setup struct {
	Model         llm.Info `json:"model"`
	Resized       bool     `json:"resized,omitempty"` // the prompt starts as it did
	OutputReserve int      `json:"output_reserve"`

	Instructions string          `json:"instructions,omitempty"`
	Rules        string          `json:"rules,omitempty"`
	Skills       string          `json:"skills,omitempty"`
	Tools        []*llm.ToolSpec `json:"tools,omitempty"`

	Facts []Fact `json:"facts,omitempty"` // as configured; the model may have corrected them since

	// What to redact, besides the usual secrets, when the log is shown to a person.
	RedactPatterns []string `json:"redact_patterns,omitempty"`
	RedactEmails   bool     `json:"redact_emails,omitempty"`
}

// SamePrompt reports whether s and t start a prompt alike, for the same model.
func (s *Setup) SamePrompt(t *Setup) bool {
	return s.Model.Name == t.Model.Name && s.Instructions == t.Instructions && s.Rules == t.Rules && s.Skills == t.Skills &&
		slices.EqualFunc(s.Tools, t.Tools, sameSpec)
}

func sameSpec(a, b *llm.ToolSpec) bool {
	return a == b || a.Name == b.Name && a.Description == b.Description && sameJSON(a.Schema, b.Schema)
}

// sameJSON compares two texts as a store would have written them.
func sameJSON(a, b []byte) bool {
	x, errX := Encode(Entry{Data: a})
	y, errY := Encode(Entry{Data: b})
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// system returns the system message, or nil if there is nothing to say.
func (s *Setup) system() *llm.Message {
	text := paragraphs(s.Instructions, s.Rules, s.Skills)
	if text == "" {
		return nil
	}
	return &llm.Message{Role: llm.System, Text: text}
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
