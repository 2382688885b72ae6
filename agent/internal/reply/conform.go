package reply

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/internal/toolschema"
)

// A conformer gives values the types that a JSON Schema asks for. It works on their
// text, so that the order of fields and every digit of a number survive.
type conformer struct{ root gjson.Result }

// mostReferences bounds how far a schema is followed for one value: it may be circular.
const mostReferences = 4

var (
	number      = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
	wholeNumber = lazy.Regexp(`^(-?(?:0|[1-9]\d*))(\.0+)?$`)
)

// A choice is one type that a schema allows. An empty kind stands for any.
type choice struct {
	kind   string
	schema gjson.Result
}

func (c conformer) choices(schema gjson.Result, depth int) (all []choice) {
	for _, kind := range schema.Get("type").Array() {
		all = append(all, choice{kind.Str, schema})
	}
	if all != nil {
		return all
	}
	if schema.Get("properties").Exists() {
		return []choice{{"object", schema}}
	}
	branches := firstOf(schema, "anyOf", "oneOf").Array()
	if only := schema.Get("allOf").Array(); len(only) == 1 {
		branches = only
	}
	if ref := schema.Get("$ref"); ref.Exists() {
		branches = []gjson.Result{toolschema.Resolve(c.root, ref.Str)}
	}
	if len(branches) == 0 || depth == mostReferences {
		return []choice{{"", schema}}
	}
	for _, branch := range branches {
		all = append(all, c.choices(branch, depth+1)...)
	}
	return all
}

func (ch choice) takes(value gjson.Result) bool {
	switch ch.kind {
	case "null":
		return value.Type == gjson.Null
	case "boolean":
		return value.IsBool()
	case "string":
		return value.Type == gjson.String
	case "number":
		return value.Type == gjson.Number
	case "integer":
		return value.Type == gjson.Number && !strings.Contains(value.Raw, ".")
	case "array":
		return value.IsArray()
	case "object":
		return value.IsObject()
	}
	return true
}

// taking returns the choices that take value as it is.
func taking(choices []choice, value gjson.Result) []choice {
	return slices.DeleteFunc(slices.Clone(choices), func(ch choice) bool { return !ch.takes(value) })
}

// isPlainlyRight reports whether every field of an object is a declared one, holding a single value of
// the one type that it is declared with. Most calls are, and there is nothing in them to mend.
func isPlainlyRight(object, schema gjson.Result) bool {
	properties := schema.Get("properties")
	right := schema.Get("type").Str == "object"
	object.ForEach(func(key, field gjson.Result) bool {
		property := properties.Get(gjson.Escape(key.Str))
		kind := property.Get("type").Str
		right = right && kind != "" && field.Type != gjson.JSON && choice{kind: kind}.takes(field) && !property.Get("enum").Exists()
		return right
	})
	return right
}

// conform returns the text of value, converted if schema refuses it and there is one way to mend that.
func (c conformer) conform(value, schema gjson.Result) string {
	choices := c.choices(schema, 0)
	if len(taking(choices, value)) == 0 {
		var readings []string
		for _, ch := range choices {
			if text := converted(value, ch.kind); text != "" && !slices.Contains(readings, text) {
				readings = append(readings, text)
			}
		}
		if len(readings) == 0 && c.isOneItem(value, choices) {
			readings = []string{"[" + value.Raw + "]"}
		}
		if len(readings) == 1 {
			value = gjson.Parse(readings[0])
		}
	}
	switch fitting := taking(choices, value); {
	case len(fitting) != 1 || fitting[0].kind == "":
		return value.Raw
	case value.IsObject():
		return c.object(value, fitting[0].schema)
	case value.IsArray():
		return c.list(value, fitting[0].schema.Get("items"))
	default:
		return enumerated(value, fitting[0].schema)
	}
}

// converted returns value as another kind, or "" if it is not plainly one.
func converted(value gjson.Result, kind string) string {
	text := value.Raw
	if value.Type == gjson.String {
		text = strings.TrimSpace(value.Str)
	}
	switch kind {
	case "boolean":
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return lower
		}
	case "integer":
		if groups := wholeNumber().FindStringSubmatch(text); groups != nil {
			return groups[1]
		}
	case "number":
		return number().FindString(text)
	case "string":
		if value.Type == gjson.Number || value.IsBool() {
			return `"` + text + `"`
		}
	case "array", "object":
		text = strict(text)
		if json.Valid([]byte(text)) && (choice{kind: kind}).takes(gjson.Parse(text)) {
			return text
		}
	}
	return ""
}

// isOneItem reports whether value can only be the single item of a list that choices ask for.
func (c conformer) isOneItem(value gjson.Result, choices []choice) bool {
	if value.String() == "" || isNothing(value) || strings.ContainsAny(value.Str, ",;[ \n") {
		return false // it may be none, or several
	}
	return slices.ContainsFunc(choices, func(ch choice) bool {
		return ch.kind == "array" && len(taking(c.choices(ch.schema.Get("items"), 0), value)) > 0
	})
}

// isNothing reports whether value is one of the ways in which models leave a field out.
func isNothing(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Type == gjson.String && slices.Contains([]string{"", "null", "None"}, value.Str)
}

func (c conformer) object(value, schema gjson.Result) string {
	properties, others := schema.Get("properties").Map(), schema.Get("additionalProperties")
	required, given := schema.Get("required").Array(), value.Map()
	var fields []string
	changed := false
	value.ForEach(func(key, field gjson.Result) bool {
		name, label := key.Str, key.Raw
		if meant := meantField(name, properties, given); meant != "" && others.Type == gjson.False && others.Exists() {
			name, label, given[meant] = meant, string(gjson.AppendJSONString(nil, meant)), field
		}
		property, declared := properties[name]
		if !declared {
			property = others
		}
		optional := declared && !slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == name })
		if optional && isNothing(field) && len(taking(c.choices(property, 0), field)) == 0 {
			changed = true
			return true
		}
		text := c.conform(field, property)
		changed = changed || text != field.Raw || label != key.Raw
		fields = append(fields, label+":"+text)
		return true
	})
	if !changed {
		return value.Raw
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// meantField returns the one absent property that an unknown name spells differently, or "".
func meantField(name string, properties, given map[string]gjson.Result) (meant string) {
	if properties[name].Exists() {
		return ""
	}
	for property := range properties {
		if !sameName(property, name) {
			continue
		}
		if meant != "" || given[property].Exists() {
			return ""
		}
		meant = property
	}
	return meant
}

func (c conformer) list(value, itemSchema gjson.Result) string {
	if !itemSchema.IsObject() {
		return value.Raw
	}
	var items []string
	changed := false
	for _, item := range value.Array() {
		text := c.conform(item, itemSchema)
		items, changed = append(items, text), changed || text != item.Raw
	}
	if !changed {
		return value.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

// enumerated returns the one listed string from which value differs only in case, or else value.
func enumerated(value, schema gjson.Result) string {
	alike := slices.DeleteFunc(schema.Get("enum").Array(), func(option gjson.Result) bool {
		return value.Str == "" || !strings.EqualFold(option.Str, value.Str)
	})
	if len(alike) == 1 && alike[0].Str != value.Str {
		return alike[0].Raw
	}
	return value.Raw
}
