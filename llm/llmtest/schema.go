package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// checkOpenAISchemas refuses the schemas that both OpenAI APIs do, outside strict mode.
func checkOpenAISchemas(tools []*llm.ToolSpec) error {
	for _, tool := range tools {
		top := decodeSchema(tool.Schema)
		fault := schemaFault(top, true)
		switch {
		case len(top) == 0: // it has no parameters
		case top["type"] != "object" || hasAny(top, "oneOf", "anyOf", "allOf", "enum", "not"):
			fault = "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level"
		case !hasAny(top, "properties"):
			fault = "object schema missing properties"
		}
		if fault != "" {
			return rejected("Invalid schema for function '%s': %s.", tool.Name, fault)
		}
	}
	return nil
}

var propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func checkAnthropicSchemas(tools []*llm.ToolSpec) error {
	for i, tool := range tools {
		top := decodeSchema(tool.Schema)
		fault := schemaFault(top, false)
		properties, _ := top["properties"].(map[string]any)
		switch {
		case top["type"] != "object":
			fault = "type should be 'object'"
		case hasAny(top, "oneOf", "anyOf", "allOf"):
			fault = "input_schema does not support oneOf, allOf, or anyOf at the top level"
		case slices.ContainsFunc(slices.Collect(maps.Keys(properties)), func(key string) bool { return !propertyKey.MatchString(key) }):
			fault = fmt.Sprintf("Property keys should match pattern '%s'", propertyKey)
		}
		if fault != "" {
			return rejected("tools.%d.custom.input_schema: %s", i, fault)
		}
	}
	return nil
}

func decodeSchema(schema json.RawMessage) (top map[string]any) {
	_ = json.Unmarshal(schema, &top) // Check refuses what is no object
	return top
}

func hasAny(schema object, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		_, ok := schema[keyword]
		return ok
	})
}

var schemaTypes = []any{"object", "array", "string", "number", "integer", "boolean", "null"}

// schemaFault says how a schema, or one within it, is not valid JSON Schema.
func schemaFault(value any, needsItems bool) string {
	schema, isObject := value.(map[string]any)
	if _, isBool := value.(bool); !isObject && !isBool {
		return fmt.Sprintf("%v is not of type 'object', 'boolean'", value)
	}
	var parts []any
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		value, valid := schema[keyword], true
		list, isList := value.([]any)
		switch keyword {
		case "type":
			if !isList {
				list = []any{value}
			}
			valid = !slices.ContainsFunc(list, func(name any) bool { return !slices.Contains(schemaTypes, name) })
			if needsItems && slices.Contains(list, "array") && !hasAny(schema, "items") {
				return "array schema missing items"
			}
		case "properties", "$defs", "definitions":
			var named map[string]any
			named, valid = value.(map[string]any)
			parts = slices.AppendSeq(parts, maps.Values(named))
		case "items", "additionalProperties", "not":
			parts = append(parts, value)
		case "anyOf", "oneOf", "allOf", "prefixItems":
			parts, valid = append(parts, list...), len(list) > 0
		case "required", "enum":
			valid = isList
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			_, valid = value.(float64)
		case "description", "title", "pattern":
			_, valid = value.(string)
		}
		if !valid {
			return fmt.Sprintf("%v is not valid under '%s'", value, keyword)
		}
	}
	for _, part := range parts {
		if fault := schemaFault(part, needsItems); fault != "" {
			return fault
		}
	}
	return ""
}
