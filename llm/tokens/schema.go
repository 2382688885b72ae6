package tokens

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// declare returns a tool as OpenAI's models read it: not as JSON Schema but as a
// TypeScript declaration, which is about half the size.
func declare(spec *llm.ToolSpec) string {
	var d declaration
	d.comment(spec.Description)
	d.write("type ", spec.Name, " = (")

	var root schema
	if err := json.Unmarshal(spec.Schema, &root); err != nil {
		d.write(string(spec.Schema))
	} else if len(root.children("properties"))+len(root.variants()) > 0 {
		d.write("_: ")
		d.typeOf(root)
	}
	d.write(") => any;\n\n")

	// A definition is counted once, however often it is used.
	for _, keyword := range []string{"$defs", "definitions"} {
		d.fields(root.children(keyword), nil)
	}
	return d.String()
}

// A schema is decoded JSON Schema, in which most keywords take several types.
type schema map[string]any

func asSchema(value any) schema {
	s, _ := value.(map[string]any)
	return s
}

func (s schema) children(keyword string) schema { return asSchema(s[keyword]) }

func (s schema) list(keyword string) []any {
	list, _ := s[keyword].([]any)
	return list
}

func (s schema) variants() []any {
	return slices.Concat(s.list("anyOf"), s.list("oneOf"), s.list("allOf"), s.list("prefixItems"))
}

type declaration struct{ strings.Builder }

func (d *declaration) write(texts ...string) {
	for _, text := range texts {
		d.WriteString(text)
	}
}

func (d *declaration) comment(text string) {
	if text != "" {
		d.write("// ", text, "\n")
	}
}

func (d *declaration) literal(value any) {
	text, _ := json.Marshal(value) // it was decoded from JSON
	d.Write(text)
}

func (d *declaration) union(members []any, write func(any)) {
	for i, member := range members {
		if i > 0 {
			d.write(" | ")
		}
		write(member)
	}
}

func (d *declaration) typeOf(s schema) {
	variants := s.variants()
	d.union(variants, func(variant any) {
		d.describe(asSchema(variant))
		d.typeOf(asSchema(variant))
	})

	switch name, named := s["type"].(string); {
	case s["enum"] != nil:
		d.union(s.list("enum"), d.literal)
	case s["const"] != nil:
		d.literal(s["const"])
	case s["properties"] != nil:
		d.write("{\n")
		d.fields(s.children("properties"), s.list("required"))
		d.write("}")
	case s["items"] != nil:
		d.describe(s.children("items"))
		d.typeOf(s.children("items"))
		d.write("[]")
	case s.children("additionalProperties") != nil:
		d.typeOf(s.children("additionalProperties"))
	case named:
		d.write(name)
	case s["type"] != nil:
		d.literal(s["type"])
	case len(variants) == 0:
		d.write("any")
	}
}

func (d *declaration) describe(s schema) {
	description, _ := s["description"].(string)
	d.comment(description)
}

func (d *declaration) fields(fields schema, required []any) {
	isRequired := map[string]bool{}
	for _, name := range required {
		isRequired[fmt.Sprint(name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := fields.children(name)
		d.describe(field)
		d.write(name)
		if !isRequired[name] {
			d.write("?")
		}
		d.write(": ")
		d.typeOf(field)
		d.write(",")
		if value, ok := field["default"]; ok {
			d.write(" // default: ")
			d.literal(value)
		}
		d.write("\n")
	}
}
