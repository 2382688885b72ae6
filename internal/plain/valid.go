package plain

import (
	"strings"
	"unicode/utf8"
)

// ReplacedNotice ends a text in which bytes were replaced.
const ReplacedNotice = "\n[this text was not valid UTF-8: each U+FFFD stands for bytes that are lost]"

// Valid returns text as UTF-8, which is all that JSON can carry. If it has to replace any bytes, it says so.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD") + ReplacedNotice
}
