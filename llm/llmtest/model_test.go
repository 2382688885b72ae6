package llmtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/tokens"
)

func user(text string) *llm.Message { return &llm.Message{Role: llm.User, Text: text} }

func result(id string) *llm.Message { return &llm.Message{Role: llm.Tool, CallID: id, Text: "done"} }

func calling(ids ...string) *llm.Message {
	m := &llm.Message{Role: llm.Assistant}
	for _, id := range ids {
		m.Calls = append(m.Calls, llm.ToolCall{ID: id, Name: "grep", Arguments: "{}"})
	}
	return m
}

func request(messages ...*llm.Message) *llm.Request { return &llm.Request{Messages: messages} }

func tool(name, schema string) *llm.ToolSpec {
	return &llm.ToolSpec{Name: name, Schema: json.RawMessage(schema)}
}

func always(reply llmtest.Reply) *llmtest.Model {
	return llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return reply })
}

func TestCheck(t *testing.T) {
	hi, system := user("hi"), &llm.Message{Role: llm.System, Text: "Be brief."}
	if err := llmtest.Check(request(system, hi, calling("a", "b"), result("b"), result("a"), hi)); err != nil {
		t.Errorf("a sound request: %v", err)
	}
	withArguments := func(arguments string) *llm.Request {
		m := calling("a")
		m.Calls[0].Arguments = arguments
		return request(hi, m, result("a"))
	}
	withTools := func(tools ...*llm.ToolSpec) *llm.Request {
		return &llm.Request{Messages: []*llm.Message{hi}, Tools: tools}
	}
	for _, c := range []struct {
		req  *llm.Request
		want string
	}{
		{request(), "must end with"},
		{request(hi, calling()), "must end with"},
		{request(hi, nil), "is nil"},
		{request(hi, system, hi), "not the first"},
		{request(hi, result("a")), "no open call"},
		{request(hi, calling("a"), result("a"), result("a")), "no open call"},
		{request(hi, calling("a", "b"), result("a")), "its calls b"},
		{request(hi, calling("a"), hi, result("a")), "its calls a"},
		{request(hi, calling("a", "a"), result("a"), result("a")), "two calls"},
		{request(hi, calling(""), result("")), "without an id"},
		{withArguments(`{"cut`), "not a JSON object"},
		{withArguments(`[]`), "not a JSON object"},
		{withTools(tool("a.b", "{}")), "does not match"},
		{withTools(tool("a", "{}"), tool("a", "{}")), "two tools"},
		{withTools(tool("a", "")), "schema"},
	} {
		_, err := llmtest.New(llmtest.Say("unreached")).Generate(t.Context(), c.req, nil)
		if !errors.Is(err, llm.ErrRejected) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a rejection with %q", err, c.want)
		}
	}
}

func TestOverflowIsExactAndKeepsTheReply(t *testing.T) {
	model := llmtest.New(llmtest.Say("fits"))
	req := request(user("How much room is there?"))
	prompt := tokens.For(model.Spec.Encoding).Request(req)
	model.Spec.Window, req.MaxOutput = prompt+10, 11
	_, err := model.Generate(t.Context(), req, nil)
	if e, ok := errors.AsType[*llm.Error](err); !ok || !errors.Is(e, llm.ErrOverflow) || e.Window != prompt+10 || e.Prompt != prompt {
		t.Fatalf("one token too many: %#v", err)
	}
	req.MaxOutput = 10
	if resp, err := model.Generate(t.Context(), req, nil); err != nil || resp.Message.Text != "fits" || resp.Usage.Input != prompt {
		t.Fatalf("got %+v, %v", resp, err)
	}
	if _, err := model.Generate(t.Context(), req, nil); !errors.Is(err, llm.ErrRejected) {
		t.Errorf("past the end of the script: %v", err)
	}
	if sent := model.Requests(); len(sent) != 3 || sent[0].MaxOutput != 11 {
		t.Errorf("recorded %+v", sent)
	}
}

func TestCallIDsAreNew(t *testing.T) {
	model := always(llmtest.Call("grep", "{}"))
	model.Forget = true
	req := request(user("go on"), calling("call_2"), result("call_2"))
	seen := map[string]bool{"": true, "call_2": true}
	for range 3 {
		resp, err := model.Generate(t.Context(), req, nil)
		if err != nil || seen[resp.Message.Calls[0].ID] {
			t.Fatalf("got %+v, %v", resp, err)
		}
		seen[resp.Message.Calls[0].ID] = true
	}
	if n := len(model.Requests()); n != 0 {
		t.Errorf("%d requests were not forgotten", n)
	}
}
