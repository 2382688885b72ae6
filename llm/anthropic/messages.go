package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// defaultOutput caps a request that names no cap, since the API requires one.
const defaultOutput = 16384

// messagesAPI is the Messages API.
type messagesAPI struct{ model, effort string }

type settings struct {
	Model        string `json:"model"`
	MaxTokens    int    `json:"max_tokens"`
	Stream       bool   `json:"stream"`
	ToolChoice   tagged `json:"tool_choice,omitzero"`
	Thinking     tagged `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type tagged struct {
	Type string `json:"type"`
}

// A block is text, an image, a call or a call's result.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    source          `json:"source,omitzero"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Content   []block         `json:"content,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (*messagesAPI) Path() string { return "messages" }

func (a *messagesAPI) Encode(p *wire.Prompt, b *wire.Body) {
	b.Grow(3*len(p.Messages) + len(p.Tools)) // Each turn is also opened and closed.
	b.Start(a.settings(p))
	p.AddTools(b, "anthropic", func(tool *llm.ToolSpec, schema json.RawMessage) []byte {
		return wire.JSON(struct {
			Name        string          `json:"name"`
			Description string          `json:"description,omitempty"`
			InputSchema json.RawMessage `json:"input_schema"`
		}{tool.Name, tool.Description, schema})
	})

	marked := breakpoints(p)
	add := func(i int) {
		if blocks := p.Encoded(i, encodeBlocks); slices.Contains(marked, i) {
			b.AddWith(blocks, len("}"), `"cache_control":{"type":"ephemeral"}`)
		} else {
			b.Add(blocks)
		}
	}
	next := 0
	if len(p.Messages) > 0 && p.Messages[0].Role == llm.System {
		b.Open(`"system":[`)
		add(0)
		b.Close("]")
		next++
	}
	// Results, and the user messages that follow them, are the blocks of one turn.
	b.Open(`"messages":[`)
	for next < len(p.Messages) {
		assistant := p.Messages[next].Role == llm.Assistant
		if assistant {
			b.Open(`{"role":"assistant","content":[`)
		} else {
			b.Open(`{"role":"user","content":[`)
		}
		for ; next < len(p.Messages) && (p.Messages[next].Role == llm.Assistant) == assistant; next++ {
			add(next)
		}
		b.Close("]}")
	}
	b.Close("]}")
}

func (a *messagesAPI) settings(p *wire.Prompt) settings {
	s := settings{
		Model:     a.model,
		MaxTokens: cmp.Or(p.MaxOutput, min(cmp.Or(p.Info.MaxOutput, defaultOutput), defaultOutput, p.Info.Window/4)),
		Stream:    !p.Rules.Has(wire.NoStream),
	}
	if p.ForbidsTools() {
		s.ToolChoice.Type = "none"
	}
	switch a.effort {
	case "":
	case "none":
		s.Thinking.Type = "disabled"
	default:
		s.Thinking.Type, s.OutputConfig.Effort = "adaptive", a.effort
	}
	return s
}

// breakpoints returns the messages that get one of the four cache breakpoints:
// the system prompt, the end of the stable prefix, the end of this request, and
// the end of the one before, which a large batch of calls puts further back
// than the cache looks by itself.
func breakpoints(p *wire.Prompt) []int {
	if p.Rules.Has(wire.NoBreakpoints) || len(p.Messages) == 0 {
		return nil
	}
	// lastBefore returns the last message before end that is, or is not, the assistant's.
	lastBefore := func(end int, assistant bool) int {
		i := min(end, len(p.Messages)) - 1
		for i >= 0 && (p.Messages[i].Role == llm.Assistant) != assistant {
			i--
		}
		return i
	}
	marked := make([]int, 0, 4)
	if p.Messages[0].Role == llm.System {
		marked = append(marked, 0)
	}
	// A change of tool_choice sets the cached messages aside, and nothing will
	// continue this request: to write them again would only cost more.
	if p.ForbidsTools() {
		return marked
	}
	end := len(p.Messages)
	return append(marked, lastBefore(p.Stable, false), lastBefore(lastBefore(end, true), false), lastBefore(end, false))
}

// encodeBlocks encodes a message's blocks, of which there is at least one.
func encodeBlocks(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	if m.Role == llm.Assistant {
		return encodeReply(p, m, state)
	}
	var blocks []block
	if text := wire.Text(m); text != "" {
		blocks = append(blocks, block{Type: "text", Text: text})
	}
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: source{"base64", image.MediaType, image.Data}})
	}
	if m.Role == llm.Tool {
		return wire.JSON(block{Type: "tool_result", ToolUseID: p.CallID(m.CallID), IsError: m.IsError, Content: blocks})
	}
	return wire.Members(blocks)
}

func encodeReply(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	var blocks []any
	for _, part := range p.Parts(m, state) {
		switch {
		case part.IsReasoning():
			blocks = append(blocks, part.Reasoning)
		case part.IsCall:
			blocks = append(blocks, block{Type: "tool_use", ID: part.Call.ID, Name: part.Call.Name, Input: json.RawMessage(part.Call.Arguments)})
		case strings.TrimSpace(part.Text) != "":
			blocks = append(blocks, block{Type: "text", Text: part.Text})
		}
	}
	return wire.Members(blocks)
}
