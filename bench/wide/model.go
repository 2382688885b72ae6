package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// A message is one of a request to Chat Completions.
type message struct {
	Content string
	CallID  string `json:"tool_call_id"`
}

// A reply is a text, or else a call with its id.
type reply struct {
	text string
	id   int
	call call
}

// A call is of a tool. Its result must hold want.
type call struct {
	tool      string
	arguments object
	want      string
}

// A script is a model that says what it has to say over Chat Completions, or fails the run.
type script func(prompt []message) (reply, error)

// bytesPerToken is near enough for the usage that the model reports.
const bytesPerToken = 4

func (s script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Messages   []message
		ToolChoice any `json:"tool_choice"`
	}
	said := reply{text: strings.Repeat("The work went on as planned. ", 50)}
	err := json.NewDecoder(r.Body).Decode(&req)
	if isSummary := req.ToolChoice == "none"; err == nil && !isSummary {
		said, err = s(req.Messages)
	}
	if err != nil {
		http.Error(w, encode(object{"error": object{"message": err.Error()}}), http.StatusBadRequest)
		return
	}
	delta, finish := object{"role": "assistant", "content": said.text}, "stop"
	if said.call.tool != "" {
		function := object{"name": said.call.tool, "arguments": encode(said.call.arguments)}
		delta["tool_calls"], finish = []object{{"index": 0, "id": fmt.Sprint("call_", said.id), "type": "function", "function": function}}, "tool_calls"
	}
	read := 0
	for _, m := range req.Messages {
		read += len(m.Content)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", encode(object{
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": read / bytesPerToken, "completion_tokens": 1 + len(said.text)/bytesPerToken},
	}))
}

func encode(value object) string {
	data, _ := json.Marshal(value) // it holds only numbers and text
	return string(data)
}

// done is the answer of an agent that has made all its calls.
const done = "That is all."

// making returns the script of an agent that makes calls one after another, and checks their results.
func making(calls ...call) script {
	return func(prompt []message) (reply, error) {
		next := 0
		if last := prompt[len(prompt)-1]; last.CallID != "" {
			made, err := strconv.Atoi(strings.TrimPrefix(last.CallID, "call_"))
			if err != nil || !strings.Contains(last.Content, calls[made].want) {
				return reply{}, fmt.Errorf("%s did not give %q, but %.300q", last.CallID, calls[made].want, last.Content)
			}
			next = made + 1
		}
		if next == len(calls) {
			return reply{text: done}, nil
		}
		return reply{id: next, call: calls[next]}, nil
	}
}

// numbersAfter returns the number that follows each mark in a prompt.
func numbersAfter(mark string, prompt []message) (numbers []int) {
	for _, m := range prompt {
		for _, rest := range strings.Split(m.Content, mark)[1:] {
			digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
			if n, err := strconv.Atoi(digits); err == nil {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}

// highestAfter returns the highest of those numbers, or zero.
func highestAfter(mark string, prompt []message) int {
	return slices.Max(append(numbersAfter(mark, prompt), 0))
}
