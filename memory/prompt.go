package memory

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// Prompt returns the request that the view stands for, from its stable parts to
// its changing ones.
func (v *View) Prompt() *llm.Request { return v.PromptUpTo(len(v.Turns)) }

// PromptUpTo is like [View.Prompt] with only the oldest turns and the episodes among
// them, so it is a prefix that the provider has cached. A call that is still open is
// shown as cancelled, which keeps the request valid.
func (v *View) PromptUpTo(turns int) *llm.Request {
	size := 3 + len(v.Episodes)
	for _, turn := range v.Turns[:turns] {
		size += cap(turn)
	}
	req := &llm.Request{Messages: make([]*llm.Message, 0, size)}
	add := func(m *llm.Message) {
		if m != nil {
			req.Messages = append(req.Messages, m)
		}
	}
	episodes := v.Episodes
	addEpisodes := func(upTo int) {
		for ; len(episodes) > 0 && episodes[0].Place <= upTo; episodes = episodes[1:] {
			add(episodes[0].Message)
			req.Stable = len(req.Messages)
		}
	}
	if v.Setup != nil {
		req.Tools = v.Setup.Tools
	}
	add(v.System)
	add(v.Task)
	req.Stable = len(req.Messages)
	addEpisodes(0)
	add(v.Standing)
	for _, turn := range v.Turns[:turns] {
		addEpisodes(turn[0].Pos)
		for _, item := range turn {
			req.Messages = append(req.Messages, item.Message)
		}
		if calls := turn[0].Message.Calls; len(turn) <= len(calls) {
			for _, call := range calls {
				if turn.Result(call.ID) == nil {
					add(&llm.Message{Role: llm.Tool, CallID: call.ID, Text: "Cancelled.", IsError: true})
				}
			}
		}
		if turn[0].Pos < v.editedAt {
			req.Edited = len(req.Messages)
		}
	}
	if turns == len(v.Turns) {
		addEpisodes(v.Len)
	} else {
		addEpisodes(v.Turns[turns][0].Pos)
	}
	putSharedFirst(req, v.Task)
	return req
}

// A listing is a prompt that later turns only add to.
type listing struct {
	messages       []*llm.Message
	turns          int // that it shows
	stable, edited int
}

// NextPrompt is like [View.Prompt], but takes time only for the turns that are new since
// it was last called. Its requests share their list of messages, so nobody may write to that.
func (v *View) NextPrompt() *llm.Request {
	// Until the first reply a note may move, and results may yet come between an open call's.
	if v.Setup == nil || v.LastAction() == nil || v.HasOpenCalls() {
		return v.Prompt()
	}
	if v.listed == nil {
		req := v.Prompt()
		v.listed = &listing{req.Messages, len(v.Turns), req.Stable, req.Edited}
	}
	listed := v.listed
	for _, turn := range v.Turns[listed.turns:] {
		for _, item := range turn {
			listed.messages = append(listed.messages, item.Message)
		}
	}
	listed.turns = len(v.Turns)
	return &llm.Request{Messages: slices.Clip(listed.messages), Tools: v.Setup.Tools, Stable: listed.stable, Edited: listed.edited}
}
