package wire

import (
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// A Part is one item of a reply whose order matters: reasoning, a stretch of the
// message's text, or its next call. A list of them is the state of a message on
// the APIs that want reasoning back exactly where it stood.
type Part struct {
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
	Hosted    bool            `json:"hosted,omitempty"` // Reasoning is a hosted tool's call or result, which goes back in the same way
	From      int             `json:"from,omitempty"`   // the bytes of the text, if To is not zero
	To        int             `json:"to,omitempty"`
	IsCall    bool            `json:"call,omitempty"`

	ID    string `json:"id,omitempty"` // the provider's id of the item
	Phase string `json:"phase,omitempty"`

	Text string       `json:"-"`
	Call llm.ToolCall `json:"-"`
}

// IsReasoning reports whether p is neither text nor a call.
func (p Part) IsReasoning() bool { return p.Reasoning != nil }

// Layout returns the state that records parts, or nil if they hold nothing to send back.
func Layout(parts []Part) json.RawMessage {
	// Reasoning that led to nothing is refused.
	for len(parts) > 0 && parts[len(parts)-1].IsReasoning() && !parts[len(parts)-1].Hosted {
		parts = parts[:len(parts)-1]
	}
	if !slices.ContainsFunc(parts, func(p Part) bool { return p.IsReasoning() || p.Phase != "" }) {
		return nil
	}
	return JSON(parts)
}

// Parts lays out an assistant message as state records it, with Text and Call
// filled in. If a part that reasoning led to is gone, all the reasoning goes
// too, and with it the ids that would ask for it.
func (p *Prompt) Parts(m *llm.Message, state json.RawMessage) []Part {
	text := Text(m)
	var parts []Part
	readable := json.Unmarshal(state, &parts) == nil
	// A reply may end with a hosted tool's result, and need no words to stand in for it.
	if readable && len(parts) > 0 && text == noText && fill(parts, "", nil) {
		return parts
	}
	if !readable || !fill(parts, text, m.Calls) {
		phase := ""
		for _, part := range parts {
			if part.Phase != "" {
				phase = part.Phase
			}
		}
		parts = nil
		if text != "" {
			parts = append(parts, Part{Text: text, Phase: phase})
		}
		for _, call := range m.Calls {
			parts = append(parts, Part{IsCall: true, Call: call})
		}
	}
	reasoned := slices.ContainsFunc(parts, Part.IsReasoning)
	for i := range parts {
		if parts[i].IsCall {
			parts[i].Call = p.Call(parts[i].Call)
		}
		if !reasoned {
			parts[i].ID = ""
		}
	}
	return parts
}

// fill deals text and calls out to parts, and reports whether they fit.
func fill(parts []Part, text string, calls []llm.ToolCall) bool {
	var stretches []*Part
	for i := range parts {
		switch part := &parts[i]; {
		case part.IsReasoning():
		case !part.IsCall:
			stretches = append(stretches, part)
		case len(calls) == 0:
			return false
		default:
			part.Call, calls = calls[0], calls[1:]
		}
	}
	if len(stretches) == 1 { // It takes the whole text, even a clipped one.
		stretches[0].From, stretches[0].To = 0, len(text)
	}
	end := 0
	for _, s := range stretches {
		if s.From < end || s.To <= s.From || s.To > len(text) {
			return false
		}
		s.Text, end = text[s.From:s.To], s.To
	}
	return len(calls) == 0 && end == len(text)
}
