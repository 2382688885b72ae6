package recording

import (
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/internal/redact"
)

func hide(r *redact.Redactor, texts ...*Text) {
	for _, text := range texts {
		if text != nil {
			*text = Text(r.String(string(*text)))
		}
	}
}

func (m *Message) hide(r *redact.Redactor) {
	if m == nil {
		return
	}
	hide(r, &m.Text)
	for i := range m.Calls {
		hide(r, &m.Calls[i].Arguments)
	}
	for i := range m.Attachments {
		hide(r, &m.Attachments[i].Name)
	}
}

func hideInTools(r *redact.Redactor, tools []Tool) {
	for i := range tools {
		hide(r, &tools[i].Description, &tools[i].Schema)
	}
}

func (e *Event) hide(r *redact.Redactor) {
	hide(r, &e.Error, &e.Fact)
	e.Result.hide(r)
	if e.Decision != nil {
		e.Decision.Reason = r.String(e.Decision.Reason)
	}
	for i := range e.Failed {
		hide(r, &e.Failed[i].Error, &e.Failed[i].Wrote)
	}
	if req := e.Request; req != nil {
		hide(r, req.Settings, req.Output)
		if req.Tools != nil {
			hideInTools(r, *req.Tools)
		}
		for _, part := range req.Then {
			part.Message.hide(r)
		}
	}
	if reply := e.Reply; reply != nil {
		reply.hide(r)
		hide(r, &reply.Warning)
		for i := range reply.Citations {
			c := &reply.Citations[i]
			hide(r, &c.URL, &c.Title, &c.Quote, &c.Text)
		}
	}
}

// readsAs reports whether a text is the recorded one. A recording hides what its run knew
// to be a secret by its end, so it may hide a word that the playback does not yet.
func readsAs(recorded, text string) bool {
	if recorded == text || !strings.Contains(recorded, redact.Placeholder) {
		return recorded == text
	}
	pattern, err := regexp.Compile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(recorded), regexp.QuoteMeta(redact.Placeholder), `\S+`) + `\z`)
	return err == nil && pattern.MatchString(text)
}
