package teamfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/team"
)

// A literal is a value to compare with: a text, a number, true or false.
type literal string

// equals compares by the type of a decoded JSON value, so that 1 is 1.0 only where that is a number.
func (l literal) equals(value any) bool {
	switch value := value.(type) {
	case string:
		return string(l) == value
	case bool:
		return strings.EqualFold(string(l), strconv.FormatBool(value))
	case float64:
		x, err := strconv.ParseFloat(string(l), 64)
		return err == nil && x == value
	}
	return false
}

func (w *whenSpec) path() []string {
	if w.Field.text == "" {
		return nil
	}
	return strings.Split(w.Field.text, ".")
}

func (w *whenSpec) condition() team.Condition {
	if w == nil {
		return nil
	}
	return team.If(w.Role.text, w.holds)
}

// holds reports whether a decoded result passes every test. A missing field passes only is_not.
func (w *whenSpec) holds(value any) bool {
	for _, key := range w.path() {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	equal := func(l literal) bool { return l.equals(value) }
	x, isNumber := value.(float64)
	return (!w.sets("is") || slices.ContainsFunc(w.Is, equal)) && !slices.ContainsFunc(w.IsNot, equal) &&
		(w.Above == nil || isNumber && x > *w.Above) && (w.Below == nil || isNumber && x < *w.Below)
}

// needs returns the roles that a member waits for, with the one that its condition reads.
func (m *memberSpec) needs() []string {
	needs := texts(m.Needs)
	if m.When != nil && !slices.Contains(needs, m.When.Role.text) {
		needs = append(needs, m.When.Role.text)
	}
	return needs
}

// when checks a condition against the schema of the result that it reads, since a
// misspelt field or value would leave the member out of every run without a word.
func (c *checker) when(t *teamSpec, w *whenSpec, roles map[string]int) {
	if w == nil || c.full() {
		return
	}
	at := slices.IndexFunc(t.Members, func(m *memberSpec) bool { return m.Role.text == w.Role.text })
	if at < 0 {
		c.add(w.lineOf("role"), suggest.Unknown("role", w.Role.text, slices.Sorted(maps.Keys(roles))))
		return
	}
	source := t.Members[at]
	output := source.Output
	if output == nil && source.Team != nil {
		output = source.Team.Output
	}
	switch {
	case len(w.Is)+len(w.IsNot) == 0 && !w.sets("above") && !w.sets("below"):
		c.addf(w.line, "when needs one of is, is_not, above and below")
	case source.sets("items") || source.sets("items_from"):
		c.addf(w.lineOf("role"), "%.80q has items, so its result is a list; when reads one value", w.Role.text)
	case output == nil:
		c.addf(w.lineOf("role"), "when reads a typed result, so give %.80q an output", w.Role.text)
	default:
		c.add(cmp.Or(w.Field.line, w.line), w.checkAgainst(json.RawMessage(output)))
	}
}

// A valueSchema is as much of a JSON Schema as says what a condition can find.
type valueSchema struct {
	Type       any                        `json:"type"` // a name, or a list of them
	Enum       []any                      `json:"enum"`
	Properties map[string]json.RawMessage `json:"properties"`
}

func (w *whenSpec) checkAgainst(output json.RawMessage) error {
	read := func(text json.RawMessage) (s valueSchema) {
		_ = json.Unmarshal(text, &s) // "true" is a schema too, and rules nothing out
		return s
	}
	schema := read(output)
	for _, key := range w.path() {
		if schema.Properties[key] == nil {
			return fmt.Errorf("the output of %.80q: %w", w.Role.text, suggest.Unknown("field", key, slices.Sorted(maps.Keys(schema.Properties))))
		}
		schema = read(schema.Properties[key])
	}
	switch kind, _ := schema.Type.(string); {
	case kind == "object" || kind == "array":
		return fmt.Errorf("when compares a text, a number or a boolean, and this is an %s; name one with field", kind)
	case (kind == "string" || kind == "boolean") && (w.sets("above") || w.sets("below")):
		return fmt.Errorf("above and below compare numbers, and this is a %s", kind)
	case kind == "boolean":
		schema.Enum = []any{true, false}
	}
	for _, l := range slices.Concat(w.Is, w.IsNot) {
		if schema.Enum != nil && !slices.ContainsFunc(schema.Enum, l.equals) {
			var values []string
			for _, value := range schema.Enum {
				values = append(values, fmt.Sprint(value))
			}
			return suggest.Unknown("value", string(l), values)
		}
		if _, err := strconv.ParseFloat(string(l), 64); err != nil && (schema.Type == "number" || schema.Type == "integer") {
			return fmt.Errorf("%.80q is compared with a number, and is none", l)
		}
	}
	return nil
}
