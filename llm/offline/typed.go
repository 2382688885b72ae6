package offline

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

const (
	maxSchemaDepth = 8
	maxFiller      = 100 // items or characters added to reach a minimum
)

// A schema is the part of JSON Schema that the rules can honour. They do not try to
// match a pattern or a format.
type schema struct {
	Ref         string             `json:"$ref"`
	Defs        map[string]*schema `json:"$defs"`
	Definitions map[string]*schema
	AnyOf       []*schema
	OneOf       []*schema

	Type       json.RawMessage // a name, or a list of them
	Const      json.RawMessage
	Enum       []json.RawMessage
	Properties map[string]*schema
	Required   []string
	Items      *schema

	MinItems, MinLength int
	MaxItems, MaxLength *int
	Minimum, Maximum    *float64
}

func (s *schema) is(kind string) bool { return strings.Contains(string(s.Type), `"`+kind+`"`) }

// fill answers in the schema that text starts with. A list gets an item for each
// finding, and a field gets what its name suggests.
func (w *work) fill(text string) string {
	var root schema
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&root) // a part that is not an object, such as true, takes anything
	return toJSON(filler{w, &root}.value(&root, "", nil, 0))
}

type filler struct {
	*work
	root *schema
}

// value returns a field's value. Within a list it is about one finding, and outside about all.
func (f filler) value(s *schema, name string, about *finding, depth int) any {
	switch {
	case s == nil:
		return f.text(&schema{}, name, about)
	case depth > maxSchemaDepth:
		return nil
	case s.Ref != "":
		key := s.Ref[strings.LastIndexByte(s.Ref, '/')+1:]
		return f.value(cmp.Or(f.root.Defs[key], f.root.Definitions[key], f.root), name, about, depth+1)
	case s.Const != nil:
		return s.Const
	case len(s.Enum) > 0:
		return f.choice(s, about)
	case len(s.AnyOf)+len(s.OneOf) > 0:
		return f.value(slices.Concat(s.AnyOf, s.OneOf)[0], name, about, depth+1)
	case s.is("object") || s.Properties != nil:
		object := map[string]any{}
		for key, property := range s.Properties {
			if depth < maxSchemaDepth/2 || slices.Contains(s.Required, key) {
				object[key] = f.value(property, strings.ToLower(key), about, depth+1)
			}
		}
		return object
	case s.is("array"):
		return f.list(s, name, about, depth)
	case s.is("boolean"):
		return f.approved || !f.reviews() && len(f.findings) > 0 && mentions(name, "found has_ match") > 0
	case s.is("integer") || s.is("number"):
		return f.figure(s, name, about)
	}
	return f.text(s, name, about)
}

func (f filler) list(s *schema, name string, about *finding, depth int) []any {
	findings := f.findings
	if about != nil {
		findings = []finding{*about}
	}
	if depth >= maxSchemaDepth/2 {
		findings = nil
	}
	items, seen := []any{}, map[string]bool{}
	for _, one := range findings {
		item := f.value(s.Items, name, &one, depth+1)
		if text := toJSON(item); !seen[text] && (s.MaxItems == nil || len(items) < *s.MaxItems) {
			items, seen[text] = append(items, item), true
		}
	}
	for len(items) < min(s.MinItems, maxFiller) && depth < maxSchemaDepth/2 {
		items = append(items, f.value(s.Items, name, &finding{why: "the rules found nothing more"}, depth+1))
	}
	return items
}

// subject returns the finding that a field is about: its own, or the best.
func (f filler) subject(about *finding) finding {
	if about == nil && len(f.findings) > 0 {
		return f.findings[0]
	}
	return *cmp.Or(about, &finding{})
}

func severity(score int) string { return []string{"low", "medium", "high"}[max(0, score-1)/3] }

func (f filler) choice(s *schema, about *finding) json.RawMessage {
	wanted := toJSON(severity(f.subject(about).score))
	return s.Enum[max(0, slices.IndexFunc(s.Enum, func(v json.RawMessage) bool { return strings.EqualFold(string(v), wanted) }))]
}

func (f filler) figure(s *schema, name string, about *finding) float64 {
	n := 0
	switch subject := f.subject(about); {
	case strings.Contains(name, "line"):
		_, n = subject.cites()
	case mentions(name, "score severity priority") > 0:
		n = subject.score
	case strings.Contains(name, "count") && about == nil:
		n = len(f.findings)
	}
	return min(max(float64(n), *cmp.Or(s.Minimum, new(math.Inf(-1)))), *cmp.Or(s.Maximum, new(math.Inf(1))))
}

func (f filler) text(s *schema, name string, about *finding) (text string) {
	subject := f.subject(about)
	name = strings.ReplaceAll(name, "_", " ")
	switch {
	case mentions(name, "path file table") > 0:
		text, _ = subject.cites()
	case mentions(name, "location where citation source") > 0:
		text = subject.where
	case mentions(name, "quote evidence snippet excerpt sql") > 0:
		text = subject.quote
	case mentions(name, "severity priority level") > 0:
		text = severity(subject.score)
	case about == nil:
		text = f.prose()
	case mentions(name, "title problem reason why description message summary") > 0 || subject.where == "":
		text = subject.why
	default:
		text = subject.where + ": " + subject.why
	}
	runes := []rune(text + strings.Repeat(" ", max(0, min(s.MinLength, maxFiller)-len([]rune(text)))))
	return string(runes[:max(0, min(len(runes), *cmp.Or(s.MaxLength, new(math.MaxInt))))])
}
