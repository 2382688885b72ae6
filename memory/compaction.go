package memory

import "github.com/agentteam/agentteam/llm"

// A Compaction replaces the view. It is complete in itself, so a log can be
// opened from its newest compaction without reading what came before.
type Compaction struct {
	Report CompactionReport `json:"report"`

	Episodes []*Episode   `json:"episodes,omitempty"`
	Standing *llm.Message `json:"standing,omitempty"` // the facts and peer results, moved up
	Turns    []Turn       `json:"turns,omitempty"`    // what stays of working memory

	WorkingTokens int   `json:"working_tokens,omitempty"` // the working limit, once it has grown
	State         State `json:"state"`                    // set by [Log.Append]
}

// A CompactionReport says what a compaction did.
type CompactionReport struct {
	Step      int    `json:"step"` // the steps taken before it
	Strategy  string `json:"strategy"`
	Reason    string `json:"reason"`
	Before    int    `json:"before"` // the request's size, in tokens
	After     int    `json:"after"`
	Folded    int    `json:"folded"`  // messages that left the prompt
	Clipped   int    `json:"clipped"` // messages that stayed in a shorter form
	Summary   bool   `json:"summary,omitempty"`
	Emergency bool   `json:"emergency,omitempty"`
}

// An Episode stands in for folded turns.
type Episode struct {
	From   int `json:"from"` // the positions that it covers
	To     int `json:"to"`
	Tokens int `json:"tokens"` // their size when they were folded

	Summary string  `json:"summary,omitempty"`
	Traces  []Trace `json:"traces,omitempty"`
	Again   []Name  `json:"again,omitempty"` // names of earlier episodes that came up again
	// Provisional marks the runtime's own notes, which the next summary will absorb.
	Provisional bool `json:"provisional,omitempty"`

	Message *llm.Message `json:"message"` // all of it, as the prompt shows it
}

// A Trace is what the runtime recorded of one folded action or message.
type Trace struct {
	Handle  int    `json:"at"`
	Source  string `json:"source"` // a tool's name, or who spoke
	Note    string `json:"note,omitempty"`
	Lasting bool   `json:"lasting,omitempty"` // the note outlives a summary: a failure, a request, an answer
	Names   []Name `json:"names,omitempty"`
}

// A Name is an id, a path or a code name in the index.
type Name struct {
	Text   string `json:"n"`
	Weight int    `json:"w"`  // how much it was used
	Last   int    `json:"at"` // the position where it last came up
}
