package toolschema

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
)

// An object is JSON that keeps the order of its members, in which a model writes
// its arguments, and the digits of its numbers.
type object struct {
	keys   []string
	values map[string]string // as JSON
}

// objectOf returns the members of value, or none if it is no object.
func objectOf(value gjson.Result) *object {
	o := &object{values: map[string]string{}}
	if value.IsObject() {
		for key, member := range value.ForEach {
			o.set(key.Str, member.Raw)
		}
	}
	return o
}

func (o *object) has(key string) bool         { return o.values[key] != "" }
func (o *object) get(key string) gjson.Result { return gjson.Parse(o.values[key]) }

func (o *object) set(key, value string) {
	if !o.has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// take removes a member and returns it.
func (o *object) take(key string) gjson.Result {
	value := o.get(key)
	if o.has(key) {
		delete(o.values, key)
		o.keys = slices.DeleteFunc(o.keys, func(k string) bool { return k == key })
	}
	return value
}

// describe says in words what a schema can no longer say in keywords.
func (o *object) describe(sentence string) {
	o.set("description", plain.Quote(strings.TrimSpace(o.get("description").Str+" "+sentence)))
}

func (o *object) String() string {
	members := make([]string, len(o.keys))
	for i, key := range o.keys {
		members[i] = plain.Quote(key) + ":" + o.values[key]
	}
	return "{" + strings.Join(members, ",") + "}"
}

func list(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// names returns the strings of a list as JSON, each once.
func names(value gjson.Result) []string {
	set := objectOf(gjson.Result{})
	for _, name := range value.Array() {
		if name.Type == gjson.String {
			set.set(plain.Quote(name.Str), "true")
		}
	}
	return set.keys
}

// Resolve returns what a reference within root points to, if anything.
func Resolve(root gjson.Result, ref string) gjson.Result {
	if ref == "#" {
		return root
	}
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return gjson.Result{}
	}
	for step := range strings.SplitSeq(path, "/") {
		root = root.Get(gjson.Escape(pointerEscapes.Replace(step)))
	}
	return root
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~", "%24", "$", "%20", " ", "%3C", "<", "%3E", ">", "%5B", "[", "%5D", "]")
