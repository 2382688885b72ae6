package toolschema

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
)

// maxParts bounds the schemas that are merged into the top, since references may go round in a circle.
const maxParts = 1000

// flatten returns a schema for an object with its reference, allOf, anyOf and oneOf merged in.
func flatten(root, schema gjson.Result, budget *int) *object {
	s := objectOf(schema)
	parts := s.take("allOf").Array()
	if ref := s.take("$ref"); ref.Exists() {
		parts = append(parts, Resolve(root, ref.Str))
	}
	flat := func(parts []gjson.Result) (all []*object) {
		for _, part := range parts {
			if *budget > 0 && part.Get("type").Str != "null" {
				*budget--
				all = append(all, flatten(root, part, budget))
			}
		}
		return all
	}
	oneOf, anyOf := s.take("oneOf").Array(), s.take("anyOf").Array()
	for _, part := range flat(parts) {
		addPart(s, part)
	}
	addChoice(s, flat(oneOf), "exactly one")
	addChoice(s, flat(anyOf), "at least one")
	return s
}

// addPart adds a schema that the arguments must match as well.
func addPart(s, part *object) {
	properties, more := objectOf(s.get("properties")), objectOf(part.take("properties"))
	for _, name := range more.keys {
		property, also := objectOf(properties.get(name)), objectOf(more.get(name))
		addMissing(property, also)
		properties.set(name, property.String())
	}
	s.set("properties", properties.String())
	require(s, names(part.take("required")))
	if description := part.take("description").Str; description != "" && !strings.Contains(s.get("description").Str, description) {
		s.describe(description)
	}
	part.take("additionalProperties") // it knew only its own
	addMissing(s, part)
}

func addMissing(s, from *object) {
	for _, key := range from.keys {
		if !s.has(key) {
			s.set(key, from.values[key])
		}
	}
}

func require(s *object, more []string) {
	if len(more) > 0 {
		s.set("required", list(names(gjson.Parse(list(append(names(s.get("required")), more...))))))
	}
}

// addChoice adds the properties of all the alternatives, requires what each of them does, and describes the choice.
func addChoice(s *object, alternatives []*object, howMany string) {
	if len(alternatives) == 0 {
		return
	}
	forms := map[string][]string{} // of each property
	var order, summaries []string
	always := names(alternatives[0].get("required"))
	for _, alternative := range alternatives {
		required, properties := names(alternative.get("required")), objectOf(alternative.get("properties"))
		always = slices.DeleteFunc(always, func(name string) bool { return !slices.Contains(required, name) })
		for _, name := range properties.keys {
			if forms[name] == nil {
				order = append(order, name)
			}
			if !slices.Contains(forms[name], properties.values[name]) {
				forms[name] = append(forms[name], properties.values[name])
			}
		}
		summaries = append(summaries, summary(alternative))
	}
	properties := objectOf(s.get("properties"))
	for _, name := range order {
		switch {
		case properties.has(name):
		case len(forms[name]) == 1:
			properties.set(name, forms[name][0])
		default:
			properties.set(name, `{"anyOf":`+list(forms[name])+`}`)
		}
	}
	s.set("properties", properties.String())
	require(s, always)
	if len(alternatives) > 1 {
		s.describe("The arguments must fit " + howMany + " of these forms: " + strings.Join(summaries, "; ") + ".")
	}
}

// summary names an alternative's arguments, as in (kind = "file", path, optional mode).
func summary(alternative *object) string {
	required, properties := names(alternative.get("required")), objectOf(alternative.get("properties"))
	var arguments []string
	for _, name := range properties.keys {
		argument, property := name, properties.get(name)
		if !slices.Contains(required, plain.Quote(name)) {
			argument = "optional " + name
		}
		if fixed := property.Get("const"); fixed.Exists() {
			argument += " = " + fixed.Raw
		} else if property.Get("enum.#").Int() == 1 {
			argument += " = " + property.Get("enum.0").Raw
		}
		arguments = append(arguments, argument)
	}
	for _, quoted := range required {
		if name := gjson.Parse(quoted).Str; !properties.has(name) {
			arguments = append(arguments, name)
		}
	}
	return strings.TrimSpace("(" + strings.Join(arguments, ", ") + ") " + alternative.get("description").Str)
}
