package reply

import "unicode/utf8"

// An Outline stands for an unfinished answer in JSON: whatever can follow the one can follow
// the other. It stays short, so checking a further part does not mean reading all the earlier ones.
// The zero value is ready.
type Outline struct {
	text string
	read int // how much of the answer it stands for
}

// Of returns the outline of an answer, which must start with the one that o was last given.
func (o *Outline) Of(answer string) string {
	o.text, o.read = abridged(o.text+answer[o.read:]), len(answer)
	return o.text
}

// earlierMembers stands for all that a list or an object holds before a comma.
var earlierMembers = map[byte]string{'[': `0,`, '{': `"":0,`}

func abridged(text string) string {
	var out []byte
	var open []int // where the contents of each open list, object and string start in out
	escaped := false
	for _, c := range []byte(text) {
		out = append(out, c)
		start, within := 0, byte(0)
		if len(open) > 0 {
			start = open[len(open)-1]
			within = out[start-1]
		}
		switch {
		case escaped:
			escaped = false
		case within == '"' && c != '"':
			escaped = c == '\\'
			if c == ' ' || c >= utf8.RuneSelf { // no escape is under way
				out = out[:start]
			}
		case within == '"', within != 0 && (c == ']' || c == '}'):
			open = open[:len(open)-1]
		case c == '[', c == '{', within != 0 && c == '"':
			open = append(open, len(out))
		case within != 0 && c == ',':
			out = append(out[:start], earlierMembers[within]...)
		}
	}
	return string(out)
}
