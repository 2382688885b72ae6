package wire

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/toolschema"
	"github.com/agentteam/agentteam/llm"
)

// Words for the places where a server wants a message and the history has none.
const (
	Acknowledgement = "OK."
	continuation    = "Continue."
	noText          = "(empty)"
	noImage         = "[an image was left out: this model reads only text]"
)

// restarted ends the origin of a reply to a prompt whose state the provider had
// refused. The state before such a reply is never sent again.
const restarted = " restarted"

// A Prompt is a request in the shape that the rules call for.
type Prompt struct {
	llm.Request
	Rules Rules
	Info  *llm.Info

	warnings     []string
	origin       string
	void         int    // how many leading messages go without their state
	key, bareKey string // of a message's encoding, with its state and without
}

func newPrompt(req *llm.Request, origin string, try *attempt) *Prompt {
	rules := try.sent
	p := &Prompt{Request: *req, Rules: rules, origin: origin}
	p.Settings, p.Output, p.MaxOutput = try.settings, try.output, try.maxOutput
	p.settleTools()
	p.bareKey = origin + " " + strconv.Itoa(int(rules))
	p.key = p.bareKey + " state"

	if rules.Has(BoundState) {
		p.void = req.Edited
	}
	mark := origin + restarted
	for i, m := range req.Messages {
		if m.State != nil && m.State.Origin == mark {
			p.void = max(p.void, i)
		}
	}
	if try.restart {
		p.void = len(req.Messages)
	}

	if rules.Has(NoSystem) && len(p.Messages) > 0 && p.Messages[0].Role == llm.System {
		p.Messages = slices.Clone(p.Messages)
		p.Messages[0] = &llm.Message{Role: llm.User, Text: p.Messages[0].Text}
	}
	// A turn that was paused goes on by itself only from the provider's own state.
	if last := len(p.Messages) - 1; last >= 0 && p.Messages[last].State != nil && !p.hasState(last) {
		p.Messages = append(slices.Clip(p.Messages), &llm.Message{Role: llm.User, Text: continuation})
	}
	p.settleFiles(try.fileRefusal)
	if rules.Has(NoImages) {
		p.replaceImages()
	}
	p.settleImages(&try.images)
	p.splitShared()
	if rules.Has(UniqueIDs) {
		p.renameRepeatedIDs()
	}
	if rules.Has(Alternate) {
		p.alternate()
	}
	return p
}

// Warn records something that the request has to do without.
func (p *Prompt) Warn(text string) {
	if !slices.Contains(p.warnings, text) {
		p.warnings = append(p.warnings, text)
	}
}

// leaveOut tells the model, in m, and the user of something that m has to go without.
func (p *Prompt) leaveOut(m *llm.Message, note string) {
	m.Text = strings.TrimPrefix(m.Text+"\n["+note+"]", "\n")
	p.Warn(note)
}

// replaceImages puts a note in the place of each image.
func (p *Prompt) replaceImages() {
	p.Messages = slices.Clone(p.Messages)
	for i, m := range p.Messages {
		if len(m.Images) > 0 {
			noted := m.Clone()
			noted.Text = strings.TrimPrefix(m.Text+strings.Repeat("\n"+noImage, len(m.Images)), "\n")
			noted.Images = nil
			p.Messages[i] = noted
		}
	}
}

// alternate joins user messages that follow each other, and fills the other
// gaps in the taking of turns. What it makes of a history is a prefix of what
// it makes of a longer one.
func (p *Prompt) alternate() {
	out := make([]*llm.Message, 0, len(p.Messages)+4)
	stable, void := 0, 0
	last := llm.System
	for i := 0; i < len(p.Messages); {
		m, next := p.Messages[i], i+1
		for m.Role == llm.User && next < len(p.Messages) && p.Messages[next].Role == llm.User {
			next++
		}
		if next > i+1 {
			m = join(p.Messages[i:next])
		}
		switch {
		case m.Role == llm.User && last == llm.Tool:
			out = append(out, &llm.Message{Role: llm.Assistant, Text: Acknowledgement})
		case m.Role == llm.Assistant && (last == llm.Assistant || last == llm.System):
			out = append(out, &llm.Message{Role: llm.User, Text: continuation})
		}
		out = append(out, m)
		if next <= p.Stable {
			stable = len(out)
		}
		if next <= p.void {
			void = len(out)
		}
		i, last = next, m.Role
	}
	p.Messages, p.Stable, p.void = out, stable, void
}

func join(run []*llm.Message) *llm.Message {
	joined := &llm.Message{Role: llm.User}
	texts := make([]string, len(run))
	for i, m := range run {
		texts[i] = m.Text
		joined.Images = append(joined.Images, m.Images...)
		joined.Files = append(joined.Files, m.Files...)
	}
	joined.Text = strings.Join(texts, "\n\n")
	return joined
}

// renameRepeatedIDs mends the history of a server that numbers calls afresh in each turn.
func (p *Prompt) renameRepeatedIDs() {
	uses := map[string]int{}
	current := func(id string) string { return id + "-use" + strconv.Itoa(uses[id]) }
	p.Messages = slices.Clone(p.Messages)
	for i, m := range p.Messages {
		if m.Role == llm.Tool && uses[m.CallID] > 1 {
			p.Messages[i] = m.Clone()
			p.Messages[i].CallID = current(m.CallID)
		}
		for j, call := range m.Calls {
			if uses[call.ID]++; uses[call.ID] == 1 {
				continue
			}
			if p.Messages[i] == m {
				p.Messages[i] = m.Clone()
				p.Messages[i].Calls = slices.Clone(m.Calls)
			}
			p.Messages[i].Calls[j].ID = current(call.ID)
		}
	}
}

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

// CallID returns id if the rules allow it, and otherwise one derived from it
// that every provider accepts.
func (p *Prompt) CallID(id string) string {
	switch {
	case id == "",
		p.Rules.Has(ShortIDs) && (len(id) > 40 || strings.ContainsFunc(id, isNotWord)),
		p.Rules.Has(NineCharIDs) && (len(id) != idLength || strings.ContainsFunc(id, isNotAlphanumeric)):
		sum := sha256.Sum256([]byte(id))
		return base32.StdEncoding.EncodeToString(sum[:])[:idLength]
	}
	return id
}

// Call returns a past call as providers take it back. They check names even
// there, and a model may have made one up.
func (p *Prompt) Call(call llm.ToolCall) llm.ToolCall {
	name := strings.Map(func(r rune) rune {
		if isNotWord(r) {
			return '_'
		}
		return r
	}, call.Name)
	arguments := call.Arguments
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
		arguments = "{}"
	}
	return llm.ToolCall{ID: p.CallID(call.ID), Name: name[:min(len(name), 64)], Arguments: arguments}
}

func isNotAlphanumeric(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
}

func isNotWord(r rune) bool { return r != '_' && r != '-' && isNotAlphanumeric(r) }
