package reply_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/llm"
)

var withReasoning = map[string]string{
	"<think>Maybe {\"a\":1}.</think>\n\nIt is 4.":                                                   "It is 4.",
	"\n<think>\n\n</think>\n\nIt is 4.":                                                             "It is 4.",
	"<think> let me see </think> it is 4":                                                           "it is 4",
	"<thinking>One.</thinking><think>Two.</think>It is 4.":                                          "It is 4.",
	"<think>It ends in `</think>`, I know.</think>Use `</think>`.":                                  "Use `</think>`.",
	"\uFEFF<think>Hm.</think>It is 4.":                                                              "It is 4.",
	"\n\u200B\uFEFF <thinking>Hm.</thinking>\uFEFFIt is 4.":                                         "It is 4.",
	"<scratchpad>Hm.</scratchpad>It is 4.":                                                          "It is 4.",
	"[THINK]Hm.[/THINK]It is 4.":                                                                    "It is 4.",
	"◁think▷Hm.◁/think▷It is 4.":                                                                    "It is 4.",
	"<think>\nThis never ends":                                                                      "",
	"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>It is 4.": "It is 4.",
}

var withUntaggedReasoning = map[string]string{
	"Okay, let me add.\n</think>\n\nIt is 4.":     "It is 4.",
	"So it is four.</think>It is 4.":              "It is 4.",
	"So it is four. </think> It is 4.":            "It is 4.",
	`{"approved":true}</think>{"approved":false}`: `{"approved":false}`,
}

var mentions = []string{
	"Qwen wraps its reasoning in <think> and </think> tags.",
	"<think> and </think> enclose the reasoning.",
	"<think> is never closed by this model.",
	"<think>...</think> blocks are stripped.",
	"Strip everything up to </think> and keep the rest.",
	"It ends in `</think>`.",
	"The closing tag (</think>) is missing.",
	"The log shows:\n```\nHm.\n</think>\n```\nSo the template is wrong.",
	"The format is:\n<think>\nreasoning\n</think>\nanswer",
	`{"text":"Done.</think>"}`,
	"  <b>Indented</b> text",
	"[1] A footnote",
}

func TestLeadingReasoningIsSetApartAndAMentionIsNot(t *testing.T) {
	check := func(text, want string, untagged bool) {
		t.Helper()
		if got := reply.Split(text); got.Answer != want || got.Untagged != untagged {
			t.Errorf("%q gave %+v", text, got)
		}
		for _, size := range []int{1, 3, 1000} {
			stream, shown := reply.Stream{Untagged: untagged}, ""
			for at := 0; at < len(text); at += size {
				shown += stream.Add(text[at:min(at+size, len(text))])
			}
			if rest, void := stream.Rest(want); void || shown+rest != want {
				t.Errorf("%q in fragments of %d showed %q", text, size, shown)
			}
		}
	}
	for text, want := range withReasoning {
		check(text, want, false)
	}
	for text, want := range withUntaggedReasoning {
		check(text, want, true)
	}
	for _, text := range mentions {
		check(text, text, false)
	}
}

func matches[T any](data []byte) error { return json.Unmarshal(data, new(T)) }

