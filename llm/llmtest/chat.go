package llmtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// chatAPI is OpenAI's Chat Completions.
type chatAPI struct {
	*exchange
	includeUsage bool
}

type chatRequest struct {
	openAIRequest
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Function openAIFunction `json:"function"`
	} `json:"tools"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatMessage struct {
	Role       string  `json:"role"`
	Content    content `json:"content"`
	ToolCallID string  `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

const (
	chatMaxTools  = 128
	chatMaxCallID = 40
)

// These models take tools on this API only without reasoning, and the later ones reason unless told not to.
var (
	toolsExcludeEffort = regexp.MustCompile(`^gpt-5\.[45](-|$)`)
	toolsNeedNoEffort  = regexp.MustCompile(`^gpt-(5\.6|6|6\.1)-`)
)

func (a *chatAPI) decode(body []byte) error {
	var r chatRequest
	if err := a.parse(body, &r); err != nil {
		return err
	}
	a.includeUsage = r.StreamOptions.IncludeUsage
	a.req.MaxOutput = cmp.Or(r.MaxCompletionTokens, r.MaxTokens)
	for _, tool := range r.Tools {
		a.addTool(tool.Function.Name, tool.Function.Description, tool.Function.Parameters)
	}
	breakpoints := 0
	for i, m := range r.Messages {
		breakpoints += m.Content.breakpoints()
		if err := a.decodeMessage(i, m); err != nil {
			return err
		}
	}
	if err := cmp.Or(r.apply(a.exchange, breakpoints), r.checkOptions()); err != nil {
		return err
	}
	if err := a.readOpenAISettings(gjson.ParseBytes(body), gjson.GetBytes(body, "response_format.json_schema")); err != nil {
		return err
	}
	switch broken := findBrokenPair(a.req.Messages); {
	case broken == nil:
		return nil
	case broken.orphan:
		return rejected("Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.") //nolint:misspell // OpenAI's spelling
	default:
		return rejected("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
			"The following tool_call_ids did not have response messages: %s", broken.ids)
	}
}

func (a *chatAPI) decodeMessage(i int, in chatMessage) error {
	role, imageType := openAIRole(in.Role), ""
	if role == llm.User {
		imageType = "image_url"
	}
	m, err := in.Content.message(role, "text", imageType)
	if err != nil {
		return err
	}
	if in.Content == nil && len(in.ToolCalls) == 0 {
		return rejected("Invalid value for 'messages[%d].content': expected a string, got null.", i)
	}
	m.CallID = in.ToolCallID
	for k, call := range in.ToolCalls {
		if len(call.ID) > chatMaxCallID {
			return rejected("Invalid 'messages[%d].tool_calls[%d].id': string too long. Expected a string with maximum length %d.", i, k, chatMaxCallID)
		}
		m.Calls = append(m.Calls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	a.add(m)
	return nil
}

func (r *chatRequest) checkOptions() error {
	known := llm.Lookup(r.Model)
	reasons := r.ReasoningEffort != "none" &&
		(toolsNeedNoEffort.MatchString(r.Model) || r.ReasoningEffort != "" && toolsExcludeEffort.MatchString(r.Model))
	switch {
	case len(r.Tools) > chatMaxTools:
		return rejected("Invalid 'tools': array too long. Expected an array with maximum length %d.", chatMaxTools)
	case len(r.Tools) == 0 && r.ToolChoice != nil:
		return rejected("Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified.")
	case len(r.Tools) > 0 && reasons:
		return rejected("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", r.Model)
	case r.MaxTokens > 0 && known.Reasons && known.Encoding != "":
		return &llm.Error{
			Kind: llm.ErrRejected, Code: "unsupported_parameter",
			Message: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
		}
	}
	return nil
}

func (a *chatAPI) envelope(kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": 0, "model": a.model, "service_tier": a.tier(), "choices": append([]object{}, choices...)}
}

func (a *chatAPI) chunk(delta object, finish any) {
	if !a.begun {
		delta["role"] = "assistant"
	}
	a.event(a.envelope("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finish}))
}

func (a *chatAPI) text(delta string) { a.chunk(object{"content": delta}, nil) }

func (a *chatAPI) finish(resp *llm.Response) {
	usage := object{"usage": object{
		"prompt_tokens": resp.Usage.Input, "completion_tokens": resp.Usage.Output, "total_tokens": resp.Usage.Total(),
		"prompt_tokens_details": object{"cached_tokens": resp.Usage.Cached, "cache_write_tokens": resp.Usage.CacheWrite},
	}}
	reason := stopReason(resp, "stop", "tool_calls", "length", "content_filter")
	if !a.stream {
		message := object{"role": "assistant", "content": resp.Message.Text}
		var calls []object
		for _, call := range resp.Message.Calls {
			calls = append(calls, chatCall(call, call.Arguments))
			message["tool_calls"] = calls
		}
		a.send(http.StatusOK, a.envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": reason}).with(usage))
		return
	}
	for i, call := range resp.Message.Calls {
		a.chunk(object{"tool_calls": []object{chatCall(call, "").with(object{"index": i})}}, nil)
		for _, half := range halves(call.Arguments) {
			a.chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
	}
	a.chunk(object{}, reason)
	if a.includeUsage {
		a.event(a.envelope("chat.completion.chunk").with(usage))
	}
	a.frame("data: [DONE]")
}

func chatCall(call llm.ToolCall, arguments string) object {
	return object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
}

func (a *chatAPI) fail(err *llm.Error) {
	switch {
	case !errors.Is(err, llm.ErrOverflow):
	case err.MaxInput > 0:
		err.Message = fmt.Sprintf("Input tokens exceed the configured limit of %d tokens. Your messages resulted in %d tokens.", err.MaxInput, err.Prompt)
	case err.Window > 0:
		err.Message = fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
			err.Window, err.Prompt+a.req.MaxOutput, err.Prompt, a.req.MaxOutput)
	}
	status, detail := openAIError(err)
	if a.begun {
		a.event(object{"error": detail})
		return
	}
	a.refuse(status, err, object{"error": detail})
}
