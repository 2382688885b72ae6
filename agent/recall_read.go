package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/search"
	"github.com/agentteam/agentteam/tools"
)

// Sizes of an entry's page, in tokens.
const (
	maxPageTokens     = 4000
	leastPageTokens   = 40
	pageHeadingTokens = 70
	fairPageTokens    = 250 // with its heading; handles that would get less wait for another call
)

// readHandles returns a page of each entry. They share the room, and offset is of the first.
func (l *lookup) readHandles(ctx context.Context, handles []handleRange, offset int) (tools.Result, error) {
	entries, closing, err := l.entries(ctx, handles, max(1, l.room/fairPageTokens))
	if err != nil {
		return tools.Result{}, err
	}
	if len(entries) == 0 {
		return tools.Result{}, noSuchHandles(handles)
	}
	if size := len(entries[0].Text()); offset > size {
		return tools.Result{}, fmt.Errorf("%s has only %d bytes", l.handleOf(entries[0].Pos), size)
	}
	offsets, sizes := make([]int, len(entries)), make([]int, len(entries))
	offsets[0] = offset
	for i, e := range entries {
		sizes[i] = l.gate.Counter.Count(l.gate.Counter.Head(e.Text()[offsets[i]:], maxPageTokens))
	}

	var result tools.Result
	var pages []string
	for i, share := range cut.Shares(sizes, l.room-len(entries)*pageHeadingTokens-l.gate.Counter.Count(closing)) {
		e := entries[i]
		page, err := l.page(ctx, e, offsets[i], max(share, leastPageTokens))
		if err != nil {
			return tools.Result{}, err
		}
		pages = append(pages, page)
		if offsets[i] == 0 && e.Message != nil {
			result.Images = append(result.Images, e.Message.Images...)
			result.Files = append(result.Files, e.Message.Files...)
		}
		if offsets[i] == 0 && l.from == l.env.Log {
			l.noteRecalled(e.Pos)
		}
	}
	result.Text = strings.Join(pages, "\n\n") + closing
	return result, nil
}

// entries returns up to limit entries that have text, each once, and lines that name the handles which it left.
func (l *lookup) entries(ctx context.Context, handles []handleRange, limit int) (entries []*memory.Entry, closing string, _ error) {
	var empty, left []handleRange
	for _, r := range handles {
		next, found := r.first, false
		for ; next <= r.last && len(entries) < limit; next++ {
			e, err := l.entry(ctx, next)
			if err != nil {
				return nil, "", err
			}
			if e == nil {
				r.last = next - 1 // the log ends here
				break
			}
			// A range is a stretch of the work, without what was recalled or summarised during it.
			if r.first == r.last && e.Full != "" || e.Message != nil && (r.first == r.last || e.Key != recallName) {
				found = true
				if !slices.ContainsFunc(entries, func(have *memory.Entry) bool { return have.Pos == e.Pos }) {
					entries = append(entries, e)
				}
			}
		}
		if next <= r.last {
			left = append(left, handleRange{next, r.last, r.earlier})
		} else if !found {
			empty = append(empty, handleRange{r.first, max(r.first, r.last), r.earlier})
		}
	}
	if len(empty) > 0 {
		closing += fmt.Sprintf("\n\n[There is no message with handle %s]", joinHandles(empty))
	}
	if len(left) > 0 {
		closing += fmt.Sprintf("\n\n[No room for the rest; recall handle=%s]", joinHandles(left))
	}
	return entries, closing, nil
}

func (l *lookup) entry(ctx context.Context, pos int) (*memory.Entry, error) {
	if l.history != nil {
		return l.history.At(ctx, pos)
	}
	if held := l.recalled.paged; held != nil && held.Pos == pos && l.recalled.pagedLog == l.from {
		return held, nil
	}
	return memory.At(ctx, l.env.Store, l.from, pos)
}

func noSuchHandles(handles []handleRange) error {
	return fmt.Errorf("there is no message with handle %s", joinHandles(handles))
}

func joinHandles(handles []handleRange) string {
	const most = 12
	var texts []string
	for _, r := range handles[:min(len(handles), most)] {
		texts = append(texts, r.String())
	}
	if len(handles) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ",")
}

// page returns a heading line and then an entry's text from offset on. That is
// byte for byte, except that lines in a call's arguments are shown as lines.
func (l *lookup) page(ctx context.Context, e *memory.Entry, offset, room int) (string, error) {
	text := e.Text()
	for offset < len(text) && offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	part := l.gate.Counter.Head(text[offset:], room)
	end := offset + len(part)
	if e.Message != nil && slices.ContainsFunc(e.Message.Calls, hasLines) {
		if calls := max(offset, len(e.Words())); calls < end {
			end = calls + search.Boundary(text[calls:], end-calls)
			part = text[offset:calls] + search.Unescape(text[calls:end])
		}
	}

	origin, err := l.originOf(ctx, e)
	if err != nil {
		return "", err
	}
	heading := fmt.Sprintf("%s, bytes %d-%d of %d%s", l.handleOf(e.Pos), offset, end, len(text), origin)
	l.recalled.paged = nil
	if end < len(text) {
		l.recalled.pagedLog, l.recalled.paged = l.from, e
		heading += fmt.Sprintf("; next offset=%d", end)
	}
	return "[" + heading + "]\n" + part, l.noteShown(ctx, e, text)
}

// originOf returns what a page's heading says of where and when its entry came from.
func (l *lookup) originOf(ctx context.Context, e *memory.Entry) (origin string, _ error) {
	if e.Reply > 0 {
		origin = "; its call is " + l.handleOf(e.Reply)
	}
	if l.history != nil {
		return fmt.Sprintf("%s; %s, in an earlier conversation on %s", origin, speakerOf(e), dateOf(e)), nil
	}
	age, err := l.ageOf(ctx, e)
	if age != nil {
		origin += ", " + ageText(age)
	}
	return origin, err
}

func hasLines(call llm.ToolCall) bool { return strings.Contains(call.Arguments, `\n`) }