func TestAValueIsTakenOnlyWhenThereIsNoDoubt(t *testing.T) {
	const doubt = ""
	for answer, want := range map[string]string{
		` ["a"] `:                                `["a"]`,
		"[]":                                     "[]",
		"```json\n[]\n```":                       "[]",
		"Here they are:\n```json\n[\"a\"]\n```":  `["a"]`,
		`Sure! ["a"] Hope that helps.`:           `["a"]`,
		"<answer>[\"a\"]</answer>\nThat is all.": `["a"]`,
		"Here's the list: []":                    "[]",
		"[\"```go\\n[1]```\"]":                   "[\"```go\\n[1]```\"]",

		"I could not read the files; an empty list [] would be misleading": doubt,
		"```json\n[\"a\"]\n```\nWait, no: that file is gone.":              doubt,
		"The first of 300 files:\n[\"a\"]":                                 doubt,
		"[\"a\"]\nAlso b and c.":                                           doubt,
		"<analysis>\n[\"a\"]\n</analysis>\nNone of them.":                  doubt,
		"Das Format wäre:\n[\"a\"]":                                        doubt,
		"[\"a\"] ❌":                                                        doubt,
		"Die Dateien fehlen.\n[]":                                          doubt,
		`I would say ["a"] if the tests had passed`:                        doubt,
		"I cannot tell. It has this form:\n[\"a\"]":                        doubt,
		"[\"a\"]\nNo, wait:\n[\"b\"]":                                      doubt,
		"[\"a\"]\nOr rather [\"b\"], I think.":                             doubt,
		"[\"a\"]\nCorrection:\n{\"files\":[\"b\"]}":                        doubt,
		"[\"a\"]\nCorrection:\n[\"a\", \"b":                                doubt,
		"{\"files\":\n[\"a\"]\n, oops}":                                    doubt,
		`{"files":["a"]}`:                                                  doubt,
		"a.go\nb.go":                                                       doubt,
	} {
		got, err := reply.Value(answer, matches[[]string])
		if (err != nil) != (want == doubt) || err == nil && got != want {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
	if got, err := reply.Value(`{"ok":true,"ok":false}`, matches[map[string]bool]); err == nil {
		t.Errorf("a key with two values gave %s", got)
	}
	if got, err := reply.Value("```\n42\n```", matches[int]); got != "42" || err != nil {
		t.Errorf("a fenced number gave %q, %v", got, err)
	}
}

func TestAByteOrderMarkHidesNeitherAValueNorACall(t *testing.T) {
	for _, answer := range []string{`{"a":1}`, "```json\n{\"a\":1}\n```", `Here it is: {"a":1}`} {
		if got, err := reply.Value("\uFEFF"+answer, matches[map[string]int]); got != `{"a":1}` || err != nil {
			t.Errorf("%q gave %q, %v", answer, got, err)
		}
	}
	if !reply.IsCall("\uFEFFread(path='a.go')", func(name string) bool { return name == "read" }) {
		t.Error("a call passed for an answer")
	}
}

func TestACallWrittenAsTextIsToldFromAnAnswer(t *testing.T) {
	const call = `{"name":"read","arguments":{"page":1}}`
	isTool := func(name string) bool { return reply.Tool(name, []*llm.ToolSpec{{Name: "read"}}) != nil }
	for _, text := range []string{
		"<tool_call>\n" + call + "\n</tool_call>",
		"Let me look. <tool_call>" + call,
		"<tool_call>\n<function=read>\n<parameter=page>\n1\n</parameter>\n</function>\n</tool_call>",
		"<tool_call>read\n<arg_key>page</arg_key><arg_value>1</arg_value></tool_call>",
		`<function=read>{"page":1}</function>`,
		"<function_calls>\n<invoke name=\"read\">\n</invoke>\n</function_calls>",
		"[TOOL_CALLS] [" + call + "]",
		`[TOOL_CALLS]read[ARGS]{"page":1}`,
		"<|python_tag|>" + call,
		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read",
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0",
		"<|tool_call>call:read{page:1}<tool_call|>",
		`<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"page":1}`,
		"```tool_code\nprint(default_api.read(page=1))\n```",
		"```xml\n<tool_call>" + call + "</tool_call>\n```",
		call, "[" + call + "]", "I will read it.\n" + call, "I will read it.\n```json\n" + call + "\n```",
		`{"type":"function","name":"read","parameters":{"page":1}}`,
		`{"tool_calls":[{"function":` + call + `}]}`,
		"[read(page=1)]", `functions.read({"page":1})`, `read {"page":1}`,
		"<tool>" + call + "</tool>", "<tools>\n" + call + "\n</tools>", call + "<|im_end|>", call + "\nI will wait for the result.", call[:len(call)-1],
		strings.ReplaceAll(call, `"`, "'"), "```json\n" + call + "\n```\nLet me know the result.", "I will read it.\nread(page=1)",
		"<use_mcp_tool>\n<tool_name>read</tool_name></use_mcp_tool>",
		"Thought: look.\nAction: read\nAction Input: 1",
		"I will read it.\n<read>\n<page>1</page>\n</read>",
	} {
		if !reply.IsCall(text, isTool) {
			t.Errorf("%q passed for an answer", text)
		}
	}
	for _, text := range []string{
		"Hermes puts a call between <tool_call> and </tool_call>.",
		"It looks for `<tool_call>{` in the text.",
		"The format is:\n```\n<tool_call>" + call + "</tool_call>\n```\nThe server parses it.",
		`{"name":"Ada","arguments":["for","against"]}`,
		`{"finding":"<tool_call>{ is not parsed"}`,
		`{"name":"read","description":"Read a page.","parameters":{}}`,
		"I used read(page=1) to find it.",
		"print(total=1)",
		"Use functools.partial(f, x=1) or functools [1].",
		"Declare it as <function name=\"f\"> in the manifest.",
	} {
		if reply.IsCall(text, isTool) {
			t.Errorf("%q was taken for a call", text)
		}
	}
}

func TestANameIsMendedOnlyIfItMeansOneTool(t *testing.T) {
	specs := []*llm.ToolSpec{{Name: "read_file"}, {Name: "files_list"}, {Name: "a_b"}, {Name: "a-b"}}
	for name, want := range map[string]string{
		"functions.read_file": "read_file", "default_api:read_file": "read_file", "functions.read_file:0": "read_file",
		"read_file<|channel|>commentary": "read_file", "ReadFile": "read_file", "mcp__files__list": "files_list", "a-b": "a-b",
		"A_B": "", "read": "", "github.read_file": "", "": "",
	} {
		got := ""
		if spec := reply.Tool(name, specs); spec != nil {
			got = spec.Name
		}
		if got != want {
			t.Errorf("%q gave %q", name, got)
		}
	}
}

func TestArgumentsAreMendedOnlyIfNothingIsLost(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","additionalProperties":false,"required":["id"],"$defs":{"Range":{"properties":{"to":{"type":"integer"}}}},"properties":{
		"id":{"type":"integer"},"ratio":{"type":"number"},"ignore_case":{"type":"boolean"},"text":{"type":"string"},"any":{},
		"tags":{"type":"array","items":{"type":"string"}},"pages":{"type":"array","items":{"type":"integer"}},"mode":{"type":"string","enum":["fast"]},
		"range":{"anyOf":[{"$ref":"#/$defs/Range"},{"type":"null"}]},"either":{"type":["string","integer"]},"loop":{"$ref":"#/properties/loop"}}}`)
	const refused = ""
	for arguments, want := range map[string]string{
		`{"id":"3","ignore_case":"True","ratio":"0.50"}`: `{"id":3,"ignore_case":true,"ratio":0.50}`,
		`{"id":"9007199254740993","text":1.10}`:          `{"id":9007199254740993,"text":"1.10"}`,
		`{"id":3.0,"mode":"FAST","ignoreCase":true}`:     `{"id":3,"mode":"fast","ignore_case":true}`,
		`{"tags":"['a', 'b']","pages":["1",2]}`:          `{"tags":["a", "b"],"pages":[1,2]}`,
		`{"tags":"a.go","range":"{\"to\":\"4\"}"}`:       `{"tags":["a.go"],"range":{"to":4}}`,
		`{"text":null,"ratio":"","range":null}`:          `{"range":null}`,
		`"{\"id\":\"3\"}"`:                               `{"id":3}`,
		`{"arguments":{"id":3}}`:                         `{"id":3}`,
		`[{"id":3}]`:                                     `{"id":3}`,
		`{}{"id":3}{"id": 3}`:                            `{"id":3}`,
		"```json\n{\"id\":3,}\n```":                      `{"id":3}`,
		`{"id":3}<|call|>`:                               `{"id":3}`,
		`{'text':'it\'s True,}',ignore_case:False}`:      `{"text":"it's True,}","ignore_case":false}`,
		"{\"text\":\"a\nb\"}":                            `{"text":"a\u000ab"}`,
		"null":                                           "{}",
		" ":                                              "{}",

		`{"id":3`: refused, `{"text":"a`: refused, `{"id":3}{"id":4}`: refused, `[1]`: refused, `"a.go"`: refused, `{"text":"C:\dir"}`: refused,
	} {
		if got, _ := reply.Arguments(arguments, schema); got != want {
			t.Errorf("%s gave %s", arguments, got)
		}
	}
	for _, arguments := range []string{
		`{ "id": 3, "text": "3", "any": "true", "either": "3", "loop": "1" }`, `{"text":"null"}`, `{"text":""}`, `{"text":"[1]"}`,
		`{"id":"007"}`, `{"id":"3.5"}`, `{"id":"3 pages"}`, `{"id":null}`, `{"ignore_case":"no idea"}`, `{"tags":"a,b"}`,
		`{"ignoreCase":true,"ignore_case":false}`,
	} {
		if got, _ := reply.Arguments(arguments, schema); got != arguments {
			t.Errorf("%s was changed to %s", arguments, got)
		}
	}
}

