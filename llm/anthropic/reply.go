package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

type assembler struct {
	reply  *wire.Reply
	blocks []*partialBlock

	uncached, thinkingTokens, searches int
}

type partialBlock struct {
	index          int64
	kind, id, name string
	initial        string          // a call's input or redacted thinking, as the block began
	body           strings.Builder // thinking, or a call's streamed input
	signature      strings.Builder
	from, to       int // its stretch of the reply's text
	citations      []llm.Citation
	result         json.RawMessage // the whole block, if it is a hosted tool's result
}

func (*messagesAPI) NewAssembler(r *wire.Reply) wire.Assembler { return &assembler{reply: r} }

func (a *assembler) Event(event gjson.Result) (bool, error) {
	switch event.Get("type").Str {
	case "message_start":
		a.readUsage(event.Get("message.usage"))
	case "content_block_start":
		a.start(event.Get("index").Int(), event.Get("content_block"))
	case "content_block_delta":
		a.readDelta(event.Get("index").Int(), event.Get("delta"))
	case "message_delta":
		a.readUsage(event.Get("usage"))
		return false, a.readStop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		return true, nil
	}
	return false, nil
}

func (a *assembler) Whole(message gjson.Result) error {
	a.reply.Each(message.Get("content"), func(content gjson.Result) { a.start(0, content) })
	a.readUsage(message.Get("usage"))
	return a.readStop(message.Get("stop_reason").Str)
}

func (a *assembler) start(index int64, content gjson.Result) {
	keep := func(field string) string { return a.reply.Keep(content.Get(field).String()) }
	b := &partialBlock{index: index, kind: keep("type"), id: keep("id"), name: keep("name"), initial: keep("input") + keep("data")}
	if strings.HasSuffix(b.kind, "_tool_result") {
		b.id, b.result = keep("tool_use_id"), json.RawMessage(a.reply.Keep(content.Raw))
	}
	a.blocks = append(a.blocks, b)
	a.reply.CountPart()
	a.extend(b, content)
}

func (a *assembler) readDelta(index int64, delta gjson.Result) {
	for _, b := range slices.Backward(a.blocks) {
		if b.index == index {
			a.extend(b, delta)
			return
		}
	}
}

// extend adds a block's opening content, or a delta, to b.
func (a *assembler) extend(b *partialBlock, content gjson.Result) {
	content.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			if b.kind == "text" && value.Str != "" {
				if b.to == 0 {
					b.from = len(a.reply.Text())
				}
				a.reply.AddText(value.Str)
				b.to = len(a.reply.Text())
			}
		case "thinking", "partial_json":
			a.reply.Append(&b.body, value.Str)
		case "signature":
			a.reply.Append(&b.signature, value.Str)
		case "citation":
			a.cite(b, value)
		case "citations":
			a.reply.Each(value, func(citation gjson.Result) { a.cite(b, citation) })
		}
		return true
	})
}

func (a *assembler) cite(b *partialBlock, citation gjson.Result) {
	keep := func(field string) string { return a.reply.Keep(citation.Get(field).Str) }
	a.reply.CountPart()
	b.citations = append(b.citations, llm.Citation{URL: keep("url"), Title: cmp.Or(keep("title"), keep("document_title")), Quote: keep("cited_text")})
}

// readUsage reads running totals, of which an event may hold only some.
// Anthropic's input_tokens leaves out what the cache read or wrote.
func (a *assembler) readUsage(usage gjson.Result) {
	u := &a.reply.Usage
	update := func(total *int, path string) { *total = cmp.Or(wire.Count(usage.Get(path)), *total) }
	update(&a.uncached, "input_tokens")
	update(&u.Cached, "cache_read_input_tokens")
	update(&u.CacheWrite, "cache_creation_input_tokens")
	update(&u.Output, "output_tokens")
	update(&a.thinkingTokens, "output_tokens_details.thinking_tokens")
	update(&a.searches, "server_tool_use.web_search_requests")
	u.Input = a.uncached + u.Cached + u.CacheWrite
	a.reply.Bill.Fees = float64(a.searches) * wire.SearchFee
	a.reply.Bill.Charged = cmp.Or(wire.Charged(usage), a.reply.Bill.Charged)
}

func (a *assembler) readStop(reason string) error {
	switch reason {
	case "":
	case "model_context_window_exceeded":
		return &llm.Error{
			Kind: llm.ErrOverflow, Code: reason, Message: "the reply ran into the end of the context window",
			Window: a.reply.Usage.Total(), Prompt: a.reply.Usage.Input,
		}
	default:
		a.reply.Stop = llm.StopFor(reason)
	}
	return nil
}

func (a *assembler) Finish(bool) {
	var parts []wire.Part
	visible, thought, found := len(a.reply.Text()), 0, 0
	for i, b := range a.blocks {
		switch {
		case b.kind == "thinking":
			thought += b.body.Len()
			parts = append(parts, wire.Part{Reasoning: wire.JSON(map[string]string{
				"type": b.kind, "thinking": b.body.String(), "signature": b.signature.String(),
			})})
		case b.kind == "redacted_thinking":
			parts = append(parts, wire.Part{Reasoning: wire.JSON(map[string]string{"type": b.kind, "data": b.initial})})
		case b.kind == "text" && strings.TrimSpace(a.reply.Text()) != "" && b.to > 0:
			parts = append(parts, wire.Part{From: b.from, To: b.to})
			for _, citation := range b.citations {
				citation.Text = a.reply.Keep(a.reply.Text()[b.from:b.to])
				if a.reply.Check() != nil {
					return
				}
				a.reply.Citations = append(a.reply.Citations, citation)
			}
		case b.kind == "server_tool_use" && (a.reply.Stop != llm.StopLength || a.isAnswered(b)): // The next reply may bring its result.
			parts = append(parts, wire.Part{Hosted: true, Reasoning: b.hostedCall()})
		case b.result != nil:
			a.reply.Hosted = true
			found += len(b.result)
			parts = append(parts, wire.Part{Hosted: true, Reasoning: b.result})
		case b.kind == "tool_use" && b.name != "":
			arguments := b.body.String()
			// A stream opens every call with {}, which must not pass for the input of one that was cut off.
			if cut := a.reply.Stop == llm.StopLength && i == len(a.blocks)-1; arguments == "" && (!cut || b.initial != "{}") {
				arguments = b.initial
			}
			visible += len(arguments)
			a.reply.Calls = append(a.reply.Calls, llm.ToolCall{ID: b.id, Name: b.name, Arguments: arguments})
			parts = append(parts, wire.Part{IsCall: true})
		}
	}
	a.reply.State = wire.Layout(parts)
	// The thinking that is shown may be a summary, or empty, while its signature restores all of it.
	a.reply.StateTokens = cmp.Or(a.thinkingTokens, max(thought/wire.BytesPerToken, a.reply.Usage.Output-visible/wire.BytesPerToken))
	// What the hosted tools found is no more than the model read, however it is encoded.
	a.reply.StateTokens += min(found/wire.BytesPerToken, a.reply.Usage.Input)
}

func (a *assembler) isAnswered(call *partialBlock) bool {
	return slices.ContainsFunc(a.blocks, func(b *partialBlock) bool { return b.result != nil && b.id == call.id })
}

// hostedCall returns the call of a hosted tool as it must go back.
func (b *partialBlock) hostedCall() json.RawMessage {
	input := json.RawMessage(cmp.Or(b.body.String(), b.initial))
	if !json.Valid(input) {
		input = json.RawMessage("{}")
	}
	return wire.JSON(block{Type: b.kind, ID: b.id, Name: b.name, Input: input})
}
