package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// responsesAPI is OpenAI's Responses. It stores nothing, as if every request set
// store to false. The items of call N have the ids rs_N, ws_N, msg_N and fc_N_i, which
// is how it knows their partners when they come back.
type responsesAPI struct {
	*exchange
	reasoning string // the id of the reasoning item in the turn being read
	alone     bool   // nothing has followed it yet

	output   []object // the finished items
	writing  bool     // the message item is open
	sequence int
}

type responsesRequest struct {
	openAIRequest
	Instructions       string           `json:"instructions"`
	Input              responsesInput   `json:"input"`
	Tools              []openAIFunction `json:"tools"`
	MaxOutputTokens    int              `json:"max_output_tokens"`
	Seed               json.RawMessage  `json:"seed"`
	Stop               json.RawMessage  `json:"stop"`
	PreviousResponseID string           `json:"previous_response_id"`
}

type responsesInput []responsesItem

func (in *responsesInput) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"role":"user","content":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]responsesItem)(in))
}

type responsesItem struct {
	Type             string     `json:"type"`
	ID               string     `json:"id"`
	Role             string     `json:"role"`
	Content          content    `json:"content"`
	CallID           string     `json:"call_id"`
	Name             string     `json:"name"`
	Arguments        string     `json:"arguments"`
	Output           content    `json:"output"`
	Summary          []struct{} `json:"summary"`
	EncryptedContent string     `json:"encrypted_content"`
}

const responsesMinOutput = 16

func (a *responsesAPI) decode(body []byte) error {
	var r responsesRequest
	if err := a.parse(body, &r); err != nil {
		return err
	}
	switch {
	case r.PreviousResponseID != "":
		return rejected("Previous response with id '%s' not found.", r.PreviousResponseID)
	case r.MaxOutputTokens != 0 && r.MaxOutputTokens < responsesMinOutput:
		return rejected("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= %d.", responsesMinOutput)
	case r.Seed != nil, r.Stop != nil:
		return rejected("Unknown parameter: 'seed' or 'stop'.")
	}
	a.req.MaxOutput = r.MaxOutputTokens
	for _, tool := range r.Tools {
		if tool.Type == "function" || tool.Name != "" {
			a.addTool(tool.Name, tool.Description, tool.Parameters)
		} else {
			a.addHostedTool(tool.Type)
		}
	}
	if r.Instructions != "" {
		a.add(&llm.Message{Role: llm.System, Text: r.Instructions})
	}
	breakpoints := 0
	for _, item := range r.Input {
		breakpoints += item.Content.breakpoints() + item.Output.breakpoints()
		if err := a.checkPartner(item); err != nil {
			return err
		}
		if err := a.decodeItem(item); err != nil {
			return err
		}
	}
	if err := a.checkPartner(responsesItem{}); err != nil {
		return err
	}
	switch broken := findBrokenPair(a.req.Messages); {
	case broken == nil:
		if err := r.apply(a.exchange, breakpoints); err != nil {
			return err
		}
		return a.readOpenAISettings(gjson.ParseBytes(body), gjson.GetBytes(body, "text.format"))
	case broken.orphan:
		return rejected("No tool call found for function call output with call_id %s.", broken.ids)
	default:
		return rejected("No tool output found for function call %s.", broken.ids)
	}
}

// checkPartner requires that reasoning and the items made with it come back together.
func (a *responsesAPI) checkPartner(item responsesItem) error {
	partner := ""
	if id := strings.Split(item.ID, "_"); len(id) > 1 && (id[0] == "msg" || id[0] == "fc" || id[0] == "ws") {
		partner = "rs_" + id[1]
	}
	switch {
	case a.alone && partner != a.reasoning:
		return rejected("Item '%s' of type 'reasoning' was provided without its required following item.", a.reasoning)
	case a.reasons && partner != "" && partner != a.reasoning:
		return rejected("Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", item.ID, item.Type, partner)
	}
	a.alone = item.Type == "reasoning"
	if a.alone {
		a.reasoning = item.ID
	}
	return nil
}

