package wire

import (
	"crypto/rand"
	"encoding/json"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/callid"
	"github.com/agentteam/agentteam/llm"
)

// BytesPerToken sizes the parts of a reply that its server did not count apart, such as reasoning.
const BytesPerToken = 4

// A Reply is what has been read of a model's answer.
type Reply struct {
	MaxOutput int // the cap that it was asked to keep to, or zero

	Calls []llm.ToolCall
	Usage llm.Usage
	Stop  llm.Stop // empty until the provider has said that the reply is over

	Bill      llm.Bill
	Hosted    bool // the provider ran tools of its own
	Citations []llm.Citation

	State       json.RawMessage
	StateTokens int

	text    strings.Builder
	onText  func(string)
	onBegin func() // nil once it has been called
	size    int    // bytes kept
	parts   int
}

// AddText appends to the reply's text and passes it on.
func (r *Reply) AddText(text string) {
	if text == "" {
		return
	}
	r.Append(&r.text, text)
	if r.onText != nil {
		r.onText(text)
	}
}

// Begin notes that the model has started to write, and so that its prompt is cached.
func (r *Reply) Begin() {
	if r.onBegin != nil {
		r.onBegin()
		r.onBegin = nil
	}
}

// Text returns the text so far.
func (r *Reply) Text() string { return r.text.String() }

// Append adds text to something that is kept, and counts it towards the limit on a reply.
func (r *Reply) Append(to *strings.Builder, text string) {
	to.WriteString(text)
	r.size += len(text)
}

// Keep returns a copy of text that does not pin the event it came in, and
// counts it towards the limit on a reply.
func (r *Reply) Keep(text string) string {
	r.size += len(text)
	return strings.Clone(text)
}

// CountPart counts a call or a block towards the limit on a reply.
func (r *Reply) CountPart() { r.parts++ }

// Check returns an error once the reply is past a limit.
func (r *Reply) Check() error {
	switch {
	case r.size > maxReply:
		return rejected("the reply is larger than %d MiB", maxReply>>20)
	case r.parts > maxParts:
		return rejected("the reply has more than %d calls and blocks", maxParts)
	}
	return nil
}

func (r *Reply) response(origin string) *llm.Response {
	// Some servers call a reply finished when the cap cut it off inside a call.
	if n := len(r.Calls); n > 0 && r.MaxOutput > 0 && r.Usage.Output >= r.MaxOutput && !json.Valid([]byte(r.Calls[n-1].Arguments)) {
		r.Stop = llm.StopLength
	}
	callid.Mend(r.Calls, func(int) string { return rand.Text()[:idLength] })
	for i := range r.Calls {
		call := &r.Calls[i]
		if cut := r.Stop == llm.StopLength && i == len(r.Calls)-1; !cut && strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
	}
	r.Usage.Cached = min(r.Usage.Cached, r.Usage.Input)
	r.Usage.CacheWrite = min(r.Usage.CacheWrite, r.Usage.Input-r.Usage.Cached)

	m := &llm.Message{Role: llm.Assistant, Text: r.Text(), Calls: r.Calls, Citations: r.Citations}
	if r.State != nil {
		m.State = &llm.State{Origin: origin, Data: r.State, Tokens: r.StateTokens}
	}
	return &llm.Response{Message: m, Usage: r.Usage, Stop: r.Stop, Bill: r.Bill, Hosted: r.Hosted}
}

// Count reads a number of tokens. What cannot be one is zero.
func Count(value gjson.Result) int {
	if n := value.Int(); n > 0 && n <= math.MaxInt32 {
		return int(n)
	}
	return 0
}

// Each calls f with the elements of list, if it is an array, until the reply is past a limit.
func (r *Reply) Each(list gjson.Result, f func(gjson.Result)) {
	if list.IsArray() {
		list.ForEach(func(_, element gjson.Result) bool {
			f(element)
			return r.Check() == nil
		})
	}
}
