// Package cut shortens texts to a number of tokens, and says what it left out.
package cut

import (
	"encoding/json"
	"fmt"

	"github.com/agentteam/agentteam/llm/tokens"
)

// A Limit says how much of a text may stay, and where the whole of it is kept.
type Limit struct {
	Tokens  int
	Counter *tokens.Counter
	Handle  int // if above zero, the log entry that holds the whole text
	Base    int // the text's byte offset within that entry
}

// Start keeps the start of text.
func Start(text string, l Limit) string { return ends(text, l, 0) }

// StartEnd keeps the start and the end of text.
func StartEnd(text string, l Limit) string { return ends(text, l, 1) }

// Table keeps the header and both ends of a table.
func Table(text string, l Limit) string { return StartEnd(text, l) }

// Arguments clips a tool call's arguments to a valid JSON object.
func Arguments(args string, l Limit) string {
	if l.Counter.Count(args) <= l.Tokens {
		return args
	}
	l.Tokens /= 2
	out, _ := json.Marshal(map[string]string{"…": Start(args, l)})
	return string(out)
}

func ends(text string, l Limit, thirds int) string {
	total := l.Counter.Count(text)
	if total <= l.Tokens {
		return text
	}
	room := max(l.Tokens-36, 0)
	head := l.Counter.Head(text, room-room*thirds/3)
	tail := l.Counter.Tail(text[len(head):], room*thirds/3)
	recall := ""
	if l.Handle > 0 {
		recall = fmt.Sprintf("; recall handle=%d offset=%d", l.Handle, l.Base+len(head))
	}
	return fmt.Sprintf("%s\n[… %d of %d tokens left out%s …]\n%s", head, total-room, total, recall, tail)
}
