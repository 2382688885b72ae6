package reply

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

// decoration matches what gateways and chat templates put around a tool's name.
var decoration = lazy.Regexp(`^(?i:(?:functions?|tools?|default_api|api)[.:/]+|(?:mcp|proxy|functions)_+)|(?:<\|.*|:\d+|\(\))$`)

// Tool returns the one tool that a name can mean, or nil.
func Tool(name string, specs []*llm.ToolSpec) *llm.ToolSpec {
	if at := slices.IndexFunc(specs, func(spec *llm.ToolSpec) bool { return spec.Name == name }); at >= 0 {
		return specs[at]
	}
	for _, candidate := range []string{name, decoration().ReplaceAllString(strings.TrimSpace(name), "")} {
		var found *llm.ToolSpec
		for _, spec := range specs {
			if !sameName(spec.Name, candidate) {
				continue
			}
			if found != nil && found.Name != spec.Name {
				return nil
			}
			found = spec
		}
		if found != nil {
			return found
		}
	}
	return nil
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// sameName reports whether two names differ only in case and separators.
func sameName(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

// Arguments returns a call's arguments as a JSON object in the shape that schema
// asks for, as far as that changes no meaning. What cannot be mended is left for
// the tool to refuse. It reports false if the arguments are no object at all.
func Arguments(arguments string, schema json.RawMessage) (string, bool) {
	object, ok := objectIn(arguments)
	if !ok {
		return "", false
	}
	root := gjson.ParseBytes(schema)
	value := gjson.Parse(object)
	if isPlainlyRight(value, root) {
		return value.Raw, true
	}
	return conformer{root}.conform(unwrapped(value, root), root), true
}

// strayTokens matches the end of a call's markup, which some servers leave in its arguments.
var strayTokens = lazy.Regexp(`(?:\s*(?:<\|[\w▁]+\|>|</\w+>))+$`)

// objectIn returns the one object that text stands for.
func objectIn(text string) (string, bool) {
	if strings.HasPrefix(plain.TrimStart(text), "{") && json.Valid([]byte(text)) {
		return text, true
	}
	text = strict(strayTokens().ReplaceAllString(unfenced(text), ""))
	if text == "" || text == "null" || text == "[]" {
		return "{}", true
	}
	if !json.Valid([]byte(text)) {
		return repeatedObject(text)
	}
	switch value := gjson.Parse(text); {
	case value.Type == gjson.String:
		return objectIn(value.Str)
	case value.IsArray() && len(value.Array()) == 1:
		return value.Get("0").Raw, value.Get("0").IsObject()
	default:
		return text, value.IsObject()
	}
}

// repeatedObject reads arguments that a stream sent twice, or beside an empty placeholder.
func repeatedObject(text string) (string, bool) {
	object := "{}"
	for decoder := json.NewDecoder(strings.NewReader(text)); strings.TrimSpace(text[decoder.InputOffset():]) != ""; {
		var next json.RawMessage
		if decoder.Decode(&next) != nil || next[0] != '{' {
			return "", false
		}
		switch value := compact(string(next)); {
		case object == "{}":
			object = value
		case value != "{}" && value != object:
			return "", false
		}
	}
	return object, true
}

// unwrapped returns the arguments inside an envelope such as {"arguments": …},
// unless the tool may take a field of that name.
func unwrapped(object, schema gjson.Result) gjson.Result {
	fields := object.Map()
	if len(fields) != 1 {
		return object
	}
	for key, value := range fields {
		properties := schema.Get("properties").Map()
		takesOthers := len(properties) == 0 && schema.Get("additionalProperties").Type != gjson.False
		if !slices.Contains(argumentKeys, key) || properties[key].Exists() || takesOthers || value.String() == "" {
			break
		}
		if inner, ok := objectIn(value.Raw); ok {
			return gjson.Parse(inner)
		}
	}
	return object
}
