package llmtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
)

// A Reply is one answer of a [Model]. It is played as it stands, even if the
// request forbade calls or allowed fewer tokens.
type Reply struct {
	Text      string
	Calls     []llm.ToolCall // those without an ID are given one
	Stop      llm.Stop       // [llm.StopEnd] if empty
	State     *llm.State
	Citations []llm.Citation
	Usage     llm.Usage // counted if zero
	Err       error     // fails the call, after Text has been streamed
}

// Say returns a reply of text alone.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls one tool, with arguments in JSON.
func Call(name, arguments string) Reply {
	return Reply{Calls: []llm.ToolCall{{Name: name, Arguments: arguments}}}
}

// Fail returns a reply that fails with err.
func Fail(err error) Reply { return Reply{Err: err} }

// A Model is a scripted [llm.Model]. It answers a request that fails [Check] with
// [llm.ErrRejected], and one whose prompt and output cap pass its limits with
// [llm.ErrOverflow]; neither uses up a reply. Set its fields before the first call.
type Model struct {
	// Spec is what Info returns. It starts as a model named "scripted" with a
	// window of 128,000 tokens and the encoding o200k_base.
	Spec llm.Info
	// Forget turns off the recording of requests, for long runs.
	Forget bool

	respond func(context.Context, *llm.Request) Reply
	callIDs atomic.Int64

	mu       sync.Mutex
	requests []*llm.Request
}

// New returns a model that plays the replies in order, and then rejects every request.
func New(replies ...Reply) *Model {
	var played atomic.Int64
	return Respond(func(context.Context, *llm.Request) Reply {
		n := int(played.Add(1))
		if n > len(replies) {
			return Fail(rejected("the script has %d replies, and this is request %d", len(replies), n))
		}
		return replies[n-1]
	})
}

// Respond returns a model that computes each reply. Concurrent calls of the
// model call respond concurrently.
func Respond(respond func(ctx context.Context, req *llm.Request) Reply) *Model {
	return &Model{Spec: llm.Info{Name: "scripted", Window: 128_000, Encoding: "o200k_base"}, respond: respond}
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info { return m.Spec }

// Generate implements [llm.Model]. It streams the text word by word.
func (m *Model) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !m.Forget {
		m.mu.Lock()
		m.requests = append(m.requests, copyOf(req))
		m.mu.Unlock()
	}
	prompt, err := admit(req, m.Spec)
	if err != nil {
		return nil, err
	}
	reply := m.respond(ctx, req)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if onText != nil {
		for word := range strings.SplitAfterSeq(reply.Text, " ") {
			if word != "" {
				onText(word)
			}
		}
	}
	if reply.Err != nil {
		return nil, reply.Err
	}
	message := &llm.Message{Role: llm.Assistant, Text: reply.Text, Calls: m.withIDs(reply.Calls, req), State: reply.State, Citations: reply.Citations}
	if reply.Usage == (llm.Usage{}) {
		reply.Usage = count(prompt, message, m.Spec)
	}
	return &llm.Response{Message: message, Usage: reply.Usage, Stop: cmp.Or(reply.Stop, llm.StopEnd), Bill: llm.Bill{Tier: req.Settings.ServiceTier}}, nil
}

// Requests returns copies of the requests so far, refused ones too, in order of
// arrival. The copies share the messages and tools themselves, which never change.
func (m *Model) Requests() []*llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := make([]*llm.Request, len(m.requests))
	for i, req := range m.requests {
		requests[i] = copyOf(req)
	}
	return requests
}

// withIDs numbers calls, passing over the ids that another model left in req.
func (m *Model) withIDs(calls []llm.ToolCall, req *llm.Request) []llm.ToolCall {
	if len(calls) == 0 {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, message := range req.Messages {
		taken[message.CallID] = true
	}
	calls = slices.Clone(calls)
	for i := range calls {
		for missing := calls[i].ID == ""; missing; missing = taken[calls[i].ID] {
			calls[i].ID = "call_" + strconv.FormatInt(m.callIDs.Add(1), 10)
		}
	}
	return calls
}

// Text returns the text of a request's messages, with the names and arguments
// of their calls, a line or more to each. It leaves out the tools' descriptions.
func Text(req *llm.Request) string {
	var b strings.Builder
	for _, m := range req.Messages {
		if m.Text != "" {
			fmt.Fprintln(&b, m.Text)
		}
		for _, call := range m.Calls {
			fmt.Fprintln(&b, call.Name, call.Arguments)
		}
	}
	return b.String()
}

func copyOf(req *llm.Request) *llm.Request {
	c := *req
	c.Messages, c.Tools = slices.Clone(req.Messages), slices.Clone(req.Tools)
	return &c
}

func count(prompt int, reply *llm.Message, spec llm.Info) llm.Usage {
	return llm.Usage{Input: prompt, Output: max(tokens.ForModel(spec).Message(reply)-tokens.ReplyFraming, 1)}
}
