package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

type responsesAssembler struct {
	reply *wire.Reply
	parts []wire.Part
	done  int // how many output items have been read

	inMessage bool // text has arrived for a message that is not done
	textFrom  int  // where that text starts

	// The call that is being streamed, in case the output cap cuts it off.
	open          llm.ToolCall
	openArguments strings.Builder

	refused       bool
	reasoningLost bool // a reasoning item came without its content, and cannot go back
	plainBytes    int  // of reasoning that came as text
}

func (*responsesAPI) NewAssembler(r *wire.Reply) wire.Assembler {
	return &responsesAssembler{reply: r}
}

func (a *responsesAssembler) Event(event gjson.Result) (bool, error) {
	switch kind := event.Get("type").Str; kind {
	case "response.output_text.delta", "response.refusal.delta":
		a.addText(event.Get("delta").Str)
	case "response.output_item.added":
		a.reply.Begin() // Reasoning shows nothing more until it is done.
		if item := event.Get("item"); item.Get("type").Str == "function_call" {
			a.open = a.call(item)
			a.openArguments.Reset()
		}
	case "response.function_call_arguments.delta":
		a.reply.Append(&a.openArguments, event.Get("delta").Str)
	case "response.output_item.done":
		a.readItem(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return true, a.readResponse(event.Get("response"), strings.TrimPrefix(kind, "response."))
	case "":
		return false, checkNotChat(event)
	}
	return false, nil
}

func (a *responsesAssembler) Whole(response gjson.Result) error {
	if err := checkNotChat(response); err != nil {
		return err
	}
	return a.readResponse(response, response.Get("status").Str)
}

// checkNotChat notices a server that answers every path as Chat Completions.
func checkNotChat(reply gjson.Result) error {
	if reply.Get("choices").Exists() && !reply.Get("output").Exists() {
		return &llm.Error{Kind: llm.ErrRejected, Message: "the server answered a request for Responses as Chat Completions"}
	}
	return nil
}

func (a *responsesAssembler) addText(text string) {
	if text == "" {
		return
	}
	if !a.inMessage {
		if a.reply.Text() != "" {
			a.reply.AddText("\n\n")
		}
		a.inMessage, a.textFrom = true, len(a.reply.Text())
	}
	a.reply.AddText(text)
}

func (a *responsesAssembler) call(item gjson.Result) llm.ToolCall {
	return llm.ToolCall{
		ID:        a.reply.Keep(item.Get("call_id").Str),
		Name:      a.reply.Keep(item.Get("name").Str),
		Arguments: a.reply.Keep(item.Get("arguments").String()),
	}
}

// readItem reads an output item that is done.
func (a *responsesAssembler) readItem(item gjson.Result) {
	a.done++
	a.reply.CountPart()
	part := wire.Part{ID: a.reply.Keep(item.Get("id").Str)}
	switch item.Get("type").Str {
	case "reasoning":
		part = wire.Part{Reasoning: a.reasoning(item)}
		if !part.IsReasoning() {
			a.reasoningLost = true
			return
		}
	case "message":
		streamed := a.inMessage
		a.reply.Each(item.Get("content"), func(content gjson.Result) {
			refusal := content.Get("refusal").Str
			a.refused = a.refused || refusal != ""
			if !streamed {
				a.addText(content.Get("text").Str + refusal)
			}
			var notes annotations
			a.reply.Each(content.Get("annotations"), func(annotation gjson.Result) { notes.add(a.reply, annotation) })
			notes.cite(a.reply, content.Get("text").Str)
		})
		if !a.inMessage {
			return
		}
		a.inMessage = false
		part.From, part.To, part.Phase = a.textFrom, len(a.reply.Text()), a.reply.Keep(item.Get("phase").Str)
	case "function_call":
		call := a.call(item)
		if call.Name == "" {
			return
		}
		a.reply.Calls, a.open, part.IsCall = append(a.reply.Calls, call), llm.ToolCall{}, true
	case "web_search_call", "file_search_call":
		a.reply.Hosted = true
		a.reply.Bill.Fees += feeFor(item)
		part = wire.Part{Hosted: true, Reasoning: json.RawMessage(a.reply.Keep(item.Raw))}
	default:
		return
	}
	a.parts = append(a.parts, part)
}

// reasoning returns a reasoning item as it must go back, or nil if only its id
// came, which a server that stores nothing cannot look up.
func (a *responsesAssembler) reasoning(item gjson.Result) json.RawMessage {
	kept := struct {
		Type      string          `json:"type"`
		ID        string          `json:"id,omitempty"`
		Summary   json.RawMessage `json:"summary"`
		Content   json.RawMessage `json:"content,omitempty"`
		Encrypted string          `json:"encrypted_content,omitempty"`
	}{Type: "reasoning", ID: item.Get("id").Str, Summary: json.RawMessage("[]"), Encrypted: a.reply.Keep(item.Get("encrypted_content").Str)}
	if summary := item.Get("summary"); summary.IsArray() {
		kept.Summary = json.RawMessage(a.reply.Keep(summary.Raw))
	}
	if content := item.Get("content"); content.Get("0").IsObject() {
		kept.Content = json.RawMessage(a.reply.Keep(content.Raw))
		a.plainBytes += len(content.Raw)
	}
	if kept.Encrypted == "" && kept.Content == nil {
		return nil
	}
	return wire.JSON(kept)
}

func (a *responsesAssembler) readResponse(response gjson.Result, status string) error {
	// These are the items of a reply that was not streamed, or that a stream never finished.
	skip := a.done
	a.reply.Each(response.Get("output"), func(item gjson.Result) {
		skip--
		if skip < 0 {
			a.readItem(item)
		}
	})

	count := func(path string) int { return wire.Count(response.Get("usage").Get(path)) }
	a.reply.Usage = llm.Usage{
		Input:      count("input_tokens"),
		Cached:     count("input_tokens_details.cached_tokens"),
		CacheWrite: count("input_tokens_details.cache_write_tokens"),
		Output:     count("output_tokens"),
	}
	a.reply.StateTokens = cmp.Or(count("output_tokens_details.reasoning_tokens"), a.plainBytes/wire.BytesPerToken)
	a.reply.Bill.Charged = wire.Charged(response.Get("usage"))
	readTier(a.reply, response.Get("service_tier"))

	if report := response.Get("error"); report.IsObject() {
		return wire.Failure(report)
	}
	switch reason := response.Get("incomplete_details.reason").Str; {
	case status == "completed" && a.refused:
		a.reply.Stop = llm.StopRefusal
	case reason != "" && llm.StopFor(reason) != llm.StopEnd:
		a.reply.Stop = llm.StopFor(reason)
	case status == "incomplete",
		a.reply.MaxOutput > 0 && a.reply.Usage.Output == max(a.reply.MaxOutput, minOutput): // llama.cpp calls that completed too.
		a.reply.Stop = llm.StopLength
	case status == "completed":
		a.reply.Stop = llm.StopEnd
	default:
		return wire.Unavailable("the response ended with status %q", status)
	}
	return nil
}

func (a *responsesAssembler) Finish(bool) {
	if a.open.Name != "" {
		a.open.Arguments += a.openArguments.String()
		a.reply.Calls = append(a.reply.Calls, a.open)
		a.parts = append(a.parts, wire.Part{IsCall: true})
	}
	if a.reasoningLost {
		a.parts = slices.DeleteFunc(a.parts, wire.Part.IsReasoning)
	}
	if !slices.ContainsFunc(a.parts, wire.Part.IsReasoning) {
		a.reply.StateTokens = 0
	}
	a.reply.State = wire.Layout(a.parts)
}
