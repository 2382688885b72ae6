package llm

import (
	"encoding/json"
	"unicode/utf8"
)

// A Role says who wrote a message.
type Role string

// The roles. Only the first message of a request may be System.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one item of a conversation.
//
// A message must not change once it has been part of a request, because its
// token count and its encoding are kept with it. Change a [Message.Clone].
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"` // on User and Tool messages
	Files  []File  `json:"files,omitempty"`  // on User and Tool messages

	Calls     []ToolCall `json:"calls,omitempty"`     // on Assistant messages
	State     *State     `json:"state,omitempty"`     // on Assistant messages
	Citations []Citation `json:"citations,omitempty"` // on Assistant messages

	CallID  string `json:"call_id,omitempty"`  // the call that a Tool message answers
	IsError bool   `json:"is_error,omitempty"` // that call failed

	// Shared is how many bytes of a User message's text, with its images and files,
	// other conversations begin with too. It is a place for a cache breakpoint.
	Shared int `json:"shared,omitempty"`

	Memo Memo `json:"-"`
}

// Clone returns a copy whose fields may be set. The copy shares its slices
// with m: replace them, do not write to them.
func (m *Message) Clone() *Message {
	return &Message{
		Role: m.Role, Text: m.Text, Images: m.Images, Files: m.Files, Shared: m.Shared,
		Calls: m.Calls, State: m.State, Citations: m.Citations, CallID: m.CallID, IsError: m.IsError,
	}
}

// Split returns the text before and after [Message.Shared]. If that is no place
// in the text, the first is all of it.
func (m *Message) Split() (shared, own string) {
	if m.Shared <= 0 || m.Shared >= len(m.Text) || !utf8.RuneStart(m.Text[m.Shared]) {
		return m.Text, ""
	}
	return m.Text[:m.Shared], m.Text[m.Shared:]
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is JSON text. In a response it is what the model wrote, valid
	// or not; in a request it is always a valid object.
	Arguments string `json:"arguments"`
}

// An Image is a picture in a task or a tool result.
type Image struct {
	MediaType string `json:"media_type"` // such as "image/png"
	Data      []byte `json:"data"`
}

// A Citation is a source that a hosted tool found and a reply draws on.
type Citation struct {
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	Quote string `json:"quote,omitempty"` // the source's words, if the provider gives them
	Text  string `json:"text,omitempty"`  // the reply's words that it belongs to
}

// State is what a provider wants back with an assistant message, such as
// reasoning or signatures. It never repeats the message's text or arguments,
// which may be clipped. An adapter ignores state of another origin.
type State struct {
	Origin string          `json:"origin"` // the API and model that can read Data
	Data   json.RawMessage `json:"data"`
	Tokens int             `json:"tokens,omitempty"` // what Data adds to a prompt, if known
}

// A ToolSpec describes a tool to a model. Like a [Message], it must not change
// once it has been part of a request.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema"` // JSON Schema of the arguments, an object

	Memo Memo `json:"-"`
}
