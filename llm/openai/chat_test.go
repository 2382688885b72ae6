package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wiretest"
	"github.com/agentteam/agentteam/llm/openai"
)

// deltas returns a stream of the given deltas that ends with a plain stop.
func deltas(list ...string) wiretest.Answer {
	var events []string
	for _, delta := range list {
		events = append(events, `{"choices":[{"delta":`+delta+`}]}`)
	}
	return wiretest.Stream(append(events, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")...)
}

// fragment returns a delta with one call fragment. A negative index and empty strings are left out.
func fragment(index int, id, name, arguments string) string {
	function := map[string]string{"arguments": arguments}
	call := map[string]any{"function": function}
	if index >= 0 {
		call["index"] = index
	}
	if id != "" {
		call["id"] = id
	}
	if name != "" {
		function["name"] = name
	}
	data, _ := json.Marshal(map[string]any{"tool_calls": []any{call}})
	return string(data)
}

// assembled returns each call of a reply as its name and arguments.
func assembled(t *testing.T, answer wiretest.Answer) (calls []string) {
	t.Helper()
	m, _ := scripted(t, openai.Config{Model: "m"}, answer)
	seen := map[string]bool{"": true}
	for _, call := range generate(t, m, wiretest.Ask(wiretest.User("Go."))).Message.Calls {
		if seen[call.ID] {
			t.Errorf("the id %q is empty or repeated", call.ID)
		}
		seen[call.ID] = true
		calls = append(calls, call.Name+call.Arguments)
	}
	return calls
}

func TestCallsSurviveEveryServersQuirks(t *testing.T) {
	f := fragment
	for name, list := range map[string][]string{
		"interleaved":              {f(0, "a", "f", `{"x"`), f(1, "b", "g", `{`), f(0, "", "", `:1}`), f(1, "", "", `}`)},
		"interleaved by id alone":  {f(-1, "a", "f", `{"x"`), f(-1, "b", "g", `{`), f(-1, "a", "", `:1}`), f(-1, "b", "", `}`)},
		"one call under many":      {f(0, "a", "f", `{"x":1}`), f(1, "a", "f", `{"x":1}`), f(2, "b", "g", `{}`)},
		"name apart from the rest": {f(0, "a", "f", ``), f(1, "a", "", `{"x":1}`), f(2, "b", "g", `{}`)},
		"id before name":           {f(0, "a", "", ``), f(0, "", "f", `{"x":1}`), f(0, "b", "", ``), f(0, "", "g", `{}`)},
		"a new id each time":       {f(0, "a", "f", `{"x"`), f(0, "b", "", `:1}`), f(1, "c", "g", `{}`)},
		"blank ids":                {f(0, " ", "f", `{"x":1}`), f(1, " ", "g", `{}`)},
		"empty arguments":          {f(0, "a", "f", `{"x":1}`), f(0, "", "", ``), f(1, "b", "g", ``)},
		"placeholder arguments":    {f(0, "a", "f", `{}`), f(0, "", "", `{"x":1}`), f(1, "b", "g", `{}`)},
		"no function":              {f(0, "a", "f", `{"x":1}`), `{"tool_calls":[{"index":1,"id":"z"},null]}`, f(2, "b", "g", `{}`)},
		"arguments as an object":   {`{"tool_calls":[{"function":{"name":"f","arguments":{"x":1}}},{"id":null,"function":{"name":"g"}}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := assembled(t, deltas(list...)); !slices.Equal(got, []string{`f{"x":1}`, `g{}`}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

// FuzzCallAssembly cuts calls into fragments, and labels them in every
// combination of the ways that servers do.
func FuzzCallAssembly(f *testing.F) {
	for style := range uint8(40) {
		f.Add(uint64(style), style, `a "}{" \ {}`)
	}
	f.Fuzz(func(t *testing.T, seed uint64, style uint8, text string) {
		random := rand.New(rand.NewPCG(seed, 0))
		var list, want []string
		for i := range 1 + random.IntN(4) {
			data, _ := json.Marshal(map[string]any{"n": i, "text": text, "nested": map[string]any{}})
			name := []string{"f", "g"}[random.IntN(2)]
			want = append(want, name+string(data))
			index := []int{i, i + 1, 0, -1}[style%4]
			own := fmt.Sprint("id", i)
			ids := [][2]string{{own, ""}, {own, own}, {"", ""}, {"same", ""}, {"same", "same"}}[style/4%5]
			names := [][2]string{{name, ""}, {name, name}}[style/20%2]
			for rest, later := []rune(string(data)), 0; len(rest) > 0; later = 1 {
				n := 1 + random.IntN(len(rest))
				list, rest = append(list, fragment(index, ids[later], names[later], string(rest[:n]))), rest[n:]
			}
		}
		if got := assembled(t, deltas(list...)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q from %s", got, want, list)
		}
	})
}

// sentBack returns the script once the model's first reply has gone back to it.
func sentBack(t *testing.T, model string, answers ...wiretest.Answer) *wiretest.Script {
	t.Helper()
	m, script := scripted(t, openai.Config{Model: model}, append(answers, fine)...)
	reply := generate(t, m, wiretest.Ask(wiretest.User("Go."))).Message
	req := wiretest.Ask(wiretest.User("Go."), reply)
	for _, call := range reply.Calls {
		req.Messages = append(req.Messages, wiretest.Result(call.ID))
	}
	req.Messages = append(req.Messages, wiretest.Calling("foreign"), wiretest.Result("foreign"))
	generate(t, m, req)
	return script
}

func TestDeepSeekGetsItsReasoningBack(t *testing.T) {
	script := sentBack(t, "deepseek-flash", deltas(`{"reasoning_content":"Read "}`, `{"reasoning_content":"it.","content":null}`, fragment(0, "a", "read", "{}")))
	expect(t, script, map[string]string{"messages.#.reasoning_content": `["Read it.",""]`})
}

func TestGeminiGetsItsSignatureBackOnItsCall(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln+/=="}}`
	for _, alone := range []string{
		`{"tool_calls":[{"extra_content":` + signature + `}]}`,
		`{"tool_calls":[{"index":1,"extra_content":` + signature + `}]}`,
		`{"extra_content":` + signature + `}`,
	} {
		script := sentBack(t, "gemini-3.5-flash", deltas(fragment(-1, "", "read", `{"path":"a"}`), alone, fragment(-1, "", "read", `{"path":"b"}`)))
		expect(t, script, map[string]string{
			"messages.1.tool_calls.#": "2", "messages.1.tool_calls.0.extra_content": signature, "messages.1.tool_calls.1.extra_content": "",
			"messages.4.tool_calls.0.extra_content.google.thought_signature": `"skip_thought_signature_validator"`,
		})
	}
}

func TestOpenRoutersReasoningGoesBackInOnePiece(t *testing.T) {
	script := sentBack(t, "m", deltas(
		`{"reasoning":"Read ","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Read ","signature":null}]}`,
		`{"reasoning":"it.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"it."}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"x"}]}`,
		fragment(0, "a", "read", "{}"),
	))
	expect(t, script, map[string]string{
		"messages.1.reasoning":         "",
		"messages.1.reasoning_details": `[{"index":0,"signature":"s","text":"Read it.","type":"reasoning.text"},{"data":"x","type":"reasoning.encrypted"}]`,
	})
}

func TestAServerThatRefusesItsOwnReasoningGetsNone(t *testing.T) {
	script := sentBack(t, "m", deltas(`{"reasoning":"Hm."}`, fragment(0, "a", "read", "{}")), wiretest.Refusal("'messages.1': property 'reasoning' is unsupported"))
	if expect(t, script, map[string]string{"messages.1.reasoning": ""}); len(script.Sent()) != 3 {
		t.Errorf("sent %d requests", len(script.Sent()))
	}
}

func TestTheEndOfAReplyIsJudgedByWhatArrived(t *testing.T) {
	text, cut := `{"choices":[{"delta":{"content":"Hi."}}]}`, `{"choices":[{"delta":`+fragment(0, "a", "read", `{"pa`)+`}]}`
	finish := func(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }
	for name, test := range map[string]struct {
		answer wiretest.Answer
		want   llm.Stop // none if the reply must fail
	}{
		"no reason":              {wiretest.Stream(text, "[DONE]"), llm.StopEnd},
		"no reason, a cut call":  {wiretest.Stream(cut, "[DONE]"), ""},
		"no reason, nothing":     {wiretest.Stream("[DONE]"), ""},
		"broken off":             {wiretest.Stream(text, finish("insufficient_system_resource"), "[DONE]"), ""},
		"an error in the choice": {wiretest.Stream(text, `{"choices":[{"error":{"code":502,"message":"Lost."},"finish_reason":"stop"}]}`), ""},
		"length, then stop":      {wiretest.Stream(text, finish("length"), finish("stop")), llm.StopLength},
		"a cut call at the cap":  {wiretest.Stream(cut, finish("tool_calls"), `{"usage":{"prompt_tokens":9,"completion_tokens":1000}}`), llm.StopLength},
		"a filter":               {wiretest.Stream(text, finish("SAFETY")), llm.StopRefusal},
		"a named filter":         {wiretest.Stream(text, finish("content_filter: RECITATION")), llm.StopRefusal},
		"a pause":                {wiretest.Stream(text, finish("pause_turn")), llm.StopPaused},
		"another word for stop":  {wiretest.Stream(text, finish("eos_token")), llm.StopEnd},
		"unknown, then stop":     {wiretest.Stream(text, finish("OTHER"), finish("stop")), "other"},
		"a refusal":              {deltas(`{"refusal":"No."}`), llm.StopRefusal},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := scripted(t, openai.Config{Model: "m"}, test.answer)
			res, err := m.Generate(t.Context(), wiretest.Ask(wiretest.User("Go.")), nil)
			if errors.Is(err, llm.ErrUnavailable) != (test.want == "") || err == nil && res.Stop != test.want {
				t.Errorf("got %+v, %v", res, err)
			}
		})
	}
}

func TestRepeatedUsageIsNotSummed(t *testing.T) {
	m, _ := scripted(t, openai.Config{Model: "m"}, wiretest.Stream(
		`{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":9,"completion_tokens":1}}`,
		`{"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`, `{"usage":null}`))
	if got := generate(t, m, wiretest.Ask(wiretest.User("Go."))).Usage; got != (llm.Usage{Input: 9, Output: 2}) {
		t.Errorf("got %+v", got)
	}
}
