package agent

import "github.com/agentteam/agentteam/agent/internal/reply"

// startText readies the stream for an attempt at a step's reply.
func (s *Session) startText() {
	s.live = &reply.Stream{Untagged: s.agent.habits.OmitsOpeningTag(s.gate.Model.Name)}
}

// showText announces a fragment as it arrives. It is held back if a hook may yet
// change it, or if it may repeat the end of the draft.
func (s *Session) showText(fragment string) {
	if s.emit != nil && !s.draft.open && !s.agent.guardsReplies() {
		s.announce(Event{Kind: Text, Text: s.live.Add(fragment)})
	}
}

// endText announces what has not been shown of a reply's text, which is now saved.
func (s *Session) endText(text string) {
	if s.emit == nil {
		return
	}
	rest, void := s.live.Rest(text)
	if void {
		s.announce(Event{Kind: Retry, Text: "the text so far was not the reply"})
	}
	s.announce(Event{Kind: Text, Text: rest})
}
