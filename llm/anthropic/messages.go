package anthropic

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/toolschema"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// messagesAPI is the Messages API.
type messagesAPI struct {
	model      string
	claude     claude
	readsFiles bool // Other servers of this API leave a document out, and say nothing.
}

// A block is text, an image, a document, a call or a call's result.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Title     string          `json:"title,omitempty"`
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

var (
	systemFrame    = wire.NewFrame(`"system":[`, "]")
	messagesFrame  = wire.NewFrame(`"messages":[`, "]")
	userFrame      = wire.NewFrame(`{"role":"user","content":[`, "]}")
	assistantFrame = wire.NewFrame(`{"role":"assistant","content":[`, "]}")
)

func (*messagesAPI) Path() string { return "messages" }

func (a *messagesAPI) Encode(p *wire.Prompt, b *wire.Body) {
	const piecesPerTurn = 3 // its blocks, between the two halves of a frame
	b.Grow(piecesPerTurn*len(p.Messages) + len(p.Tools))
	b.Start(a.settings(p), p.Settings.Extra)
	p.AddTools(b, "anthropic", func(tool *llm.ToolSpec, schema json.RawMessage) []byte {
		return wire.JSON(struct {
			Name        string          `json:"name"`
			Description string          `json:"description,omitempty"`
			InputSchema json.RawMessage `json:"input_schema"`
		}{tool.Name, tool.Description, toolschema.WithPlainNames(schema)})
	}, encodeHostedTool)

	marked := p.Breakpoints()
	add := func(i int) {
		if len(p.Messages[i].Files) > 0 && !a.readsFiles {
			b.Refuse("on the Messages API only Claude is known to read a PDF")
		}
		if blocks := p.Encoded(i, encodeBlocks); slices.Contains(marked, i) {
			b.AddWith(blocks, "}", wire.CacheControl)
		} else {
			b.Add(blocks)
		}
	}
	next := 0
	if len(p.Messages) > 0 && p.Messages[0].Role == llm.System {
		b.Open(systemFrame)
		add(0)
		b.Close(systemFrame)
		next++
	}
	// Results, and the user messages that follow them, are the blocks of one turn.
	b.Open(messagesFrame)
	for next < len(p.Messages) {
		assistant := p.Messages[next].Role == llm.Assistant
		turn := userFrame
		if assistant {
			turn = assistantFrame
		}
		b.Open(turn)
		for ; next < len(p.Messages) && (p.Messages[next].Role == llm.Assistant) == assistant; next++ {
			add(next)
		}
		b.Close(turn)
	}
	b.Close(messagesFrame)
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
	for _, file := range m.Files {
		blocks = append(blocks, block{Type: "document", Title: file.Name, Source: source{"base64", llm.PDF, file.Data}})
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
