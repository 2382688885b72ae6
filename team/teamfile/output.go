package teamfile

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
)

// A validator ignores a keyword that it does not know, so a typo would check nothing.
var (
	schemaKeywords = strings.Fields(`type properties required items enum const description title default examples format pattern
		additionalProperties patternProperties propertyNames minProperties maxProperties dependentRequired dependentSchemas
		prefixItems contains minContains maxContains minItems maxItems uniqueItems minLength maxLength
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf allOf anyOf oneOf not if then else
		unevaluatedItems unevaluatedProperties contentEncoding contentMediaType deprecated readOnly writeOnly $schema $id $comment`)
	holdsSchemas = strings.Fields(`items additionalProperties propertyNames prefixItems contains allOf anyOf oneOf not if then else
		unevaluatedItems unevaluatedProperties`)
	namesSchemas = strings.Fields("properties patternProperties dependentSchemas")
	schemaTypes  = strings.Fields("object array string integer number boolean null")
)

func asWritten(key string) string { return key }

// schema returns a JSON Schema as JSON, with its keys in the file's order.
func (d decoder) schema(n *yaml.Node) outputSchema {
	if n.Kind != yaml.MappingNode {
		d.addf(n.Line, `output takes a JSON Schema, as in "type: object"`)
		return nil
	}
	d.checkSchema(n)
	return outputSchema(d.toJSON(n))
}

func (d decoder) checkSchema(n *yaml.Node) {
	n = resolved(n)
	if n.Kind != yaml.MappingNode {
		for _, inner := range n.Content {
			d.checkSchema(inner)
		}
		return
	}
	for _, e := range d.entries(n, "a schema", asWritten) {
		switch {
		case d.full():
		case slices.Contains([]string{"$ref", "$dynamicRef", "$defs", "definitions"}, e.key):
			// A cycle of references would have the validator recurse for ever.
			d.addf(e.line, "%s is not supported; write the schema out, or repeat a part with a YAML alias", e.key)
		case !slices.Contains(schemaKeywords, e.key):
			d.add(e.line, suggest.Unknown("schema keyword", e.key, schemaKeywords))
		case slices.Contains(holdsSchemas, e.key):
			d.checkSchema(e.value)
		case slices.Contains(namesSchemas, e.key):
			for _, property := range d.entries(e.value, e.key, asWritten) {
				if property.value.Kind == yaml.ScalarNode && property.value.ShortTag() != "!!bool" {
					d.addf(property.line, `%.80q takes a schema, as in "{type: string}"`, property.key)
				}
				d.checkSchema(property.value)
			}
		case e.key == "type":
			for _, t := range append([]*yaml.Node{e.value}, e.value.Content...) {
				if t.Kind == yaml.ScalarNode && isNull(t) {
					d.addf(t.Line, `put quotes around the type "null"`)
				} else if t.Kind == yaml.ScalarNode && !slices.Contains(schemaTypes, t.Value) {
					d.add(t.Line, suggest.Unknown("type", t.Value, schemaTypes))
				}
			}
		}
	}
}

func (d decoder) toJSON(n *yaml.Node) string {
	var parts []string
	n = resolved(n)
	switch {
	case n.Kind == yaml.MappingNode:
		for _, e := range d.entries(n, "a schema", asWritten) {
			parts = append(parts, plain.Quote(e.key)+":"+d.toJSON(e.value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, d.toJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case !d.straight(n) || isNull(n):
		return "null"
	case n.ShortTag() == "!!bool":
		return strings.ToLower(n.Value)
	case n.ShortTag() != "!!str" && json.Valid([]byte(n.Value)):
		return n.Value
	}
	return plain.Quote(n.Value)
}
