package wire

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/toolschema"
	"github.com/agentteam/agentteam/llm"
)

// A form is an API under one set of rules, which together settle how a message is encoded.
// A model makes each once, so that the keys are equal by their address at every step.
type form struct {
	api          API
	origin       string // of the state that the model can read
	key, bareKey string // of a message's encoding, with its state and without
}

func (m *Model) formFor(rules Rules) *form {
	if known, ok := m.forms.Load(rules); ok {
		return known.(*form)
	}
	api := m.spec.API(rules)
	origin := api.Path() + " " + m.spec.Name
	bareKey := origin + " " + strconv.Itoa(int(rules))
	made := &form{api: api, origin: origin, key: bareKey + " state", bareKey: bareKey}
	m.forms.Store(rules, made)
	return made
}

// An Encoder encodes one message. Its state is nil unless the model can read it.
type Encoder func(p *Prompt, m *llm.Message, state json.RawMessage) []byte

// hasState reports whether message i goes with its state.
func (p *Prompt) hasState(i int) bool {
	state := p.Messages[i].State
	return state != nil && i >= p.void && strings.TrimSuffix(state.Origin, restarted) == p.origin
}

// Encoded returns the encoding of message i, which is made only once.
func (p *Prompt) Encoded(i int, encode Encoder) Piece {
	m := p.Messages[i]
	if p.hasState(i) {
		return m.Memo.Encoded(p.key, func() []byte { return PieceOf(encode(p, m, m.State.Data)) })
	}
	return m.Memo.Encoded(p.bareKey, func() []byte { return PieceOf(encode(p, m, nil)) })
}

var toolsFrame = NewFrame(`"tools":[`, "]")

// AddTools adds the "tools" field, if there are any. The encodings are kept under api.
func (p *Prompt) AddTools(b *Body, api string, encode func(tool *llm.ToolSpec, schema json.RawMessage) []byte, encodeHosted func(llm.HostedTool) []byte) {
	if !p.HasTools() {
		return
	}
	b.Open(toolsFrame)
	for _, tool := range p.Tools {
		encoded := tool.Memo.Encoded(api, func() []byte {
			if len(tool.Schema) > 0 && !json.Valid(tool.Schema) {
				return nil
			}
			return PieceOf(encode(tool, toolschema.Portable(tool.Schema)))
		})
		if encoded == nil {
			b.err = rejected("the schema of tool %q is not valid JSON", tool.Name)
			return
		}
		b.Add(encoded)
	}
	for _, tool := range p.Settings.HostedTools {
		b.Add(PieceOf(encodeHosted(tool)))
	}
	b.Close(toolsFrame)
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
