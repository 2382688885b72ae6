package plain

import (
	"strings"
	"unicode"
)

// TrimStart returns text without the white space at its start, and without the
// characters there that show nothing at all, such as a byte-order mark.
func TrimStart(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' || r == '\u2060'
	})
}
