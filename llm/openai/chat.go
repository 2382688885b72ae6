package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// unsigned is what Gemini takes as the signature of a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// chatAPI is Chat Completions.
type chatAPI struct{ *target }

type chatSettings struct {
	commonSettings
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Seed                *int            `json:"seed,omitempty"`
	Stop                []string        `json:"stop,omitempty"`
	ResponseFormat      responseFormat  `json:"response_format,omitzero"`
}

type responseFormat struct {
	Type       string        `json:"type"`
	JSONSchema *outputFormat `json:"json_schema"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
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

var (
	messagesFrame = wire.NewFrame(`"messages":[`, "]")
	userFrame     = wire.NewFrame(`{"role":"user","content":[`, "]}")
)

func (*chatAPI) Path() string { return "chat/completions" }

func (c *chatAPI) Encode(p *wire.Prompt, b *wire.Body) {
	b.Grow(len(p.Messages) + len(p.Tools))
	b.Start(c.settings(p), p.Settings.Extra)
	p.AddTools(b, string(Chat), func(tool *llm.ToolSpec, schema json.RawMessage) []byte {
		return wire.JSON(chatTool{"function", function{Name: tool.Name, Description: tool.Description, Parameters: schema}})
	}, c.encodeHostedTool)

	b.Open(messagesFrame)
	marked, marker := c.breakpoints(p)
	var attached []wire.Piece
	for i, m := range p.Messages {
		encoded := p.Encoded(i, c.encodeMessage)
		if m.Role == llm.Tool && hasAttachments(m) {
			result, parts, _ := bytes.Cut(encoded, []byte("\n"))
			encoded, attached = result, append(attached, parts)
		}
		addMessage(b, encoded, slices.Contains(marked, i), marker)
		if len(attached) > 0 && (i+1 == len(p.Messages) || p.Messages[i+1].Role != llm.Tool) {
			addToolAttachments(p, b, attached)
			attached = nil
		}
	}
	b.Close(messagesFrame)
}

// breakpoints returns the messages that get a cache breakpoint, and the field that marks one.
func (c *chatAPI) breakpoints(p *wire.Prompt) (marked []int, marker string) {
	if c.claude {
		return p.Breakpoints(), wire.CacheControl
	}
	return []int{p.SharedEnd(), breakpoint(p)}, explicitBreakpoint
}

func (c *chatAPI) settings(p *wire.Prompt) chatSettings {
	s := chatSettings{commonSettings: c.common(p), ReasoningEffort: p.Settings.ReasoningEffort, Seed: p.Settings.Seed, Stop: p.Settings.Stop}
	if name := p.Settings.ForcedTool(); name != "" {
		s.ToolChoice = wire.JSON(chatTool{"function", function{Name: name}})
	}
	if p.Output != nil {
		s.ResponseFormat = responseFormat{"json_schema", formatOf(p.Output)}
		if p.HasTools() && !p.Rules.Has(wire.OutputBesideTools) { // Some servers refuse to have both.
			s.ToolChoice = wire.JSON(llm.ToolsNone)
		}
	}
	if s.Stream && !p.Rules.Has(wire.NoStreamOptions) {
		s.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if p.Rules.Has(wire.CompletionCap) {
		s.MaxCompletionTokens = p.MaxOutput
	} else {
		s.MaxTokens = p.MaxOutput
	}
	if p.Rules.Has(wire.ReasoningOff) && (p.HasTools() || wire.AltersSampling(p.Settings)) {
		s.ReasoningEffort = llm.NoReasoning
		p.Warn(c.name + " runs with reasoning off, since Chat Completions gives it tools in no other way: " +
			`use a server with the Responses API, or set the reasoning effort to "none"`)
	}
	return s
}

// addToolAttachments shows the images and files of a turn's results in a user message, since
// a tool message cannot hold any.
func addToolAttachments(p *wire.Prompt, b *wire.Body, attached []wire.Piece) {
	if p.Rules.Has(wire.Alternate) {
		b.Add(wire.PieceOf(wire.JSON(chatMessage{Role: llm.Assistant, Content: wire.Acknowledgement})))
	}
	b.Open(userFrame)
	for _, parts := range attached {
		b.Add(parts)
	}
	b.Close(userFrame)
}

func (c *chatAPI) encodeMessage(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	markable := holdsBreakpoint(p, m) || c.claude && !p.Rules.Has(wire.NoBreakpoints)
	switch m.Role {
	case llm.Assistant:
		return encodeChatReply(p, m, state)
	case llm.Tool:
		return encodeChatResult(p, m, markable)
	default:
		return wire.JSON(chatMessage{Role: m.Role, Content: content(wire.Text(m), "text", chatAttachments(m), markable)})
	}
}

func chatAttachments(m *llm.Message) []part {
	var parts []part
	for _, image := range m.Images {
		parts = append(parts, part{Type: "image_url", ImageURL: map[string]string{"url": wire.DataURL(image)}})
	}
	for _, file := range m.Files {
		parts = append(parts, part{Type: "file", File: fileOf(file)})
	}
	return parts
}

// encodeChatResult puts the parts that show the result's attachments on a second line.
func encodeChatResult(p *wire.Prompt, m *llm.Message, markable bool) []byte {
	id, text := p.CallID(m.CallID), cmp.Or(wire.Text(m), "The output follows.")
	encoded := wire.JSON(chatMessage{Role: llm.Tool, ToolCallID: id, Content: content(text, "text", nil, markable)})
	if !hasAttachments(m) {
		return encoded
	}
	parts := append([]part{{Type: "text", Text: "Output of tool call " + id + ":"}}, chatAttachments(m)...)
	return slices.Concat(wire.PieceOf(encoded), []byte("\n"), wire.Members(parts))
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
