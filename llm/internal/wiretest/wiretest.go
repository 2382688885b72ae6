// Package wiretest helps to test the adapters on exact bytes.
package wiretest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// BaseURL is an address for a model whose client is a [Script]'s. Nothing listens there.
const BaseURL = "http://127.0.0.1:1/v1"

// An Answer is an HTTP response. The status defaults to 200.
type Answer struct {
	Status int
	Header http.Header
	Body   string
	Rest   io.Reader // follows Body, if not nil
}

// Stream returns an answer of server-sent events with the given data.
func Stream(events ...string) Answer {
	var body strings.Builder
	for _, data := range events {
		body.WriteString("data: " + data + "\n\n")
	}
	return Answer{Body: body.String()}
}

// Refusal returns a 400 with the given message.
func Refusal(message string) Answer {
	quoted, _ := json.Marshal(message)
	return Answer{Status: http.StatusBadRequest, Body: `{"error":{"type":"invalid_request_error","message":` + string(quoted) + `}}`}
}

// A Sent is a request that a [Script] received.
type Sent struct {
	*http.Request
	JSON gjson.Result
}

// A Script is an HTTP transport that plays answers and opens no connection.
type Script struct {
	answers []Answer

	mu   sync.Mutex
	sent []Sent
}

// Play returns a script that gives the answers in order, and then repeats the last.
func Play(answers ...Answer) *Script { return &Script{answers: answers} }

// Client returns a client that s answers.
func (s *Script) Client() *http.Client { return &http.Client{Transport: s} }

// Sent returns the requests so far.
func (s *Script) Sent() []Sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

// Last returns the body of the newest request.
func (s *Script) Last() gjson.Result {
	sent := s.Sent()
	return sent[len(sent)-1].JSON
}

// RoundTrip implements [http.RoundTripper].
func (s *Script) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		body, err = io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.answers[min(len(s.sent), len(s.answers)-1)]
	s.sent = append(s.sent, Sent{req, gjson.ParseBytes(body)})

	reply := io.Reader(strings.NewReader(answer.Body))
	if answer.Rest != nil {
		reply = io.MultiReader(reply, answer.Rest)
	}
	return &http.Response{StatusCode: cmp.Or(answer.Status, http.StatusOK), Header: answer.Header, Body: io.NopCloser(reply), Request: req}, nil
}

// User returns a user's message.
func User(text string) *llm.Message { return &llm.Message{Role: llm.User, Text: text} }

// System returns a system message.
func System(text string) *llm.Message { return &llm.Message{Role: llm.System, Text: text} }

// Calling returns an assistant's message that calls the tool of [Ask] once for each id.
func Calling(ids ...string) *llm.Message {
	m := &llm.Message{Role: llm.Assistant}
	for _, id := range ids {
		m.Calls = append(m.Calls, llm.ToolCall{ID: id, Name: "read", Arguments: `{"path":"a.go"}`})
	}
	return m
}

// Result returns the result of a call.
func Result(id string) *llm.Message {
	return &llm.Message{Role: llm.Tool, CallID: id, Text: "package a"}
}

// Ask returns a request with one tool, "read".
func Ask(messages ...*llm.Message) *llm.Request {
	return &llm.Request{Messages: messages, MaxOutput: 1000, Tools: []*llm.ToolSpec{{
		Name: "read", Description: "Read a file.",
		Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`),
	}}}
}
