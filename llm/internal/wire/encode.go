package wire

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/agentteam/agentteam/internal/toolschema"
	"github.com/agentteam/agentteam/llm"
)

// An Encoder encodes one message. Its state is nil unless the model can read it.
type Encoder func(p *Prompt, m *llm.Message, state json.RawMessage) []byte

// hasState reports whether message i goes with its state.
func (p *Prompt) hasState(i int) bool {
	state := p.Messages[i].State
	return state != nil && i >= p.void && strings.TrimSuffix(state.Origin, restarted) == p.origin
}

// Encoded returns the encoding of message i, which is made only once.
func (p *Prompt) Encoded(i int, encode Encoder) []byte {
	m := p.Messages[i]
	if p.hasState(i) {
		return m.Memo.Encoded(p.key, func() []byte { return encode(p, m, m.State.Data) })
	}
	return m.Memo.Encoded(p.bareKey, func() []byte { return encode(p, m, nil) })
}

// AddTools adds the "tools" field, if there are any. The encodings are kept under api.
func (p *Prompt) AddTools(b *Body, api string, encode func(tool *llm.ToolSpec, schema json.RawMessage) []byte, encodeHosted func(llm.HostedTool) []byte) {
	if !p.HasTools() {
		return
	}
	b.Open(`"tools":[`)
	for _, tool := range p.Tools {
		encoded := tool.Memo.Encoded(api, func() []byte {
			if len(tool.Schema) > 0 && !json.Valid(tool.Schema) {
				return nil
			}
			return encode(tool, toolschema.Portable(tool.Schema))
		})
		if encoded == nil {
			b.err = rejected("the schema of tool %q is not valid JSON", tool.Name)
		}
		b.Add(encoded)
	}
	for _, tool := range p.Settings.HostedTools {
		b.Add(encodeHosted(tool))
	}
	b.Close("]")
}

// Text returns m's text, or a placeholder if m would be empty, which servers refuse.
func Text(m *llm.Message) string {
	switch {
	case strings.TrimSpace(m.Text) != "":
		return m.Text
	case len(m.Calls) > 0, len(m.Images) > 0, len(m.Files) > 0:
		return ""
	}
	return noText
}

// DataURL returns image as a data: URL.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
