// Package toolschema puts the JSON Schema of a tool's arguments in a form that
// providers take. They refuse a whole request for one schema.
//
// The result allows all the arguments that the original does. A condition that
// has to go is told in a description, and is still the tool's to check.
package toolschema

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
)

// maxDepth bounds the work on one schema. What lies deeper is left as it is.
const maxDepth = 64

// Portable returns a schema that has a plain object at the top, items for every
// array, and nothing that draft 2020-12 forbids. schema must be valid JSON, or empty.
func Portable(schema json.RawMessage) json.RawMessage {
	given := gjson.ParseBytes(schema)
	budget := maxParts
	top := flatten(given, given, &budget)
	top.take("$schema")
	top.set("type", `"object"`)
	if !top.get("properties").IsObject() {
		top.set("properties", "{}")
	}
	for _, keyword := range []string{"enum", "const", "not"} {
		if rule := top.take(keyword); rule.Exists() {
			top.describe(`The arguments must also match {"` + keyword + `":` + rule.Raw + `}.`)
		}
	}
	root := gjson.Parse(top.String())
	return json.RawMessage(mend(root, root, 0))
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// WithPlainNames moves the arguments with a name such as $filter or ids[], which
// Anthropic refuses, from a portable schema's properties to its description.
func WithPlainNames(schema json.RawMessage) json.RawMessage {
	top := objectOf(gjson.ParseBytes(schema))
	properties, required := objectOf(top.get("properties")), names(top.get("required"))
	odd := slices.DeleteFunc(slices.Clone(properties.keys), plainName.MatchString)
	if len(odd) == 0 {
		return schema
	}
	for _, name := range odd {
		kind := "optional"
		if at := slices.Index(required, plain.Quote(name)); at >= 0 {
			kind, required = "required", slices.Delete(required, at, at+1)
		}
		top.describe("There is also the " + kind + " argument " + plain.Quote(name) + ": " + properties.take(name).Raw + ".")
	}
	top.set("properties", properties.String())
	top.set("required", list(required))
	top.set("additionalProperties", "true")
	return json.RawMessage(top.String())
}

// mend returns one schema within root, and those within it, as valid JSON Schema.
func mend(root, schema gjson.Result, depth int) string {
	if schema.IsBool() || depth > maxDepth {
		return schema.Raw
	}
	s := objectOf(schema)
	if schema.Type == gjson.String { // only its type was written
		s.set("type", schema.Raw)
	}
	for _, keyword := range slices.Clone(s.keys) {
		if s.get(keyword).Type == gjson.Null && keyword != "default" && keyword != "const" {
			s.take(keyword)
		}
	}
	if ref := s.get("$ref"); ref.Exists() && !Resolve(root, ref.Str).Exists() && strings.Contains(ref.Str, "/") {
		s.take("$ref")
	}
	if pattern := s.get("pattern").Str; strings.Contains(pattern, `\p{`) { // OpenAI's dialect has no such classes
		s.take("pattern")
		s.describe("It must match " + pattern)
	}
	modernise(s)
	mendType(s)
	mendParts(s, func(part gjson.Result) string { return mend(root, part, depth+1) })
	return s.String()
}

// modernise rewrites the keywords whose form has changed since drafts 3 to 7.
func modernise(s *object) {
	required := names(s.get("required"))
	for name, property := range s.get("properties").ForEach {
		if property.Get("required").Type == gjson.True && !slices.Contains(required, plain.Quote(name.Str)) {
			required = append(required, plain.Quote(name.Str))
		}
	}
	if len(required) > 0 || s.get("required").IsArray() {
		s.set("required", list(required))
	} else {
		s.take("required")
	}
	for _, bound := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if s.get(bound[0]).IsBool() && s.take(bound[0]).Bool() && s.has(bound[1]) {
			s.set(bound[0], s.take(bound[1]).Raw)
		}
	}
	if s.get("items").IsArray() {
		s.set("prefixItems", s.take("items").Raw)
	}
}

// typeNames has JSON Schema's types, and what people write for them.
var typeNames = map[string]string{
	"object": "object", "array": "array", "string": "string", "number": "number", "integer": "integer", "boolean": "boolean", "null": "null",
	"dict": "object", "list": "array", "str": "string", "float": "number", "double": "number", "int": "integer", "bool": "boolean",
}

func mendType(s *object) {
	var types []string
	for _, written := range s.get("type").Array() {
		name := typeNames[strings.ToLower(written.Str)]
		if name == "" { // such as "any"
			types = nil
			break
		}
		if !slices.Contains(types, plain.Quote(name)) {
			types = append(types, plain.Quote(name))
		}
	}
	switch len(types) {
	case 0:
		s.take("type")
	case 1:
		s.set("type", types[0])
	default:
		s.set("type", list(types))
	}
	if slices.Contains(types, `"array"`) && !s.get("items").IsObject() && s.get("items").Type != gjson.String {
		s.set("items", "{}")
	}
}

// mendParts applies mend to the schemas that s holds.
func mendParts(s *object, mend func(gjson.Result) string) {
	for _, keyword := range slices.Clone(s.keys) {
		switch value := s.get(keyword); keyword {
		case "items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else":
			s.set(keyword, mend(value))
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			parts := objectOf(value)
			for _, name := range parts.keys {
				parts.set(name, mend(parts.get(name)))
			}
			s.set(keyword, parts.String())
		case "anyOf", "oneOf", "allOf", "prefixItems":
			var parts []string
			for _, part := range value.Array() {
				parts = append(parts, mend(part))
			}
			s.set(keyword, list(parts))
			if len(parts) == 0 {
				s.take(keyword)
			}
		}
	}
}
