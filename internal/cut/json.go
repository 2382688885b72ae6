package cut

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxDepth  = 24 // a value nested deeper is cut as text
	maxRecord = 64 // an object with more members is a collection, whose keys matter less

	leastQuoted = 4 // markers' worth of room, below which a value cut as text says no more than its stub

	gapKey    = `"…":` // holds the marker in an object
	jsonSpace = " \t\r\n"
	bom       = "\ufeff"
)

// A container is an array, an object, or the lines of JSON Lines.
type container struct {
	span
	noun    string
	members []member
	record  bool // every member matters: cut their values before leaving any out

	separator     string
	before, after string // make a marker into a member
}

// A member runs from the end of the one before it, so it has its comma and its key.
type member struct {
	span
	value int // where its value starts
}

func (k *container) add(value span) {
	start := k.start
	if len(k.members) > 0 {
		start = k.members[len(k.members)-1].end
	}
	k.members = append(k.members, member{span{start, value.end}, value.start})
}

// jsonValue trims s to the object, array or string that it holds, if it holds one.
func jsonValue(text string, s span) (span, bool) {
	value := strings.TrimLeft(text[s.start:s.end], jsonSpace)
	s.start = s.end - len(value)
	value = strings.TrimRight(value, jsonSpace)
	s.end = s.start + len(value)
	return s, value != "" && strings.ContainsAny(value[:1], `{["`) && json.Valid([]byte(value))
}

// jsonLines reads s as JSON Lines: an object or an array on each line that is not blank.
func jsonLines(text string, s span) (container, bool) {
	k := container{span: span{0, s.end}, noun: "lines", separator: "\n"}
	for line := range strings.Lines(text[s.start:s.end]) {
		value, ok := jsonValue(text, span{s.start, s.start + len(line)})
		s.start += len(line)
		if value.start == value.end {
			continue
		}
		if !ok || text[value.start] == '"' {
			return k, false
		}
		k.add(value)
		k.before, k.after = wrapping(text[value.start])
	}
	return k, len(k.members) > 1
}

// inside returns what is between the brackets of an array or an object.
func (c *cutter) inside(s span) container {
	k := container{span: span{s.start + 1, s.end - 1}, noun: "items", separator: ",", before: `"`, after: `"`}
	gjson.Parse(c.of(s)).ForEach(func(_, value gjson.Result) bool {
		k.add(span{s.start + value.Index, s.start + value.Index + len(value.Raw)})
		return true
	})
	if c.text[s.start] == '{' {
		k.noun, k.before, k.record = "members", gapKey+`"`, len(k.members) <= maxRecord
	}
	return k
}

// wrapping returns what makes a marker into a value of the kind that starts with first.
func wrapping(first byte) (before, after string) {
	switch first {
	case '{':
		return "{" + gapKey + `"`, `"}`
	case '[':
		return `["`, `"]`
	}
	return `"`, `"`
}

// stub returns the shortest stand-in for a value.
func (c *cutter) stub(first byte, size int) string {
	before, after := wrapping(first)
	return before + c.briefMarker(size) + after
}

// document cuts a text that is one JSON value.
func (c *cutter) document(root span) string {
	lead := c.text[:root.start]
	return c.fitOr(c.stub(c.text[root.start], c.total), func(room int) string {
		return lead + c.value(root, room, 0)
	})
}

// value cuts a JSON value that is too large for room.
func (c *cutter) value(s span, room, depth int) string {
	first := c.text[s.start]
	switch {
	case first == '"' && room > c.markerSize():
		return `"` + c.characters(span{s.start + 1, s.end - 1}, room) + `"`
	case (first == '[' || first == '{') && depth < maxDepth:
		k := c.inside(s)
		if out := c.container(k, room-2, depth); out != "" {
			return string(first) + out + c.text[s.end-1:s.end]
		}
	}
	if first == '"' || room < leastQuoted*c.markerSize() {
		return c.stub(first, c.size(s))
	}
	return c.quoted(s, room)
}

// quoted cuts an array or an object that has no member to keep, as a string inside one.
func (c *cutter) quoted(s span, room int) string {
	head, tail := c.ends(c.of(s), room-c.markerSize(), "\n")
	total := c.size(s)
	marker := c.tokenMarker(total-c.Counter.Count(head)-c.Counter.Count(tail), total, s.start+len(head))
	escaped, _ := json.Marshal(head + marker + tail) // a string always encodes
	before, after := wrapping(c.text[s.start])
	return before + string(escaped[1:len(escaped)-1]) + after
}

// characters cuts the inside of a JSON string.
func (c *cutter) characters(s span, room int) string {
	text := c.of(s)
	head, tail := c.ends(text, room-c.markerSize(), `\n`)
	head = text[:escapeAt(text, len(head)).start]
	tail = text[escapeAt(text, len(text)-len(tail)).end:]

	total := c.size(s)
	return head + c.tokenMarker(total-c.Counter.Count(head)-c.Counter.Count(tail), total, s.start+len(head)) + tail
}

// escapeAt returns the escape that a cut before text[at] would split, or an empty
// span at that place. A surrogate pair is one escape.
func escapeAt(text string, at int) span {
	for end := 0; end < at; {
		i := strings.IndexByte(text[end:at], '\\')
		if i < 0 {
			break
		}
		start := end + i
		switch rest := text[start:]; {
		case rest[1] != 'u':
			end = start + len(`\n`)
		case isHighSurrogate(rest[2:6]) && strings.HasPrefix(rest[6:], `\u`):
			end = start + len(`\ud83d\ude00`)
		default:
			end = start + len(`\u0000`)
		}
		if end > at {
			return span{start, end}
		}
	}
	return span{at, at}
}

func isHighSurrogate(hex string) bool {
	hex = strings.ToLower(hex)
	return hex >= "d800" && hex < "dc00"
}
