package openai

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// unsigned is what Gemini takes as the signature of a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chatAPI is Chat Completions.
type chatAPI settings

type chatSettings struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	ToolChoice          string          `json:"tool_choice,omitempty"`
}

type chatMessage struct {
	Role       llm.Role   `json:"role"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	chatReasoning
	Content any `json:"content"` // last, for the breakpoint
}

type chatCall struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

// chatReasoning goes back in the field that it came in.
type chatReasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	Reasoning        string            `json:"reasoning,omitempty"`         // Ollama, Groq, vLLM
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"` // OpenRouter
}

// chatState is the state of a message.
type chatState struct {
	chatReasoning
	Signatures map[int]json.RawMessage `json:"signatures,omitempty"` // Gemini's extra_content, by call
}

func (*chatAPI) Path() string { return "chat/completions" }

func (c *chatAPI) Encode(p *wire.Prompt, b *wire.Body) {
	b.Grow(len(p.Messages) + len(p.Tools))
	b.Start(c.settings(p))
	p.AddTools(b, string(Chat), func(tool *llm.ToolSpec, schema json.RawMessage) []byte {
		return wire.JSON(struct {
			Type     string   `json:"type"`
			Function function `json:"function"`
		}{"function", function{Name: tool.Name, Description: tool.Description, Parameters: schema}})
	})

	b.Open(`"messages":[`)
	marked := breakpoint(p)
	var images [][]byte
	for i, m := range p.Messages {
		encoded := p.Encoded(i, encodeChatMessage)
		if m.Role == llm.Tool && len(m.Images) > 0 {
			result, parts, _ := bytes.Cut(encoded, []byte("\n"))
			encoded, images = result, append(images, parts)
		}
		addMessage(b, encoded, i == marked)
		if len(images) > 0 && (i+1 == len(p.Messages) || p.Messages[i+1].Role != llm.Tool) {
			addToolImages(p, b, images)
			images = nil
		}
	}
	b.Close("]}")
}

func (c *chatAPI) settings(p *wire.Prompt) chatSettings {
	s := chatSettings{Model: c.model, Stream: !p.Rules.Has(wire.NoStream), ReasoningEffort: c.effort, ToolChoice: toolChoice(p)}
	if s.Stream && !p.Rules.Has(wire.NoStreamOptions) {
		s.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if p.Rules.Has(wire.CompletionCap) {
		s.MaxCompletionTokens = p.MaxOutput
	} else {
		s.MaxTokens = p.MaxOutput
	}
	if p.Rules.Has(wire.ReasoningOff) && len(p.Tools) > 0 {
		s.ReasoningEffort = "none"
	}
	return s
}

// addToolImages shows the images of a turn's results in a user message, since
// a tool message cannot hold any.
func addToolImages(p *wire.Prompt, b *wire.Body, images [][]byte) {
	if p.Rules.Has(wire.Alternate) {
		b.Add(wire.JSON(chatMessage{Role: llm.Assistant, Content: wire.Acknowledgement}))
	}
	b.Open(`{"role":"user","content":[`)
	for _, parts := range images {
		b.Add(parts)
	}
	b.Close("]}")
}

func encodeChatMessage(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	switch m.Role {
	case llm.Assistant:
		return encodeChatReply(p, m, state)
	case llm.Tool:
		return encodeChatResult(p, m)
	default:
		return wire.JSON(chatMessage{Role: m.Role, Content: content(p, m, "text", chatImage)})
	}
}

func chatImage(image llm.Image) part {
	return part{Type: "image_url", ImageURL: map[string]string{"url": wire.DataURL(image)}}
}

// encodeChatResult puts the parts that show the result's images on a second line.
func encodeChatResult(p *wire.Prompt, m *llm.Message) []byte {
	id, text := p.CallID(m.CallID), wire.Text(m)
	if text == "" {
		text = "The images follow."
	}
	encoded := wire.JSON(chatMessage{Role: llm.Tool, ToolCallID: id, Content: text})
	if len(m.Images) == 0 {
		return encoded
	}
	parts := []part{{Type: "text", Text: "Output of tool call " + id + ":"}}
	for _, image := range m.Images {
		parts = append(parts, chatImage(image))
	}
	return slices.Concat(encoded, []byte("\n"), wire.Members(parts))
}

func encodeChatReply(p *wire.Prompt, m *llm.Message, data json.RawMessage) []byte {
	var state chatState
	if json.Unmarshal(data, &state) != nil {
		state = chatState{}
	}
	out := chatMessage{Role: llm.Assistant}
	if text := wire.Text(m); text != "" {
		out.Content = text
	}
	if !p.Rules.Has(wire.NoReasoning) {
		out.chatReasoning = state.chatReasoning
		if p.Rules.Has(wire.EchoReasoning) && out.ReasoningContent == nil {
			out.ReasoningContent = new("")
		}
	}
	for i, call := range m.Calls {
		call = p.Call(call)
		signature := state.Signatures[i]
		if i == 0 && signature == nil && p.Rules.Has(wire.SignedCalls) {
			signature = json.RawMessage(unsigned)
		}
		out.ToolCalls = append(out.ToolCalls, chatCall{call.ID, "function", function{Name: call.Name, Arguments: call.Arguments}, signature})
	}
	return wire.JSON(out)
}
