package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Dialect is the part of JSON Schema that a provider can enforce.
type Dialect struct {
	Bounds      []string // the keywords that it takes, besides those for structure
	AllRequired bool     // no property may be optional
}

var (
	plainKeywords = []string{"type", "enum", "const", "required", "$ref", "title", "description"}
	// shapeKeywords decide which fields a value has, so a schema cannot do without them.
	shapeKeywords = []string{"oneOf", "allOf", "if", "patternProperties", "prefixItems", "dependentSchemas", "dependentRequired", "dependencies"}
)

// Restate returns a schema for an object in the dialect, or nil if it cannot be
// said there. Objects are closed to properties that they do not name, and bounds
// that the dialect lacks are left to the caller's own check. The order of
// properties is kept, since the model writes them in it.
func (d Dialect) Restate(schema json.RawMessage) json.RawMessage {
	if !IsForObject(schema) {
		return nil
	}
	restated, ok := d.restate(gjson.ParseBytes(schema))
	if !ok {
		return nil
	}
	return json.RawMessage(restated)
}

// IsForObject reports whether schema is for a JSON object and nothing else.
func IsForObject(schema json.RawMessage) bool {
	return gjson.GetBytes(schema, "type").Str == "object" && !gjson.GetBytes(schema, "anyOf").Exists()
}

func (d Dialect) restate(schema gjson.Result) (restated string, ok bool) {
	keywords := schema.Map()
	if !d.canSay(keywords) {
		return "", false
	}
	var members []string
	for keyword, value := range schema.ForEach {
		text, ok := value.Raw, true
		switch name := keyword.Str; {
		case name == "items":
			text, ok = d.restate(value)
		case name == "properties", name == "anyOf", name == "$defs", name == "definitions":
			text, ok = d.restateEach(value)
		case !slices.Contains(plainKeywords, name) && !slices.Contains(d.Bounds, name):
			continue
		}
		if !ok {
			return "", false
		}
		members = append(members, keyword.Raw+":"+text)
	}
	if hasType(keywords, "object") {
		members = append(members, `"additionalProperties":false`)
	}
	return "{" + strings.Join(members, ",") + "}", true
}

// restateEach restates the schemas in a list or a mapping.
func (d Dialect) restateEach(schemas gjson.Result) (restated string, ok bool) {
	var members []string
	for name, schema := range schemas.ForEach {
		text, ok := d.restate(schema)
		if !ok {
			return "", false
		}
		if schemas.IsObject() {
			text = name.Raw + ":" + text
		}
		members = append(members, text)
	}
	if schemas.IsObject() {
		return "{" + strings.Join(members, ",") + "}", true
	}
	return "[" + strings.Join(members, ",") + "]", true
}

func (d Dialect) canSay(keywords map[string]gjson.Result) bool {
	has := func(keyword string) bool { return keywords[keyword].Exists() }
	switch {
	case slices.ContainsFunc(shapeKeywords, has), !slices.ContainsFunc([]string{"type", "enum", "const", "anyOf", "$ref"}, has):
		return false
	case hasType(keywords, "array") && !has("items"):
		return false
	case !hasType(keywords, "object"):
		return true
	}
	properties, required := keywords["properties"].Map(), keywords["required"].Array()
	// To close a map, or an object that was left open on purpose, would lose what it is to hold.
	if others := keywords["additionalProperties"]; others.Raw != "false" && (others.Exists() || len(properties) == 0) {
		return false
	}
	if slices.ContainsFunc(required, func(name gjson.Result) bool { return !properties[name.Str].Exists() }) {
		return false
	}
	return !d.AllRequired || len(required) == len(properties)
}

func hasType(keywords map[string]gjson.Result, name string) bool {
	return slices.ContainsFunc(keywords["type"].Array(), func(t gjson.Result) bool { return t.Str == name })
}