func (a *responsesAPI) decodeItem(item responsesItem) error {
	switch {
	case item.Type == "reasoning":
		return a.decodeReasoning(item)
	case item.Type == "web_search_call":
		a.turn()
	case item.Type == "function_call":
		turn := a.turn()
		turn.Calls = append(turn.Calls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case item.Type == "function_call_output":
		m, err := item.Output.message(llm.Tool, "input_text", "input_image")
		if err != nil {
			return err
		}
		m.CallID = item.CallID
		a.add(m)
	case item.Type != "" && item.Type != "message":
		return rejected("Invalid value: '%s' is no type of input item.", item.Type)
	case item.Role == "assistant":
		m, err := item.Content.message(llm.Assistant, "output_text", "")
		if err != nil {
			return err
		}
		a.turn().Text += m.Text
	default:
		m, err := item.Content.message(openAIRole(item.Role), "input_text", "input_image")
		if err != nil {
			return err
		}
		a.add(m)
	}
	return nil
}

func (a *responsesAPI) decodeReasoning(item responsesItem) error {
	prefix, ours := strings.CutPrefix(item.EncryptedContent, item.ID+".")
	switch {
	case item.Summary == nil:
		return rejected("Missing required parameter: 'summary' of item '%s'.", item.ID)
	case item.EncryptedContent == "":
		return rejected("Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)
	case !ours:
		return &llm.Error{
			Kind: llm.ErrRejected, Code: "invalid_encrypted_content",
			Message: fmt.Sprintf("The encrypted content for item %s could not be verified.", item.ID),
		}
	case prefix == a.prefix():
		a.kept++
	default:
		a.dropped++
	}
	return nil
}

// emit sends an event, if the reply is streamed.
func (a *responsesAPI) emit(kind string, data object) {
	if a.stream {
		a.event(data.with(object{"type": kind, "sequence_number": a.sequence}))
		a.sequence++
	}
}

// emitFor sends an event about the open item.
func (a *responsesAPI) emitFor(kind string, data object) {
	a.emit(kind, data.with(object{"output_index": len(a.output)}))
}

func (a *responsesAPI) closeItem(item object) {
	a.emitFor("response.output_item.done", object{"item": item})
	a.output = append(a.output, item)
}

func (a *responsesAPI) response(status string) object {
	return object{
		"id": "resp_" + a.id, "object": "response", "created_at": 0, "model": a.model, "service_tier": a.tier(),
		"status": status, "output": append([]object{}, a.output...),
	}
}

func (a *responsesAPI) begin() {
	if a.begun {
		return
	}
	a.emit("response.created", object{"response": a.response("in_progress")})
	if a.reasons {
		// As at OpenAI, only the finished item is sure to hold the content.
		item := object{"type": "reasoning", "id": "rs_" + a.id, "summary": []object{}}
		a.emitFor("response.output_item.added", object{"item": item})
		a.closeItem(item.with(object{"encrypted_content": "rs_" + a.id + "." + a.prefix()}))
	}
	if a.searches() {
		a.closeItem(object{"type": "web_search_call", "id": "ws_" + a.id, "status": "completed", "action": object{"type": "search", "query": "query"}})
	}
}

func (a *responsesAPI) message(status string, parts ...object) object {
	return object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "status": status, "content": append([]object{}, parts...)}
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

// annotations places each citation in the text, counting in characters.
func annotations(m *llm.Message) []object {
	list := []object{}
	for _, c := range m.Citations {
		before, _, _ := strings.Cut(m.Text, c.Text)
		start := utf8.RuneCountInString(before)
		list = append(list, object{"type": "url_citation", "url": c.URL, "title": c.Title, "start_index": start, "end_index": start + utf8.RuneCountInString(c.Text)})
	}
	return list
}

func (a *responsesAPI) text(delta string) {
	a.begin()
	at := object{"item_id": "msg_" + a.id, "content_index": 0}
	if !a.writing {
		a.writing = true
		a.emitFor("response.output_item.added", object{"item": a.message("in_progress")})
		a.emitFor("response.content_part.added", at.with(object{"part": outputText("")}))
	}
	a.emitFor("response.output_text.delta", at.with(object{"delta": delta}))
}

func (a *responsesAPI) finish(resp *llm.Response) {
	a.begin()
	if text := resp.Message.Text; text != "" {
		at := object{"item_id": "msg_" + a.id, "content_index": 0}
		a.emitFor("response.output_text.done", at.with(object{"text": text}))
		a.emitFor("response.content_part.done", at.with(object{"part": outputText(text)}))
		phase := "final_answer"
		if len(resp.Message.Calls) > 0 {
			phase = "commentary"
		}
		a.closeItem(a.message("completed", outputText(text).with(object{"annotations": annotations(resp.Message)})).with(object{"phase": phase}))
	}
	for i, call := range resp.Message.Calls {
		a.writeCall(fmt.Sprintf("fc_%s_%d", a.id, i), call, resp.Stop == llm.StopLength && i == len(resp.Message.Calls)-1)
	}
	status, response := "completed", object{"usage": object{
		"input_tokens": resp.Usage.Input, "output_tokens": resp.Usage.Output, "total_tokens": resp.Usage.Total(),
		"input_tokens_details":  object{"cached_tokens": resp.Usage.Cached, "cache_write_tokens": resp.Usage.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": 0},
	}}
	if reason := stopReason(resp, "", "", "max_output_tokens", "content_filter"); reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	response = response.with(a.response(status))
	a.emit("response."+status, object{"response": response})
	if !a.stream {
		a.send(http.StatusOK, response)
	}
}

func (a *responsesAPI) writeCall(id string, call llm.ToolCall, cut bool) {
	item := object{"type": "function_call", "id": id, "call_id": call.ID, "name": call.Name, "arguments": "", "status": "in_progress"}
	a.emitFor("response.output_item.added", object{"item": item})
	for _, half := range halves(call.Arguments) {
		a.emitFor("response.function_call_arguments.delta", object{"item_id": id, "delta": half})
	}
	status := "incomplete"
	if !cut {
		status = "completed"
		a.emitFor("response.function_call_arguments.done", object{"item_id": id, "arguments": call.Arguments})
	}
	a.closeItem(item.with(object{"arguments": call.Arguments, "status": status}))
}

// fail reports an overflow without its numbers, and inside a 200 if the reply is streamed.
func (a *responsesAPI) fail(err *llm.Error) {
	overflow := errors.Is(err, llm.ErrOverflow)
	if overflow {
		err.Message = "Your input exceeds the context window of this model. Please adjust your input and try again."
	}
	status, detail := openAIError(err)
	if !a.begun && (!overflow || !a.stream) {
		a.refuse(status, err, object{"error": detail})
		return
	}
	if !a.begun {
		a.emit("response.created", object{"response": a.response("in_progress")})
	}
	a.emit("error", object{"error": detail})
	a.emit("response.failed", object{"response": a.response("failed").with(object{"error": detail})})
}
