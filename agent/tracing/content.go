package tracing

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory/episodic"
)

// maxTextBytes bounds one text in a span, since a tool's result may have megabytes.
const maxTextBytes = 16 << 10

// A message has the form that the conventions give to input and output messages.
type message struct {
	Role         llm.Role `json:"role"`
	Parts        []part   `json:"parts"`
	FinishReason string   `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

// messages returns messages as JSON, without their images and the provider's state.
func messages(ctx context.Context, finishReason string, all ...*llm.Message) string {
	out := make([]message, len(all))
	for i, m := range all {
		parts := []part{}
		switch {
		case episodic.IsRecord(m):
			// Its index lists a password without the label by which it could be redacted.
			parts = append(parts, part{Type: "text", Content: m.Text[:strings.IndexByte(m.Text, ']')+1]})
		case m.Role == llm.Tool:
			parts = append(parts, part{Type: "tool_call_response", ID: m.CallID, Response: excerpt(ctx, m.Text)})
		case m.Text != "":
			parts = append(parts, part{Type: "text", Content: excerpt(ctx, m.Text)})
		}
		for _, call := range m.Calls {
			parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Name, Arguments: excerpt(ctx, call.Arguments)})
		}
		out[i] = message{m.Role, parts, finishReason}
	}
	data, _ := json.Marshal(out) // strings always marshal
	return string(data)
}

// excerpt redacts a text and only then cuts it, since half a secret is not recognised.
func excerpt(ctx context.Context, text string) string {
	text = redact.FromContext(ctx).String(text)
	if len(text) > maxTextBytes {
		text = fmt.Sprintf("%s[… %d more bytes …]", text[:maxTextBytes], len(text)-maxTextBytes)
	}
	return strings.ToValidUTF8(text, "")
}
