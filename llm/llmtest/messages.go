package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// messagesAPI is Anthropic's Messages. A thinking block's signature is the digest
// of its history, a dot, and the digest in the block before it, so that it shows
// both an edit and a gap.
type messagesAPI struct {
	*exchange
	paths     []string // where each of req.Messages stood in the request
	callIDs   map[string]bool
	thought   string // the digest in the newest valid thinking block
	dropStale bool
	search    string // the id of a hosted call whose result has not been read yet
	paused    bool   // the last block read is a hosted tool's

	blocks  []object // the finished ones
	writing bool     // the text block is open
}

type messagesRequest struct {
	Model     string  `json:"model"`
	Stream    bool    `json:"stream"`
	MaxTokens int     `json:"max_tokens"`
	System    content `json:"system"`
	Messages  []struct {
		Role    llm.Role `json:"role"`
		Content content  `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Type         string          `json:"type"`
		Name         string          `json:"name"`
		Description  string          `json:"description"`
		InputSchema  json.RawMessage `json:"input_schema"`
		CacheControl *struct{}       `json:"cache_control"`
	} `json:"tools"`
	ToolChoice struct {
		Type string `json:"type"`
	} `json:"tool_choice"`
	Thinking struct {
		BlockBinding struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	} `json:"thinking"`
	CacheControl *struct{} `json:"cache_control"`
}

const bindingBeta = "thinking-binding-controls-2026-08-01"

var toolUseID = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (a *messagesAPI) decode(body []byte) error {
	var r messagesRequest
	if err := a.parse(body, &r); err != nil {
		return err
	}
	a.model, a.stream, a.callIDs = r.Model, r.Stream, map[string]bool{}
	a.req.MaxOutput, a.req.TextOnly = r.MaxTokens, r.ToolChoice.Type == "none"
	a.dropStale = r.Thinking.BlockBinding.OnMismatch == "drop_block"
	if err := r.checkOptions(a.header); err != nil {
		return err
	}
	for _, tool := range r.Tools {
		if tool.Type == "" || tool.Type == "custom" {
			a.addTool(tool.Name, tool.Description, tool.InputSchema)
		} else {
			a.addHostedTool(tool.Type)
		}
	}
	if err := a.readMessagesSettings(gjson.ParseBytes(body)); err != nil {
		return err
	}
	if err := checkAnthropicSchemas(a.req.Tools); err != nil {
		return err
	}
	if err := a.decodeContent("system", llm.System, r.System); err != nil {
		return err
	}
	for i, m := range r.Messages {
		if len(m.Content) == 0 {
			return rejected("messages.%d: all messages must have non-empty content", i)
		}
		if err := a.decodeContent(fmt.Sprintf("messages.%d.content", i), m.Role, m.Content); err != nil {
			return err
		}
	}
	switch broken := findBrokenPair(a.req.Messages); {
	case broken != nil && broken.orphan:
		return rejected("%s: unexpected `tool_use_id` found in `tool_result` blocks: %s", a.paths[broken.at], broken.ids)
	case broken != nil:
		message, _, _ := strings.Cut(a.paths[broken.at], ".content")
		return rejected("%s: `tool_use` ids were found without `tool_result` blocks immediately after: %s", message, broken.ids)
	case a.paused:
		a.req.Messages = a.req.Messages[:len(a.req.Messages)-1] // The model is asked for the rest of its turn.
	case a.search != "":
		return rejected("`web_search` tool use with id `%s` was found without a corresponding `web_search_tool_result` block", a.search)
	case a.last().Role == llm.Assistant:
		return rejected("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	return nil
}

func (r *messagesRequest) checkOptions(header http.Header) error {
	breakpoints := r.System.breakpoints()
	if r.CacheControl != nil {
		breakpoints++
	}
	for _, tool := range r.Tools {
		if tool.CacheControl != nil {
			breakpoints++
		}
	}
	for _, m := range r.Messages {
		breakpoints += m.Content.breakpoints()
	}
	switch {
	case header.Get("Anthropic-Version") == "":
		return rejected("anthropic-version: header is required")
	case r.Model == "":
		return rejected("model: Field required")
	case r.MaxTokens < 1:
		return rejected("max_tokens: Field required")
	case breakpoints > maxBreakpoints:
		return rejected("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, breakpoints)
	case r.Thinking.BlockBinding.OnMismatch != "" && !strings.Contains(strings.Join(header.Values("Anthropic-Beta"), ","), bindingBeta):
		return rejected("thinking.block_binding: Extra inputs are not permitted")
	}
	return nil
}

func (a *messagesAPI) decodeContent(path string, role llm.Role, blocks content) error {
	for i, block := range blocks {
		at := fmt.Sprintf("%s.%d", path, i)
		decode := a.decodeInput
		if role == llm.Assistant {
			decode = a.decodeOutput
		}
		if (block.Type == "text" || block.Type == bareText) && strings.TrimSpace(block.Text) == "" {
			return rejected("%s: text content blocks must be non-empty", at)
		}
		if fault := decode(role, block); fault != "" {
			return rejected("%s: %s", at, fault)
		}
		a.paused = block.Type == "server_tool_use" || block.Type == "web_search_tool_result"
		if len(a.paths) < len(a.req.Messages) {
			a.paths = append(a.paths, at)
		}
	}
	return nil
}

// decodeInput makes a message of each block, because a client merges its messages into one.
func (a *messagesAPI) decodeInput(role llm.Role, block part) (fault string) {
	parts := content{block}
	if block.Type == "tool_result" {
		role, parts = llm.Tool, block.Content
	}
	m, err := parts.message(role, "text", "image")
	if err != nil {
		return asProvider(err).Message
	}
	m.CallID, m.IsError = block.ToolUseID, block.IsError
	a.add(m)
	return ""
}

func (a *messagesAPI) decodeOutput(_ llm.Role, block part) (fault string) {
	turn := a.turn()
	switch block.Type {
	case bareText, "text":
		turn.Text += block.Text
	case "tool_use":
		switch {
		case !toolUseID.MatchString(block.ID):
			return fmt.Sprintf("`tool_use` ids must match %s", toolUseID)
		case a.callIDs[block.ID]:
			return "`tool_use` ids must be unique"
		}
		a.callIDs[block.ID] = true
		turn.Calls = append(turn.Calls, llm.ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
	case "server_tool_use":
		a.search = block.ID
	case "web_search_tool_result":
		if block.ToolUseID != a.search {
			return "unexpected `tool_use_id` found in `web_search_tool_result` blocks"
		}
		a.search = ""
	case "thinking":
		return a.decodeThinking(block)
	default:
		return fmt.Sprintf("unexpected block of type `%s`", block.Type)
	}
	return ""
}

func (a *messagesAPI) decodeThinking(block part) (fault string) {
	prefix, before, _ := strings.Cut(block.Signature, ".")
	switch {
	case block.Thinking == nil:
		return "thinking: Field required"
	case block.CacheControl != nil:
		return "cache_control: Extra inputs are not permitted"
	case prefix == a.prefix() && (a.thought == "" || a.thought == before):
		a.thought = prefix
		a.kept++
	case a.dropStale:
		a.dropped++
	default:
		return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
	}
	return ""
}

// emit sends an event, if the reply is streamed.
func (a *messagesAPI) emit(kind string, data object) {
	if a.stream {
		a.event(data.with(object{"type": kind}))
	}
}

func (a *messagesAPI) openBlock(block object) {
	a.emit("content_block_start", object{"index": len(a.blocks), "content_block": block})
}

func (a *messagesAPI) delta(kind, field, value string) {
	a.emit("content_block_delta", object{"index": len(a.blocks), "delta": object{"type": kind, field: value}})
}

func (a *messagesAPI) closeBlock(block object) {
	a.emit("content_block_stop", object{"index": len(a.blocks)})
	a.blocks = append(a.blocks, block)
}

func (a *messagesAPI) message(usage llm.Usage) object {
	searches := 0
	if a.search != "" {
		searches = 1
	}
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model,
		"content": append([]object{}, a.blocks...), "stop_reason": nil,
		"usage": object{
			"input_tokens": usage.Input - usage.Cached - usage.CacheWrite, "output_tokens": usage.Output,
			"cache_read_input_tokens": usage.Cached, "cache_creation_input_tokens": usage.CacheWrite,
			"server_tool_use": object{"web_search_requests": searches},
		},
	}
}

func (a *messagesAPI) begin() {
	if a.begun {
		return
	}
	a.emit("message_start", object{"message": a.message(llm.Usage{Input: a.prompt, Output: 1})})
	if a.reasons {
		// Current models leave the text empty, and need the block back all the same.
		block, signature := object{"type": "thinking", "thinking": "", "signature": ""}, a.prefix()+"."+a.thought
		a.openBlock(block)
		a.delta("signature_delta", "signature", signature)
		a.closeBlock(block.with(object{"signature": signature}))
	}
	if a.searches() && a.search == "" {
		a.search = "srvtoolu_" + a.id
		call := object{"type": "server_tool_use", "id": a.search, "name": llm.WebSearch, "input": object{}}
		a.openBlock(call)
		a.delta("input_json_delta", "partial_json", `{"query":"query"}`)
		a.closeBlock(call.with(object{"input": object{"query": "query"}}))
	}
	if a.search != "" {
		result := object{"type": "web_search_tool_result", "tool_use_id": a.search, "content": []object{}}
		a.openBlock(result)
		a.closeBlock(result)
	}
}

func (a *messagesAPI) text(delta string) {
	a.begin()
	if !a.writing {
		a.writing = true
		a.openBlock(object{"type": "text", "text": ""})
	}
	a.delta("text_delta", "text", delta)
}

func (a *messagesAPI) finish(resp *llm.Response) {
	a.begin()
	if resp.Message.Text != "" {
		block := object{"type": "text", "text": resp.Message.Text}
		var citations []object
		for _, c := range resp.Message.Citations {
			citation := object{"type": "web_search_result_location", "url": c.URL, "title": c.Title, "cited_text": c.Quote}
			a.emit("content_block_delta", object{"index": len(a.blocks), "delta": object{"type": "citations_delta", "citation": citation}})
			citations = append(citations, citation)
			block["citations"] = citations
		}
		a.closeBlock(block)
	}
	for _, call := range resp.Message.Calls {
		block := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
		a.openBlock(block)
		for _, half := range halves(call.Arguments) {
			a.delta("input_json_delta", "partial_json", half)
		}
		if isObject(call.Arguments) {
			block["input"] = json.RawMessage(call.Arguments)
		}
		a.closeBlock(block)
	}
	message := a.message(resp.Usage)
	stop := object{"stop_reason": stopReason(resp, "end_turn", "tool_use", "max_tokens", "refusal"), "stop_sequence": nil}
	a.emit("message_delta", object{"delta": stop, "usage": message["usage"]})
	a.emit("message_stop", object{})
	if !a.stream {
		a.send(http.StatusOK, message.with(stop))
	}
}

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

var anthropicErrors = map[error]errorForm{
	llm.ErrOverflow:    {status: http.StatusBadRequest, kind: "invalid_request_error"},
	llm.ErrRejected:    {status: http.StatusBadRequest, kind: "invalid_request_error"},
	llm.ErrAuth:        {status: http.StatusUnauthorized, kind: "authentication_error"},
	llm.ErrRateLimit:   {status: http.StatusTooManyRequests, kind: "rate_limit_error"},
	llm.ErrQuota:       {status: http.StatusPaymentRequired, kind: "billing_error"},
	llm.ErrUnavailable: {status: statusOverloaded, kind: "overloaded_error"},
}

func (a *messagesAPI) fail(err *llm.Error) {
	switch limit := cmp.Or(err.MaxInput, err.Window); {
	case !errors.Is(err, llm.ErrOverflow):
	case limit == 0:
		err.Message = "prompt is too long"
	case err.Prompt > limit:
		err.Message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", err.Prompt, limit)
	default:
		err.Message = fmt.Sprintf("input length and `max_tokens` exceed context limit: %d + %d > %d", err.Prompt, a.req.MaxOutput, limit)
	}
	form := cmp.Or(anthropicErrors[err.Kind], anthropicErrors[llm.ErrUnavailable])
	body := object{"type": "error", "error": object{"type": form.kind, "message": err.Message}}
	if a.begun {
		a.event(body)
		return
	}
	a.refuse(cmp.Or(err.Status, form.status), err, body)
}
