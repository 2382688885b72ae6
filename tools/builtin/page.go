package builtin

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/textenc"
)

// A page is about 3,000 tokens: enough to be worth a step, and under the cap on
// one result for all but the smallest windows.
const (
	pageLines = 300
	pageBytes = 12 << 10
)

// A page collects the lines of one result.
type page struct {
	text  strings.Builder
	lines int
	full  bool
}

// add appends a line, unless the page is full. The first line always fits.
func (p *page) add(line string) bool {
	p.full = p.full || p.lines == pageLines || p.lines > 0 && p.text.Len()+len(line) >= pageBytes
	if p.full {
		return false
	}
	p.note(line)
	p.lines++
	return true
}

// note appends a line whatever room is left, unless it is empty.
func (p *page) note(line string) {
	if line == "" {
		return
	}
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
	p.text.WriteString(line)
}

// A listing is a page out of a longer list. Each item counts as one line.
type listing struct {
	page
	offset int // items before the page
	total  int
}

func newListing(offset int) (*listing, error) {
	if offset < 0 {
		return nil, errors.New("offset cannot be negative")
	}
	return &listing{offset: offset}, nil
}

// finish ends the page with a line that gives the total and how to go on.
func (l *listing) finish(items string) string {
	switch last := l.offset + l.lines; {
	case l.total == 0:
		l.note(fmt.Sprintf("[no %s]", items))
	case l.lines == 0:
		l.note(fmt.Sprintf("[no %s at offset=%d; the total is %d]", items, l.offset, l.total))
	case last < l.total:
		l.note(fmt.Sprintf("[%s %d-%d of %d; continue with offset=%d]", items, l.offset+1, last, l.total, last))
	default:
		l.note(fmt.Sprintf("[%s %d-%d of %d]", items, l.offset+1, last, l.total))
	}
	return l.text.String()
}

// excerpt returns about width bytes of a line from the byte at start, in whole
// characters, and where they end. It says what it left out.
func excerpt(line []byte, start, width int) (text string, end int) {
	boundary := func(i int) int {
		for back := 1; back < utf8.UTFMax && i > 0 && i < len(line) && !utf8.RuneStart(line[i]); back++ {
			i--
		}
		return i
	}
	start, end = boundary(start), boundary(min(start+width, len(line)))
	text = textenc.Escape(line[start:end])
	if start > 0 {
		text = fmt.Sprintf("[%d bytes …] %s", start, text)
	}
	if end < len(line) {
		text += fmt.Sprintf(" [… %d more bytes in this line]", len(line)-end)
	}
	return text, end
}

// display quotes a path that is not UTF-8, or could pass for several lines or columns.
func display(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}
