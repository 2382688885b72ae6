package wire

import (
	"slices"
	"strings"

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

	*form
	warnings []string
	void     int // how many leading messages go without their state
}

func newPrompt(req *llm.Request, f *form, try *attempt) *Prompt {
	rules := try.sent
	p := &Prompt{Request: *req, Rules: rules, form: f}
	p.Settings, p.Output, p.MaxOutput = try.settings, try.output, try.maxOutput
	p.settleTools()

	if rules.Has(BoundState) {
		p.void = req.Edited
	}
	mark := f.origin + restarted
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
	out := make([]*llm.Message, 0, len(p.Messages))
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
