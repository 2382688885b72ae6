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

type chatAssembler struct {
	reply *wire.Reply
	calls callList
	notes annotations

	reasoningContent, reasoning strings.Builder
	details                     []*detail
	signature                   string // extra_content that came outside any call
	reasoningTokens             int
	refused                     bool
}

func (*chatAPI) NewAssembler(r *wire.Reply) wire.Assembler {
	return &chatAssembler{reply: r, calls: callList{reply: r}}
}

// Event never reports the last event: usage may follow the finish reason.
func (a *chatAssembler) Event(chunk gjson.Result) (bool, error) {
	var choice, usage gjson.Result
	var cacheHits int
	chunk.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "choices":
			choice = value.Get("0")
		case "usage":
			if value.IsObject() {
				usage = value
			}
		case "service_tier":
			readTier(a.reply, value)
		case "x_groq":
			if !usage.Exists() {
				usage = value.Get("usage")
			}
		case "timings": // llama.cpp
			cacheHits = wire.Count(value.Get("cache_n"))
		}
		return true
	})
	a.readUsage(usage, cacheHits)

	var finish string
	var err error
	choice.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "delta":
			a.readMessage(value, false)
		case "message":
			// Some streams repeat the whole message beside each delta.
			if !choice.Get("delta").IsObject() {
				a.readMessage(value, true)
			}
		case "finish_reason":
			finish = value.Str
		case "error":
			if value.IsObject() {
				err = wire.Failure(value)
			}
		}
		return true
	})
	return false, cmp.Or(err, a.readFinish(finish))
}

func (a *chatAssembler) Whole(completion gjson.Result) error {
	_, err := a.Event(completion)
	return err
}

func (a *chatAssembler) readMessage(message gjson.Result, whole bool) {
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content":
			a.reply.AddText(value.Str)
			a.reply.Each(value, func(part gjson.Result) { a.reply.AddText(part.Get("text").Str) }) // Mistral
		case "refusal":
			a.refused = a.refused || value.Str != ""
			a.reply.AddText(value.Str)
		case "tool_calls":
			a.reply.Each(value, func(call gjson.Result) { a.calls.add(call, whole) })
		case "reasoning_content":
			a.reply.Append(&a.reasoningContent, value.Str)
		case "reasoning":
			a.reply.Append(&a.reasoning, value.Str)
		case "reasoning_details":
			a.reply.Each(value, a.readDetail)
		case "annotations":
			a.reply.Each(value, func(annotation gjson.Result) { a.notes.add(a.reply, annotation.Get("url_citation")) })
		case "extra_content":
			if value.IsObject() {
				a.signature = a.reply.Keep(value.Raw)
			}
		}
		return true
	})
}

func (a *chatAssembler) readFinish(reason string) error {
	reason = strings.ToLower(reason)
	switch {
	case reason == "":
	case reason == "error", reason == "abort", reason == "network_error", reason == "insufficient_system_resource",
		strings.Contains(reason, "malformed_function_call"):
		return wire.Unavailable("the server broke off the reply: %s", reason)
	case a.reply.Stop == "", llm.StopFor(reason) != llm.StopEnd: // a closing "stop" does not undo an earlier reason
		a.reply.Stop = llm.StopFor(reason)
	}
	return nil
}

// readUsage takes the latest figures, which are totals however often they come.
func (a *chatAssembler) readUsage(usage gjson.Result, cacheHits int) {
	count := func(path string) int { return wire.Count(usage.Get(path)) }
	input := count("prompt_tokens")
	if input == 0 {
		return
	}
	a.reply.Usage = llm.Usage{
		Input:      input,
		Cached:     cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"), count("num_cached_tokens"), cacheHits),
		CacheWrite: count("prompt_tokens_details.cache_write_tokens"),
		// xAI and Gemini count reasoning only in the total.
		Output: max(count("completion_tokens"), count("total_tokens")-input),
	}
	a.reasoningTokens = count("completion_tokens_details.reasoning_tokens")
	a.reply.Bill.Charged = wire.Charged(usage)
	a.reply.Hosted = usage.Get("server_tool_use").IsObject() || usage.Get("server_tool_use_details").IsObject()
}

func (a *chatAssembler) Finish(closed bool) {
	a.notes.cite(a.reply, a.reply.Text())

	var state chatState
	a.reply.Calls, state.Signatures = a.calls.finish()
	if a.signature != "" && len(a.reply.Calls) > 0 && state.Signatures == nil {
		state.Signatures = map[int]json.RawMessage{0: json.RawMessage(a.signature)}
	}

	// A server may close a stream without a reason. Believe it if the reply looks whole.
	if a.reply.Stop == "" && closed && (a.reply.Text() != "" || len(a.reply.Calls) > 0) && !slices.ContainsFunc(a.reply.Calls, isCut) {
		a.reply.Stop = llm.StopEnd
	}
	if a.refused && a.reply.Stop == llm.StopEnd {
		a.reply.Stop = llm.StopRefusal
	}

	switch {
	case len(a.details) > 0:
		for _, d := range a.details {
			state.ReasoningDetails = append(state.ReasoningDetails, d.encode())
		}
	case a.reasoningContent.Len() > 0:
		state.ReasoningContent = new(a.reasoningContent.String())
	case a.reasoning.Len() > 0:
		state.Reasoning = a.reasoning.String()
	case state.Signatures == nil:
		return
	}
	a.reply.State = wire.JSON(state)
	a.reply.StateTokens = cmp.Or(a.reasoningTokens, max(a.reasoningContent.Len(), a.reasoning.Len())/wire.BytesPerToken)
}

func isCut(call llm.ToolCall) bool { return !json.Valid([]byte(call.Arguments)) }