func TestPartsJoinWithoutLossOrRepetition(t *testing.T) {
	const prose = "The outage began when the disk of the primary fil"
	for _, test := range []struct {
		seam reply.Seam
		want string
		err  error
	}{
		{seam: reply.Seam{Answer: prose, Part: "led up."}, want: "led up."},
		{seam: reply.Seam{Answer: prose, Part: reply.Anchor(prose) + "led up."}, want: "led up."},
		{seam: reply.Seam{Answer: prose, Part: "primary filled up."}, want: "led up."},
		{seam: reply.Seam{Answer: prose, Part: prose + "led up."}, want: "led up."},
		{seam: reply.Seam{Answer: "- one\n- tw", Part: "- two\n"}, want: "o\n"},
		{seam: reply.Seam{Answer: "```go\nf(", Part: "```go\nx)\n```"}, want: "x)\n```"},
		{seam: reply.Seam{Answer: strings.Repeat("0,0,0\n", 99), Part: strings.Repeat("0,0,0\n", 9)}, want: strings.Repeat("0,0,0\n", 9)},
		{seam: reply.Seam{Answer: `["a","b`, Part: `"b2","c"]`, Outline: `["a","b`, Last: true}, want: `2","c"]`},
		{seam: reply.Seam{Answer: `["a"]`, Outline: `["a"]`, Last: true}},
		{seam: reply.Seam{Answer: prose, Part: " ", Last: true}, err: reply.ErrNothingNew},
		{seam: reply.Seam{Answer: prose, Part: "The outage began when the disk died."}, err: reply.ErrRestarted},
		{seam: reply.Seam{Answer: `["a","b",`, Part: `["x"]`, Outline: `["a","b",`, Last: true}, err: reply.ErrBroken},
	} {
		n, err := test.seam.Repeated()
		if !errors.Is(err, test.err) || err == nil && test.seam.Part[n:] != test.want {
			t.Errorf("%+v gave %q, %v", test.seam, test.seam.Part[n:], err)
		}
	}
}

