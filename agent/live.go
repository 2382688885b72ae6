package agent

import "github.com/agentteam/agentteam/agent/internal/reply"

// startText readies the stream for an attempt at a step's reply.
func (rep *reporter) startText() {
	if rep.emit != nil {
		rep.live = &reply.Stream{Untagged: rep.agent.habits.OmitsOpeningTag(rep.gate.Model.Name)}
	}
}

// showText announces a fragment as it arrives. It is held back if a hook may yet
// change it, or if it may repeat the end of the draft.
func (rep *reporter) showText(fragment string) {
	if rep.emit != nil && !rep.draft.open && !rep.agent.guardsReplies() {
		rep.announce(Event{Kind: Text, Text: rep.live.Add(fragment)})
	}
}

// announceReply announces a reply that is now saved, after what has not been shown of the text that it added.
func (rep *reporter) announceReply(added, whole string) {
	if rep.emit == nil {
		return
	}
	rest, void := rep.live.Rest(added)
	if void {
		rep.announce(Event{Kind: Retry, Text: "the text so far was not the reply"})
	}
	rep.announce(Event{Kind: Text, Text: rest})
	rep.announce(Event{Kind: Reply, Text: whole})
}
