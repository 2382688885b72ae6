package openai

import (
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// minOutput is the smallest output cap that the Responses API takes.
const minOutput = 16

// responsesAPI is the Responses API, used without any state on the server.
type responsesAPI struct{ *target }

type responsesSettings struct {
	commonSettings
	Store           bool     `json:"store"`
	Include         []string `json:"include,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format *outputFormat `json:"format"`
	} `json:"text,omitzero"`
}

// An item is a message, a call or a call's output.
type item struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Status    string `json:"status,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
	Role      string `json:"role,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Content   any    `json:"content,omitempty"` // last, for the breakpoint
}

type outputText struct {
	Type        string      `json:"type"`
	Text        string      `json:"text"`
	Annotations [0]struct{} `json:"annotations"`
}

var inputFrame = wire.NewFrame(`"input":[`, "]")

func (*responsesAPI) Path() string { return "responses" }

func (r *responsesAPI) Encode(p *wire.Prompt, b *wire.Body) {
	b.Grow(len(p.Messages) + len(p.Tools))
	b.Start(r.settings(p), p.Settings.Extra)
	p.AddTools(b, string(Responses), func(tool *llm.ToolSpec, schema json.RawMessage) []byte {
		return wire.JSON(struct {
			Type string `json:"type"`
			function
			Strict bool `json:"strict"` // Left out, it would make optional arguments required.
		}{Type: "function", function: function{Name: tool.Name, Description: tool.Description, Parameters: schema}})
	}, r.encodeHostedTool)

	b.Open(inputFrame)
	stable, shared := breakpoint(p), p.SharedEnd()
	for i := range p.Messages {
		addMessage(b, p.Encoded(i, r.encodeMessage), i == stable || i == shared, explicitBreakpoint)
	}
	b.Close(inputFrame)
}

func (r *responsesAPI) settings(p *wire.Prompt) responsesSettings {
	s := responsesSettings{commonSettings: r.common(p)}
	s.Reasoning.Effort = p.Settings.ReasoningEffort
	if p.MaxOutput > 0 {
		s.MaxOutputTokens = max(p.MaxOutput, minOutput)
	}
	if r.native && p.Info.Reasons { // Azure and older models hand reasoning out only when asked.
		s.Include = []string{"reasoning.encrypted_content"}
	}
	switch name := p.Settings.ForcedTool(); {
	case name == "":
	case slices.ContainsFunc(p.Settings.HostedTools, func(tool llm.HostedTool) bool { return tool.Name == name }):
		s.ToolChoice = wire.JSON(map[string]string{"type": name})
	default:
		s.ToolChoice = wire.JSON(map[string]string{"type": "function", "name": name})
	}
	if p.Output != nil {
		s.Text.Format = formatOf(p.Output)
		s.Text.Format.Type = "json_schema"
	}
	return s
}

func (r *responsesAPI) encodeMessage(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	if m.Role == llm.Assistant {
		return encodeOutput(p, m, state)
	}
	var attachments []part
	for _, image := range m.Images {
		attachments = append(attachments, part{Type: "input_image", ImageURL: wire.DataURL(image), Detail: "auto"})
	}
	for _, file := range m.Files {
		attachments = append(attachments, part{Type: "input_file", inlineFile: fileOf(file)})
	}
	content := content(wire.Text(m), "input_text", attachments, holdsBreakpoint(p, m))
	switch {
	case m.Role == llm.Tool:
		return wire.JSON(item{Type: "function_call_output", CallID: p.CallID(m.CallID), Output: content})
	case m.Role == llm.System && r.native:
		// Not "instructions", which can hold no breakpoint and which newer models do not cache.
		return wire.JSON(item{Type: "message", Role: "developer", Content: content})
	}
	return wire.JSON(item{Type: "message", Role: string(m.Role), Content: content})
}

// encodeOutput turns an assistant message back into the items that it came as.
func encodeOutput(p *wire.Prompt, m *llm.Message, state json.RawMessage) []byte {
	var items []any
	for _, part := range p.Parts(m, state) {
		switch {
		case part.IsReasoning():
			items = append(items, part.Reasoning)
		case part.IsCall:
			items = append(items, item{Type: "function_call", ID: part.ID, CallID: part.Call.ID, Name: part.Call.Name, Arguments: part.Call.Arguments})
		case part.ID == "":
			items = append(items, item{Type: "message", Role: "assistant", Phase: part.Phase, Content: part.Text})
		default:
			items = append(items, item{
				Type: "message", ID: part.ID, Status: "completed", Role: "assistant", Phase: part.Phase,
				Content: []outputText{{Type: "output_text", Text: part.Text}},
			})
		}
	}
	return wire.Members(items)
}
