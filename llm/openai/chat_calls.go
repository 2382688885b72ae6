package openai

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// A callList puts tool calls together from a stream's fragments. Neither a
// fragment's index nor its id can be trusted alone: servers leave out either,
// repeat either for different calls, and send one call under several indexes.
type callList struct {
	reply *wire.Reply
	calls []*partialCall
}

type partialCall struct {
	index, id, name string
	signature       string
	arguments       strings.Builder

	// Where the arguments stand, so that they are scanned only once.
	depth             int
	inString, escaped bool
	closed            bool
}

// A fragment is one element of a delta's tool_calls. Absent fields are empty.
type fragment struct{ index, id, name, arguments string }

// add reads a fragment, or a call that is known to be whole.
func (l *callList) add(element gjson.Result, whole bool) {
	f := fragment{
		index: element.Get("index").String(),
		id:    strings.TrimSpace(element.Get("id").Str),
		name:  element.Get("function.name").Str,
		// String also gives the text of arguments that were sent as an object.
		arguments: element.Get("function.arguments").String(),
	}
	var call *partialCall
	if !whole {
		call = l.continued(f)
	}
	if call == nil {
		call = &partialCall{index: l.reply.Keep(f.index)}
		l.calls = append(l.calls, call)
		l.reply.CountPart()
	}
	if call.id == "" {
		call.id = l.reply.Keep(f.id)
	}
	if call.name == "" {
		call.name = l.reply.Keep(f.name)
	}
	if extra := element.Get("extra_content"); extra.IsObject() {
		call.signature = l.reply.Keep(extra.Raw)
	}
	if call.arguments.String() == "{}" && f.opens() { // It was a placeholder.
		call.arguments.Reset()
	}
	l.reply.Append(&call.arguments, f.arguments)
	call.scan(f.arguments)
}

// continued returns the call that f continues, or nil if it starts one.
func (l *callList) continued(f fragment) *partialCall {
	atIndex := func(c *partialCall) bool { return f.index == "" || c.index == f.index }
	call := l.last(func(c *partialCall) bool { return f.id != "" && c.id == f.id && atIndex(c) })
	if call == nil {
		call = l.last(atIndex)
	}
	if call == nil && f.name == "" {
		// A new index without a name: only the id, or else the position, can place it.
		call = l.last(func(c *partialCall) bool {
			return (f.id == "" || c.id == f.id) && (f.arguments == "" || !c.closed)
		})
	}
	if call == nil {
		return nil
	}
	otherID := f.id != "" && call.id != "" && f.id != call.id
	switch {
	case f.name == "" && otherID && call.closed,
		f.name != "" && call.name != "" && (otherID || f.name != call.name),
		f.name != "" && call.name != "" && call.closed && (f.opens() || f.id == "" && f.arguments == "" && f.index == ""):
		return nil
	}
	return call
}

func (l *callList) last(match func(*partialCall) bool) *partialCall {
	for _, call := range slices.Backward(l.calls) {
		if match(call) {
			return call
		}
	}
	return nil
}

func (f fragment) opens() bool { return strings.HasPrefix(strings.TrimSpace(f.arguments), "{") }

// scan notes whether the arguments' outermost object has been closed.
func (c *partialCall) scan(arguments string) {
	for _, char := range []byte(arguments) {
		switch {
		case c.escaped:
			c.escaped = false
		case c.inString:
			c.escaped, c.inString = char == '\\', char != '"'
		case char == '"':
			c.inString = true
		case char == '{':
			c.depth++
			c.closed = false
		case char == '}':
			c.depth--
			c.closed = c.depth == 0
		}
	}
}

// finish returns the calls and their signatures, without the nameless and the repeated.
func (l *callList) finish() (calls []llm.ToolCall, signatures map[int]json.RawMessage) {
	for _, c := range l.calls {
		if c.name == "" {
			continue
		}
		call := llm.ToolCall{ID: c.id, Name: c.name, Arguments: c.arguments.String()}
		at := slices.IndexFunc(calls, func(earlier llm.ToolCall) bool {
			return call.ID != "" && earlier.ID == call.ID && earlier.Name == call.Name &&
				(earlier.Arguments == call.Arguments || earlier.Arguments == "" || call.Arguments == "")
		})
		if at < 0 {
			at, calls = len(calls), append(calls, call)
		} else if call.Arguments != "" {
			calls[at] = call
		}
		if c.signature != "" {
			if signatures == nil {
				signatures = map[int]json.RawMessage{}
			}
			signatures[at] = json.RawMessage(c.signature)
		}
	}
	return calls, signatures
}
