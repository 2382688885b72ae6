// Package cut shortens texts to a number of tokens. Every cut says how much it
// left out and how to get it back. JSON stays valid, and a table keeps its header.
package cut

import (
	"encoding/json"
	"strings"

	"github.com/agentteam/agentteam/llm/tokens"
)

// A Limit says how much of a text may stay, and where the whole of it is kept.
type Limit struct {
	Tokens  int
	Counter *tokens.Counter // nil counts in o200k_base
	Handle  int             // the log entry that holds the whole text; at zero, no marker names recall
	Base    int             // the text's byte offset within that entry
}

// Start returns text if it fits, and otherwise its start and a marker, together
// within the limit. A table keeps rows from both ends all the same.
//
// If the limit is too small for that, the result is over it: the shortest useful
// marker, or text if that is shorter still.
func Start(text string, l Limit) string {
	return newCutter(text, l, false).shorten()
}

// StartEnd is like [Start], and gives half of the room to the end of text.
func StartEnd(text string, l Limit) string {
	return newCutter(text, l, true).shorten()
}

// Table takes any text for a table. If it has over 20 rows, header included, Table
// keeps the header and five rows from each end even if all would fit. Otherwise it
// is [StartEnd].
func Table(text string, l Limit) string {
	c := newCutter(text, l, true)
	if t := readTable(text); len(t.rows) > longTable {
		if out, ok := c.table(t, sampleRows); ok {
			return out
		}
	}
	return c.shorten()
}

// Arguments is like [StartEnd] for the arguments of a tool call. The result is
// always a JSON object: text that is not one becomes a string in an object.
func Arguments(arguments string, l Limit) string {
	c := newCutter(arguments, l, true)
	root, ok := jsonValue(arguments, span{0, len(arguments)})
	switch {
	case ok && arguments[root.start] == '{':
		if c.total <= l.Tokens {
			return arguments
		}
		return c.document(root)
	case strings.TrimSpace(arguments) == "":
		return "{}"
	}

	out, ok := c.fit(func(room int) string {
		text := arguments
		if c.total > room {
			text = c.plain(room)
		}
		quoted, _ := json.Marshal(text) // a string always encodes
		return "{" + gapKey + string(quoted) + "}"
	})
	if !ok {
		return c.stub('{', c.total)
	}
	return out
}

// The part of its room that a cut may leave unused, as one in so many.
const (
	tableSlack = 4 // to keep rows whole
	lineSlack  = 8 // to stop at a line break
)

// A span is a range of bytes in the text.
type span struct{ start, end int }

// A cutter makes one cut of one text.
type cutter struct {
	Limit
	text     string
	total    int // the tokens of text
	bothEnds bool
}

func newCutter(text string, l Limit, bothEnds bool) *cutter {
	if l.Counter == nil {
		l.Counter = tokens.For("")
	}
	return &cutter{l, text, l.Counter.Count(text), bothEnds}
}

func (c *cutter) of(s span) string { return c.text[s.start:s.end] }

// size returns the tokens of s. For most of the text, it counts the rest and subtracts.
func (c *cutter) size(s span) int {
	if s.end-s.start <= len(c.text)/2 {
		return c.Counter.Count(c.of(s))
	}
	return max(1, c.total-c.Counter.Count(c.text[:s.start])-c.Counter.Count(c.text[s.end:]))
}

func (c *cutter) shorten() string {
	if c.total <= c.Tokens {
		return c.text
	}
	body := span{len(c.text) - len(strings.TrimPrefix(c.text, bom)), len(c.text)}
	if root, ok := jsonValue(c.text, body); ok {
		return c.document(root)
	}
	if lines, ok := jsonLines(c.text, body); ok {
		return c.fitOr(c.stub(c.text[lines.members[0].value], c.total), func(room int) string {
			return c.container(lines, room, 0)
		})
	}
	if t, ok := detectTable(c.text); ok {
		// Rows so long that whole ones leave much of the room empty are cut as text.
		if out, ok := c.table(t, len(t.rows)); ok && c.Counter.Count(out) >= c.Tokens*(tableSlack-1)/tableSlack {
			return out
		}
	}
	return c.fitOr(c.briefMarker(c.total), c.plain)
}

// fit calls render with less and less room until the result is within the limit.
// The parts of a text can count a little more together than apart. Render returns
// "" to give up.
func (c *cutter) fit(render func(room int) string) (string, bool) {
	for room, step := c.Tokens, 1; room > 0; step *= 2 {
		out := render(room)
		if out == "" {
			break
		}
		size := c.Counter.Count(out)
		if size <= c.Tokens {
			return c.fill(out, size, room, render), true
		}
		room = min(room-step, room*c.Tokens/size)
	}
	return "", false
}

// fill tries once more, with more room, if out leaves much of the limit unused.
// The parts of a text can also count less together than apart.
func (c *cutter) fill(out string, size, room int, render func(room int) string) string {
	const enough, aim = 92, 98 // per cent of the limit
	if size*100 >= c.Tokens*enough || size*2 < c.Tokens {
		return out
	}
	fuller := render(room * (c.Tokens * aim / 100) / size)
	if n := c.Counter.Count(fuller); n > size && n <= c.Tokens {
		return fuller
	}
	return out
}

// fitOr falls back to the shorter of marker and the text.
func (c *cutter) fitOr(marker string, render func(room int) string) string {
	if out, ok := c.fit(render); ok {
		return out
	}
	if c.Counter.Count(marker) < c.total {
		return marker
	}
	return c.text
}

// plain cuts the text without regard to its form.
func (c *cutter) plain(room int) string {
	head, tail := c.ends(c.text, room-c.markerSize(), "\n")
	kept := c.Counter.Count(head) + c.Counter.Count(tail)
	marker := c.tokenMarker(c.total-kept, c.total, len(head))
	if head != "" && !strings.HasSuffix(head, "\n") {
		marker = "\n" + marker
	}
	if tail != "" {
		marker += "\n"
	}
	return head + marker + tail
}

// ends returns as much of the ends of text as fits in room. Each gives up to an
// eighth of itself to stop at a line break.
func (c *cutter) ends(text string, room int, lineBreak string) (head, tail string) {
	headRoom := room
	if c.bothEnds {
		headRoom -= room / 2
	}
	head = c.Counter.Head(text, headRoom)
	if i := strings.LastIndex(head, lineBreak); i >= 0 && i+len(lineBreak) >= len(head)*(lineSlack-1)/lineSlack {
		head = head[:i+len(lineBreak)]
	}
	if !c.bothEnds {
		return head, ""
	}

	tail = c.Counter.Tail(text[len(head):], room-c.Counter.Count(head))
	startsLine := strings.HasSuffix(text[:len(text)-len(tail)], lineBreak)
	if i := strings.Index(tail, lineBreak); !startsLine && i >= 0 && i <= len(tail)/lineSlack {
		tail = tail[i+len(lineBreak):]
	}
	return head, tail
}
