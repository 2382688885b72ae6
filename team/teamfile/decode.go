package teamfile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/internal/suggest"
)

// A decoder fills the format's types from YAML. The library's own decoding would lose
// the lines, and could not suggest a key.
type decoder struct{ *faults }

func decodeDocument(root *yaml.Node, doc *document, faults *faults) {
	decoder{faults}.value(root, reflect.ValueOf(doc).Elem(), field{key: "the file"})
}

func (d decoder) value(n *yaml.Node, to reflect.Value, f field) {
	if d.full() {
		return
	}
	n = resolved(n)
	switch kind := to.Kind(); {
	case to.Type() == reflect.TypeFor[outputSchema]():
		to.SetBytes(d.schema(n))
	case to.Type() == reflect.TypeFor[map[string]any]():
		to.Set(reflect.ValueOf(d.verbatim(n, f)))
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		d.value(n, to.Elem(), f)
	case kind == reflect.Slice:
		d.sequence(n, to, f)
	case kind == reflect.Map:
		d.named(n, to, f)
	case kind == reflect.Struct && to.Type() != reflect.TypeFor[name]():
		d.mapping(n, to, f)
	case n.Kind == yaml.MappingNode:
		d.addf(n.Line, `%s takes a single value here; put quotes around a text that holds ": " or starts with "{"`, f.key)
	case n.Kind != yaml.ScalarNode:
		d.addf(n.Line, "%s takes a single value here, not a list", f.key)
	case d.straight(n):
		d.add(n.Line, setScalar(n, to, f))
	}
}

// straight refuses what YAML would read otherwise than it looks.
func (d decoder) straight(n *yaml.Node) bool {
	switch {
	case n.Style == 0 && strings.IndexAny(n.Value, curlyQuotes) == 0:
		d.addf(n.Line, "this starts with a curly quote; type straight ones, or put straight ones around it")
	case n.Style&yaml.TaggedStyle != 0 && n.ShortTag() != "!!str":
		d.addf(n.Line, `tags such as %.40q are not read; put quotes around a text that starts with "!"`, n.Tag)
	default:
		return true
	}
	return false
}

func (d decoder) within(n *yaml.Node, size int, f field) bool {
	most, err := strconv.Atoi(f.Tag.Get("max"))
	if err == nil && size > most {
		d.addf(n.Line, "%s has %d entries, and may have %d", f.key, size, most)
		return false
	}
	return true
}

// sequence takes a lone value for a list of one.
func (d decoder) sequence(n *yaml.Node, to reflect.Value, f field) {
	items := n.Content
	switch {
	case n.Kind == yaml.ScalarNode:
		items = []*yaml.Node{n}
	case n.Kind != yaml.SequenceNode:
		d.addf(n.Line, `%s takes a list: start each entry with "- ", and put quotes around a text that holds ": "`, f.key)
		return
	}
	if !d.within(n, len(items), f) {
		return
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		if isNull(resolved(item)) {
			d.addf(item.Line, "%s has an empty entry", f.key)
			continue
		}
		d.value(item, to.Index(i), f)
	}
}

// named reads a mapping whose keys are the user's own.
func (d decoder) named(n *yaml.Node, to reflect.Value, f field) {
	entries := d.entries(n, f.key, strings.TrimSpace)
	if !d.within(n, len(entries), f) {
		return
	}
	to.Set(reflect.MakeMap(to.Type()))
	for _, e := range entries {
		if isNull(e.value) {
			d.addf(e.line, "%.80q has no value", e.key)
			continue
		}
		value := reflect.New(to.Type().Elem()).Elem()
		d.value(e.value, value, field{key: fmt.Sprintf("%.80q", e.key)})
		to.SetMapIndex(reflect.ValueOf(e.key), value)
	}
}

func (d decoder) mapping(n *yaml.Node, to reflect.Value, of field) {
	fields, before := fieldsOf(to.Type()), len(d.list)
	at := new(position)
	if mapping, ok := to.Addr().Interface().(interface{ where() *position }); ok {
		at = mapping.where()
	}
	at.line, at.keys = n.Line, map[string]int{}

	var entries []entry
	if short := slices.IndexFunc(fields, func(f field) bool { return f.short }); short >= 0 && n.Kind == yaml.ScalarNode {
		entries = []entry{{fields[short].key, n.Line, n}}
	} else {
		entries = d.entries(n, of.key, suggest.Normalize)
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	for _, e := range entries {
		switch i := slices.Index(keys, e.key); {
		case d.full():
		case i < 0:
			d.add(e.line, suggest.Unknown("key", e.key, keys))
		case !isNull(e.value):
			at.keys[e.key] = e.line
			d.value(e.value, to.FieldByIndex(fields[i].Index), fields[i])
		}
	}
	for _, f := range fields {
		if f.required && !at.sets(f.key) && len(d.list) == before {
			d.addf(n.Line, "%s lacks %s", of.key, f.key)
		}
	}
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries returns a mapping's own entries, and then those that "<<" merges in.
func (d decoder) entries(n *yaml.Node, what string, normal func(string) string) (entries []entry) {
	if n.Kind != yaml.MappingNode {
		d.addf(n.Line, `%s takes keys with values, as in "key: value"`, what)
		return nil
	}
	var merged []*yaml.Node
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := resolved(pair[0]), resolved(pair[1])
		switch text := normal(key.Value); {
		case key.Kind != yaml.ScalarNode:
			d.addf(key.Line, `a key must be a text; put quotes around a value that starts with "{"`)
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case seen[text] > 0:
			d.addf(key.Line, "the key %.80q is already set on line %d", text, seen[text])
		case d.straight(key):
			seen[text] = key.Line
			entries = append(entries, entry{text, key.Line, value})
		}
	}
	for _, source := range merged {
		for _, e := range d.entries(resolved(source), "<<", normal) {
			if seen[e.key] == 0 {
				seen[e.key], entries = e.line, append(entries, e)
			}
		}
	}
	return entries
}
