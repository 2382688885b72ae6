package memory

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// A Compaction replaces the view. It is complete but for the episodes that it
// keeps, which it names by At, From and Nth alone. So a log can be opened from its
// newest compaction and at most ten earlier entries.
type Compaction struct {
	Report CompactionReport `json:"report"`

	Episodes []*Episode   `json:"episodes,omitempty"`
	Standing *llm.Message `json:"standing,omitempty"` // the facts and peer results, moved up
	Turns    []Turn       `json:"turns,omitempty"`    // what stays of working memory

	Gone  []Gone `json:"gone,omitempty"` // the newest long results to have left the prompt
	State State  `json:"state"`          // set by [Log.Append]
}

// Gone identifies a result that has left the prompt, so that it is known if it comes again.
type Gone struct {
	Pos int    `json:"at"`
	Sum uint32 `json:"sum"` // of the call and of how the result began
}

// seal readies c to be logged at pos, after entries that left this state.
func (c *Compaction) seal(pos int, state *State) {
	c.State = *state
	c.State.Totals.Compactions++
	c.State.Totals.Reasons.count(c.Report.Reason)
	c.State.Totals.EmergencyTruncated = state.Totals.EmergencyTruncated || c.Report.Emergency
	c.Episodes = slices.Clone(c.Episodes)
	for i, e := range c.Episodes {
		if e.At == 0 {
			e.At, e.Nth = pos, i
		} else {
			c.Episodes[i] = &Episode{At: e.At, From: e.From, Nth: e.Nth}
		}
	}
}

// episodes returns c's episodes, taking those that it keeps from earlier. One that
// is not to be found is nil.
func (c *Compaction) episodes(earlier []*Episode) []*Episode {
	all := slices.Clone(c.Episodes)
	for i, e := range all {
		if e == nil || e.Message != nil {
			continue
		}
		all[i] = nil
		for _, old := range earlier {
			if old != nil && old.Message != nil && old.At == e.At && old.From == e.From && old.Nth == e.Nth {
				all[i] = old
			}
		}
	}
	return all
}

// whole reports whether c has all that a view needs, given the earlier episodes.
func (c *Compaction) whole(earlier []*Episode) bool {
	return !slices.Contains(c.episodes(earlier), nil) && !slices.ContainsFunc(c.Turns, func(t Turn) bool {
		return len(t) == 0 || slices.ContainsFunc(t, func(item Item) bool { return item.Message == nil })
	})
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
	At     int `json:"at"`            // the position of the compaction that wrote it; set by [Log.Append]
	Nth    int `json:"nth,omitempty"` // its place among that compaction's episodes
	From   int `json:"from"`          // the positions that it covers
	To     int `json:"to,omitempty"`
	Tokens int `json:"tokens,omitempty"` // their size when they were folded

	// Place says where the prompt shows it: before the first turn from this position
	// on. Zero is right after the task. It is never below that of an earlier episode.
	Place int `json:"place,omitempty"`

	Answered bool `json:"answered,omitempty"` // they hold the answer to a request

	Summary       string  `json:"summary,omitempty"`
	SummaryTokens int     `json:"summary_tokens,omitempty"`
	Traces        []Trace `json:"traces,omitempty"`
	Again         []Name  `json:"again,omitempty"` // names of earlier episodes that came up again
	// Unlisted counts the changes whose notes there was no room for.
	Unlisted int `json:"unlisted,omitempty"`
	// Provisional marks the runtime's own notes, which the next summary will absorb.
	Provisional bool `json:"provisional,omitempty"`

	Message *llm.Message `json:"message,omitempty"` // all of it, as the prompt shows it
}

// A Trace is what the runtime recorded of one folded action or message.
type Trace struct {
	Handle  int    `json:"at"`
	Source  string `json:"source"` // a tool's name, or who spoke
	Note    string `json:"note,omitempty"`
	Lasting bool   `json:"lasting,omitempty"` // the note outlives ordinary ones: a failure, a request, an answer
	Change  bool   `json:"change,omitempty"`  // the call changed something, so its note outlives all others
	Names   []Name `json:"names,omitempty"`
}

// A Name is an id, a path or a code name in the index.
type Name struct {
	Text   string `json:"n"`
	Weight int    `json:"w"`  // how much it was used
	Last   int    `json:"at"` // the position where it last came up
}
