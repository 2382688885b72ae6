package memory

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/agentteam/agentteam/llm"
)

// Version is the format of the entries that this release writes.
const Version = 1

// A Kind says what an entry records.
type Kind string

// The kinds of entry.
const (
	KindTask    Kind = "task"    // the first user message
	KindMessage Kind = "message" // a later user message, a reply or a tool result
	KindRecord  Kind = "record"  // Data, which only its writer reads
)

// An Entry is one immutable item of a log.
type Entry struct {
	Pos  int       `json:"pos"` // its place in the log, from 0; models know it as a handle
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time"`

	Message *llm.Message `json:"message,omitempty"` // as the prompt first showed it
	Full    string       `json:"full,omitempty"`    // the whole text, where Message shows a part

	Data json.RawMessage `json:"data,omitempty"`
}

// Text returns all that a model may read of the entry, uncut.
func (e *Entry) Text() string {
	switch {
	case e.Full != "":
		return e.Full
	case e.Message == nil:
		return ""
	case len(e.Message.Calls) == 0:
		return e.Message.Text
	}
	var b strings.Builder
	b.WriteString(e.Message.Text)
	for _, call := range e.Message.Calls {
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
