package llm

import (
	"context"
	"encoding/json"
)

// A Model answers requests. Implementations are safe for concurrent use.
type Model interface {
	// Info describes the model. It does not block.
	Info() Info

	// Generate makes one attempt and never retries; [Client] does that. Unless
	// onText is nil, it is given the reply's text as it arrives, on the calling
	// goroutine. A provider's failure is an [*Error].
	Generate(ctx context.Context, req *Request, onText func(string)) (*Response, error)
}

// A Discoverer is a [Model] whose server can tell its real limits.
type Discoverer interface {
	// Discover asks the server and updates what Info returns. It is called at
	// every step, so it must be nearly free once it has an answer. A server that
	// does not tell is no error, nor is one that is down: a later call asks again.
	Discover(ctx context.Context) error
}

// A Request is everything a model sees in one call. A model must not change it.
type Request struct {
	Messages []*Message
	Tools    []*ToolSpec

	// TextOnly forbids tool calls. The tools are still sent, to keep the cached prefix.
	TextOnly bool
	// MaxOutput caps the reply, hidden reasoning included. Zero leaves it to the adapter.
	MaxOutput int

	Settings Settings
	// Output is a JSON Schema for the reply's text. An adapter has the provider
	// enforce it where it can, so the caller must still ask for it and check it.
	Output json.RawMessage
	// AnswerDue says that the reply needs no tool. It lets Output be enforced by a
	// server on which that stops the model from calling any.
	AnswerDue bool

	// Stable is how many leading messages will outlive the next compaction: the
	// place for a cache breakpoint, besides the end.
	Stable int
	// Edited is how many leading messages were already there when the history
	// or the tools last changed other than by appending. Their state is no longer
	// valid at a provider that binds it to the prefix.
	Edited int

	// OnBegin, unless nil, is for the model to call when the reply's first thinking or
	// call arrives, since the provider has then cached the prompt. A model need not call it.
	OnBegin func() `json:"-"`
}

// A Response is a model's complete reply.
type Response struct {
	Message *Message
	Usage   Usage // zero if the provider reported none
	Stop    Stop

	Bill Bill
	// Hosted says that the provider ran tools of its own. Usage then counts what
	// they gave the model, and does not tell the size of the request.
	Hosted bool
	// Warning says what the model had to do without, if the user would want to know.
	Warning string
}

// Usage counts the tokens of one call or of many.
type Usage struct {
	Input      int `json:"input_tokens"`                 // the whole prompt, Cached and CacheWrite included
	Cached     int `json:"cached_tokens"`                // read from the provider's cache
	CacheWrite int `json:"cache_write_tokens,omitempty"` // written to it, where that has a price
	Output     int `json:"output_tokens"`                // hidden reasoning included
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}

// Total returns the input and output tokens together.
func (u Usage) Total() int { return u.Input + u.Output }
