package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A draft is an answer that the output cap or a pause has interrupted, and that the
// next reply goes on with. The zero value is none.
type draft struct {
	open     bool
	text     string
	outline  reply.Outline // of text
	reasoned bool          // reasoning has been set apart from it, so text is known to be none
	misses   int           // the replies in a row that did not go on with it
}

// after returns the draft as a logged reply leaves it.
func (d draft) after(e *memory.Entry) draft {
	if e.Part == nil {
		return draft{}
	}
	kept, added := d.text[:min(e.Part.From, len(d.text))], e.Message.Text[min(e.Part.Repeated, len(e.Message.Text)):]
	next := draft{open: true, text: kept + added, reasoned: d.reasoned || e.Reasoning != ""}
	if len(kept) == len(d.text) {
		next.outline = d.outline
	}
	if added == "" {
		next.misses = d.misses
	}
	return next
}

// loadDraft reads the draft from the log, since a compaction may have taken its parts from the view.
func (s *state) loadDraft(ctx context.Context) error {
	s.draft = draft{}
	if s.log.Task == nil || s.log.HasOpenCalls() {
		return nil
	}
	for limit := 1; ; limit *= 4 {
		parts, err := s.env.Store.Read(ctx, s.env.Log, memory.Query{Kind: memory.KindMessage, Newest: true, Limit: limit})
		if err != nil {
			return err
		}
		if other := slices.IndexFunc(parts, func(e memory.Entry) bool { return e.Part == nil }); other >= 0 {
			parts = parts[:other]
		}
		if len(parts) == limit {
			continue
		}
		for _, part := range slices.Backward(parts) {
			s.draft = s.draft.after(&part)
		}
		return nil
	}
}

// join says how a reply without calls adds to the draft, or why it does not.
func (s *state) join(text reply.Text, stop llm.Stop) (memory.Part, error) {
	output, last := s.agent.config.Output, stop == llm.StopEnd
	if s.draft.text == "" || text.Untagged && !s.draft.reasoned {
		return memory.Part{}, nil // what came before it, if anything, was reasoning
	}
	if stop == llm.StopPaused && text.Answer == "" {
		return memory.Part{From: len(s.draft.text)}, nil // the provider is still at work with its own tools
	}
	seam := reply.Seam{Answer: s.draft.text, Part: text.Answer, Last: last}
	if output != nil {
		seam.Outline = s.draft.outline.Of(s.draft.text)
	}
	repeated, err := seam.Repeated()
	if err != nil && last && len(text.Answer) >= len(s.draft.text) {
		if _, invalid := output.read(text.Answer); invalid == nil && !errors.Is(err, reply.ErrNothingNew) {
			return memory.Part{}, nil // it has started over, and has got further
		}
	}
	return memory.Part{From: len(s.draft.text), Repeated: repeated}, err
}

// withSeam returns a part so that it starts with the end of the draft, whether or not
// the model repeated that. A guard then sees whatever lies across the seam in one piece.
func (s *state) withSeam(resp *llm.Response) *llm.Response {
	anchor := reply.Anchor(s.draft.text)
	taken, text := read(resp)
	part, misfit := s.join(text, taken.Stop)
	if misfit != nil || part.From == 0 || part.Repeated >= len(anchor) || len(resp.Message.Calls) > 0 {
		return resp
	}
	added := text.Answer[part.Repeated:]
	seam := reply.Seam{Answer: s.draft.text, Part: anchor + added}
	if repeated, _ := seam.Repeated(); repeated != len(anchor) {
		return resp
	}
	seamed := *resp
	seamed.Message = resp.Message.Clone()
	seamed.Message.Text = strings.TrimSuffix(validText(resp.Message.Text), text.Answer) + seam.Part
	return &seamed
}

// request returns the note that asks for the rest of the draft.
func (d draft) request(why string) memory.Entry {
	text := why + " All that you wrote of the answer is kept, and your next reply is joined to it. " +
		"Do not start over, shorten or comment: write only the rest, in as many replies as it takes."
	if anchor := reply.Anchor(d.text); anchor != "" {
		text += fmt.Sprintf(" Begin by repeating exactly the end of it, without the tags, and go straight on: <end>%s</end>", anchor)
	}
	return noteEntry(text)
}
