package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

// A detail is one of OpenRouter's reasoning_details. Its text is streamed in
// fragments, and must go back in one piece for its signature to hold.
type detail struct {
	kind, index string
	fields      map[string]json.RawMessage
	text        strings.Builder
}

// textField names the field that is streamed, if there is one.
func (d *detail) textField() string {
	if field := strings.TrimPrefix(d.kind, "reasoning."); field == "text" || field == "summary" {
		return field
	}
	return ""
}

func (a *chatAssembler) readDetail(fragment gjson.Result) {
	if !fragment.IsObject() {
		return
	}
	kind, index := fragment.Get("type").Str, fragment.Get("index").Raw
	var d *detail
	if n := len(a.details); n > 0 {
		d = a.details[n-1]
	}
	if d == nil || d.kind != kind || d.index != index || d.textField() == "" {
		d = &detail{kind: a.reply.Keep(kind), index: a.reply.Keep(index), fields: map[string]json.RawMessage{}}
		a.details = append(a.details, d)
		a.reply.CountPart()
	}
	fragment.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == d.textField():
			a.reply.Append(&d.text, value.Str)
		case value.String() != "" && value.Raw != string(d.fields[key.Str]):
			d.fields[a.reply.Keep(key.Str)] = json.RawMessage(a.reply.Keep(value.Raw))
		}
		return true
	})
}

func (d *detail) encode() json.RawMessage {
	if field := d.textField(); field != "" {
		d.fields[field] = wire.JSON(d.text.String())
	}
	return wire.JSON(d.fields)
}
