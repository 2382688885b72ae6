package tools_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/tools"
)

type order struct {
	ID    int64 `json:"id"`
	Lines []struct {
		Count uint8 `json:"count"`
	} `json:"lines,omitempty"`
	Note  string          `json:"note,omitempty"`
	Blob  []byte          `json:"blob,omitempty"`
	Raw   json.RawMessage `json:"raw,omitempty"`
	Extra any             `json:"extra,omitempty"`
}

func echo[T any]() tools.Tool {
	return tools.New("echo", "", func(_ context.Context, in T) (T, error) { return in, nil })
}

func call(arguments string) tools.Call { return tools.Call{Arguments: []byte(arguments)} }

func TestValuesSurviveBothWays(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"id":9007199254740993}`:                    "",
		`{"id":1,"extra":[12345678901234567890123]}`: "",
		`{"id":1,"note":"a < b && 日本"}`:              "",
		`{"id":1,"blob":"AAEC","raw":{"a":[1]}}`:     "",
		`{"id": 1, "note": null, "lines": null}`:     `{"id":1}`,
	} {
		if want == "" {
			want = arguments
		}
		if got, err := echo[order]().Invoke(t.Context(), call(arguments)); err != nil || got.Text != want {
			t.Errorf("%s gave %s, %v", arguments, got.Text, err)
		}
	}
}

func TestBadArgumentsNameTheFault(t *testing.T) {
	tool := tools.New("order", "", func(context.Context, *order) (string, error) {
		t.Error("the function ran")
		return "", nil
	})
	for arguments, want := range map[string]string{
		``:                                 `missing properties: ["id"] (the fields are id, lines, note,`,
		`null`:                             `null has type "null", want "object"`,
		`{"id":1`:                          `not valid JSON`,
		`{"id":1}{"id":2}`:                 `not valid JSON`,
		`{"id":"1"}`:                       `field "id": 1 has type "string", want "integer"`,
		`{"id":1e30}`:                      `field "id": number 1e30 does not fit type int64`,
		`{"id":1,"ID":2}`:                  `unexpected additional properties ["ID"]`,
		`{"id":1,"lines":[{"count":300}]}`: `field "lines[].count": maximum`,

		`{"id":"` + strings.Repeat("é", 1<<16) + `"}`: `é has type "string", want "integer"`,
	} {
		_, err := tool.Invoke(t.Context(), call(arguments))
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%.40s gave %.1000v, want a short error with %s", arguments, err, want)
		}
	}
}

func TestSchemasAreInTheFormThatProvidersTake(t *testing.T) {
	type tags struct {
		Tags []string `json:"tags,omitempty"`
	}
	for want, tool := range map[string]tools.Tool{
		`{"type":"object","properties":{},"additionalProperties":false}`:                                                  echo[struct{}](),
		`{"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"}}},"additionalProperties":false}`: echo[*tags](),
	} {
		if string(tool.Schema) != want {
			t.Errorf("got  %s\nwant %s", tool.Schema, want)
		}
	}
}

func TestResultThatIsNotJSONSaysThatTheToolRan(t *testing.T) {
	tool := tools.New("bad", "", func(context.Context, struct{}) (chan int, error) { return make(chan int), nil })
	if _, err := tool.Invoke(t.Context(), call("")); err == nil || !strings.Contains(err.Error(), "the tool ran") {
		t.Errorf("got %v", err)
	}
}

func TestCheck(t *testing.T) {
	type tree struct{ Children []tree }
	with := func(change func(*tools.Tool)) tools.Tool {
		tool := echo[order]()
		change(&tool)
		return tool
	}
	for _, test := range []struct {
		tool tools.Tool
		want string
	}{
		{echo[tree](), "cycle"},
		{echo[string](), "take a struct"},
		{tools.New[order, string]("nil", "", nil), "function is nil"},
		{with(func(t *tools.Tool) { t.Name = "" }), "1 to 64"},
		{with(func(t *tools.Tool) { t.Name = "files.read" }), "1 to 64"},
		{with(func(t *tools.Tool) { t.Run = nil }), "no Run"},
		{with(func(t *tools.Tool) { t.Schema = nil }), "its schema"},
		{with(func(t *tools.Tool) { t.Shape = "end" }), `unknown shape "end"`},
		{with(func(t *tools.Tool) { t.MaxTokens = -1 }), "MaxTokens"},
	} {
		if err := test.tool.Check(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
	for _, tool := range []tools.Tool{echo[order](), echo[*order](), echo[map[string]any]()} {
		if err := tool.Check(); err != nil {
			t.Error(err)
		}
	}
}

func BenchmarkInvoke(b *testing.B) {
	tool, c := echo[Query](), call(`{"text":"checkout failures","limit":20}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := tool.Invoke(b.Context(), c); err != nil {
			b.Fatal(err)
		}
	}
}
