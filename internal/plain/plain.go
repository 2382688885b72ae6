// Package plain prepares text and numbers for a line that a person or a model reads.
package plain

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text removes the characters with which text could command a terminal or
// reorder what is shown. Newlines and tabs stay.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r >= '\u202a' && unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

// Line is like [Text], but newlines and tabs become spaces.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, Text(s))
}

// Opening returns how s begins, on one line of at most size bytes and an
// ellipsis. It ends between words where it can, so that it shows no half of a name.
func Opening(s string, size int) string {
	b := make([]byte, 0, min(len(s), size)+len("…"))
	for word := range strings.FieldsSeq(s) {
		if len(b) > 0 {
			b = append(b, ' ')
		}
		if len(b)+len(word) <= size {
			b = append(b, word...)
			continue
		}
		if end := size - len(b); end > size/2 {
			for end > 0 && !utf8.RuneStart(word[end]) {
				end--
			}
			b = append(b, word[:end]...)
		}
		return string(append(b, "…"...))
	}
	return string(b)
}