func TestAListIsJoinedWhereverItIsCut(t *testing.T) {
	var items []string
	for i := range 30 {
		items = append(items, fmt.Sprintf("größe/%d.go", i))
	}
	data, _ := json.MarshalIndent(items, "", " ")
	whole := `[{"note":"a \"b\" \u00e9 [c, \\","rows":[{"n":-1.5e3,"ok":true},[]],"items":` + string(data) + "}]"
	var outline reply.Outline
	for at := range whole[1:] {
		answer, rest := whole[:at+1], whole[at+1:]
		for _, part := range []string{rest, reply.Anchor(answer) + rest} {
			n, err := reply.Seam{Answer: answer, Part: part, Outline: outline.Of(answer), Last: true}.Repeated()
			if err != nil || part[n:] != rest {
				t.Fatalf("cut after %q: %v, and it goes on with %.30q", answer, err, part[n:])
			}
		}
	}
	if got := outline.Of(whole[:len(whole)-1]); len(got) > len(whole)/10 {
		t.Errorf("the outline has grown to %q", got)
	}
}

func BenchmarkReadingAnAnswer(b *testing.B) {
	for _, lines := range []int{1, 100, 10_000} {
		text := strings.Repeat("The [quick] brown fox = jumps over the <lazy> dog.\n", lines)
		b.Run(fmt.Sprint(len(text), " bytes"), func(b *testing.B) {
			for b.Loop() {
				reply.IsCall(reply.Split(text).Answer, func(string) bool { return false })
			}
		})
	}
}
