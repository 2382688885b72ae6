package search

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

// escape matches one escape of a JSON string. A surrogate pair is one.
var escape = regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/nrt])`)

// Unescape undoes the escapes in a piece of JSON, so that the code in its strings reads as code.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		var character string
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &character) // what escape matches is valid
		return character
	})
}

// Boundary returns the last place up to at that is inside no character and no escape of text.
func Boundary(text string, at int) int {
	const longestEscape = len(`\ud83d\ude00`)
	for _, found := range escape.FindAllStringIndex(text[:min(len(text), at+longestEscape)], -1) {
		if found[0] < at && at < found[1] {
			return found[0]
		}
	}
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// isEscaped reports whether text is JSON or JSON Lines with escapes, or quotes many lines in that way.
func isEscaped(text string) bool {
	const manyLines = 8
	if !strings.Contains(text, `\`) {
		return false
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	return json.Valid([]byte(text)) || strings.HasPrefix(text, "{") && json.Valid([]byte(firstLine)) ||
		strings.Count(text, `\n`) >= manyLines*(1+strings.Count(text, "\n"))
}
