package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/bench/internal/work"
)

type object = map[string]any

// An endpoint plays a script over Chat Completions. It runs in the benchmark's
// own process, so its cost is in neither side's figure.
type endpoint struct {
	script  *work.Script
	prompts []int // the tokens of a prompt, by the results in it
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := e.complete(w, r); err != nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": err.Error()}})
	}
}

// complete refuses a request that lacks any part of the history.
func (e endpoint) complete(w http.ResponseWriter, r *http.Request) error {
	var req struct {
		Stream   bool
		Messages []struct {
			Content string
			CallID  string `json:"tool_call_id"`
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		return err
	}
	var callID, result string
	results := 0
	for _, message := range req.Messages {
		if message.CallID == "" {
			continue
		}
		callID, result = message.CallID, message.Content
		if results == e.script.Steps || !strings.HasSuffix(result, e.script.Text(results)) {
			return fmt.Errorf("page %d has left the history", results)
		}
		results++
	}
	turn, err := e.script.Reply(callID, result)
	if err != nil {
		return err
	}

	message, finish := object{"role": "assistant", "content": turn.Text}, "stop"
	if turn.CallID != "" {
		finish = "tool_calls"
		message["tool_calls"] = []object{{
			"index": 0, "id": turn.CallID, "type": "function",
			"function": object{"name": work.ToolName, "arguments": turn.Arguments},
		}}
	}
	const output = 20
	usage := object{"prompt_tokens": e.prompts[results], "completion_tokens": output, "total_tokens": e.prompts[results] + output}
	reply := func(kind string, usage object, choices ...object) []byte {
		data, _ := json.Marshal(object{ // nothing here can fail to marshal
			"id": "chatcmpl-bench", "object": kind, "created": 1, "model": work.ModelName,
			"choices": append([]object{}, choices...), "usage": usage,
		})
		return data
	}
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, err := w.Write(reply("chat.completion", usage, object{"index": 0, "message": message, "finish_reason": finish}))
		return err
	}
	const chunk = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		reply(chunk, nil, object{"index": 0, "delta": message}),
		reply(chunk, nil, object{"index": 0, "delta": object{}, "finish_reason": finish}),
		reply(chunk, usage))
	return nil
}
