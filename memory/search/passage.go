package search

import (
	"cmp"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A passage has at most this many bytes: a paragraph, or a dozen lines of code.
const maxPassage = 500

// A place is where a passage starts: in which entry, and at which byte of its text.
type place struct{ pos, start int }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.pos, other.pos), cmp.Compare(p.start, other.start))
}

// A passage is the piece of an entry that is ranked and shown as one.
type passage struct {
	place
	end     int
	escaped bool // it is inside JSON
	words   int
	step    int // the replies in the log up to it
	sum     int // of its text, to tell a repeat
}

// in returns the passage as it is read, given the text of its entry.
func (p passage) in(text string) string {
	text = text[min(p.start, len(text)):min(p.end, len(text))]
	if p.escaped {
		return Unescape(text)
	}
	return text
}

// passagesOf splits the text of an entry. It leaves out the calls and results of the tool that searches.
func passagesOf(e *memory.Entry, text, searchTool string) []passage {
	if e.Key == searchTool {
		return nil
	}
	var calls []llm.ToolCall
	words := text
	if e.Message != nil && len(e.Message.Calls) > 0 {
		var valid bool // or else the text has the calls as the model wrote them
		words, valid = strings.CutSuffix(text, memory.MessageText(&llm.Message{Calls: e.Message.Calls}))
		if valid {
			calls = e.Message.Calls
		}
	}
	passages := split(nil, place{e.Pos, 0}, words, isEscaped(words))
	start := len(words)
	for i, call := range calls {
		line := memory.MessageText(&llm.Message{Calls: calls[i : i+1]})
		if call.Name != searchTool {
			passages = split(passages, place{e.Pos, start}, line, true)
		}
		start += len(line)
	}
	return passages
}

// split appends the passages of a text that starts at a place.
func split(passages []passage, at place, text string, escaped bool) []passage {
	for text != "" {
		size := firstPassage(text, escaped)
		passages = append(passages, passage{place: at, end: at.start + size, escaped: escaped})
		text, at.start = text[size:], at.start+size
	}
	return passages
}

// Where a passage may end, the best first.
var (
	plainBreaks   = []string{"\n\n", "\n", ". ", "。", " ", ","}
	escapedBreaks = append([]string{`\n\n`, `\n`, "},"}, plainBreaks...)
)

// firstPassage returns the size of the first passage of text.
func firstPassage(text string, escaped bool) int {
	const least = maxPassage / 4
	if len(text) <= maxPassage {
		return len(text)
	}
	breaks := plainBreaks
	if escaped {
		breaks = escapedBreaks
	}
	for _, b := range breaks {
		if i := strings.LastIndex(text[:maxPassage], b); i >= least {
			return i + len(b)
		}
	}
	return max(Boundary(text, maxPassage), least) // text that is not UTF-8 may have no boundary
}
