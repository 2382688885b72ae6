package memory

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// Version is the format of the entries that this release writes.
const Version = 2

// A Kind says what an entry records, and so which of its fields are set.
type Kind string

// The kinds of entry.
const (
	KindSetup      Kind = "setup"      // Setup
	KindTask       Kind = "task"       // Message: the first user message
	KindMessage    Kind = "message"    // Message: a later user message, a tool result, or a reply with its Spend
	KindNote       Kind = "note"       // Message from the runtime; with Fact or Peers if it brings them
	KindToolStart  Kind = "tool_start" // CallID: the call may have had effects from here on
	KindToolWait   Kind = "tool_wait"  // CallID: the tool had no result yet, and is to be called again
	KindClip       Kind = "clip"       // Clips
	KindAside      Kind = "aside"      // Full and Spend of a model call besides the steps; Key says which
	KindCompaction Kind = "compaction" // Compaction
	KindOutcome    Kind = "outcome"    // Outcome
	KindRecord     Kind = "record"     // Data, which only its writer reads
)

// StepKey is the Key of the record with which a Go function begins a member's work.
const StepKey = "step"

// An Entry is one immutable item of a log.
type Entry struct {
	Pos  int       `json:"pos"` // its place in the log, from 0; models know it as a handle
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time"`

	Message  *llm.Message `json:"message,omitempty"`  // as the prompt first showed it
	Full     string       `json:"full,omitempty"`     // the whole text, where Message shows a part
	Critical bool         `json:"critical,omitempty"` // compaction keeps Message verbatim

	Reasoning string   `json:"reasoning,omitempty"` // of a reply: what led its text, and is in no prompt
	Stop      llm.Stop `json:"stop,omitempty"`      // of a reply: why it ended, unless that is [llm.StopEnd]
	Hosted    bool     `json:"hosted,omitempty"`    // of a reply: the provider ran tools of its own
	Part      *Part    `json:"part,omitempty"`      // of a reply: the next goes on with it, and the last has the whole answer in Full

	CallID string `json:"call_id,omitempty"`
	Key    string `json:"key,omitempty"`
	Reply  int    `json:"reply,omitempty"` // of a tool result: the position of its call
	Again  []int  `json:"again,omitempty"` // of a tool result: the results, since put aside, that it brings back
	Share  int    `json:"share,omitempty"` // of a compaction or its summary: the agent's share of its team's budget
	Clips  []Item `json:"clips,omitempty"` // shorter forms of results that no request has held yet

	Origin  *Origin  `json:"origin,omitempty"`  // of a task or a user message that a team gives a member
	Handoff *Handoff `json:"handoff,omitempty"` // of a tool result: it ends the work on the request

	Spend      *Spend      `json:"spend,omitempty"`
	Fact       *Fact       `json:"fact,omitempty"`
	Peers      *Peers      `json:"peers,omitempty"`
	Setup      *Setup      `json:"setup,omitempty"`
	Compaction *Compaction `json:"compaction,omitempty"`
	Outcome    *Outcome    `json:"outcome,omitempty"`

	Data json.RawMessage `json:"data,omitempty"`
}

// A Part places a reply in an answer that takes several.
type Part struct {
	From     int `json:"from,omitempty"`     // the bytes of the answer that come before it
	Repeated int `json:"repeated,omitempty"` // the bytes at its start that add nothing
}

// Text returns all that a model may read of the entry, uncut.
func (e *Entry) Text() string {
	switch {
	case e.Full != "":
		return e.Full
	case e.Message == nil:
		return ""
	}
	return MessageText(e.Message)
}

// Words returns the uncut text of the entry's message, without its calls.
func (e *Entry) Words() string {
	if words, ok := strings.CutSuffix(e.Text(), MessageText(&llm.Message{Calls: e.Message.Calls})); ok {
		return words
	}
	return e.Message.Text // Full has the calls as the model wrote them, before they were made valid
}

// MessageText returns a message's text followed by its calls, a line each.
func MessageText(m *llm.Message) string {
	if len(m.Calls) == 0 {
		return m.Text
	}
	var b strings.Builder
	b.WriteString(m.Text)
	for _, call := range m.Calls {
		b.WriteString("\n" + call.Name + " " + call.Arguments)
	}
	return b.String()
}

type versioned struct {
	Version int `json:"v"`
	Entry
}

// Encode returns the stored form of e: JSON that names its version.
func Encode(e Entry) ([]byte, error) {
	return json.Marshal(versioned{Version, e})
}

// Decode reads what [Encode] wrote. Anything else is [ErrFormat].
func Decode(data []byte) (Entry, error) {
	var v versioned
	err := json.Unmarshal(data, &v)
	if v.Version > Version {
		return Entry{}, fmt.Errorf("%w: an entry has version %d, and this release reads up to %d; upgrade it", ErrFormat, v.Version, Version)
	}
	if err != nil || v.Version < 1 {
		return Entry{}, fmt.Errorf("%w: an entry is damaged", ErrFormat)
	}
	return v.Entry, nil
}
