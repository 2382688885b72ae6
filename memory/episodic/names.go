package episodic

import (
	"iter"
	"strings"
)

// Shorter strings are too common to be worth keeping, and longer ones are data.
const minLength, maxLength = 4, 160

// What a byte can be in a name.
const (
	lower = 1 << iota
	upper
	digit
	underscore
	joiner // only between other characters
	hyphen // the same, but prose has it too
)

var classes = func() (c [256]uint8) {
	for b := range 26 {
		c['a'+b], c['A'+b] = lower, upper
	}
	for b := range 10 {
		c['0'+b] = digit
	}
	c['_'], c['.'], c['/'], c['@'], c['-'] = underscore, joiner, joiner, joiner, hyphen
	return c
}()

// Names yields the ids, paths and code names in text, as often as each occurs: the
// exact strings that a summary loses first and that a later call needs. With escaped
// set, the text is JSON, in which a backslash and the letter after it separate words.
func Names(text string, escaped bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); {
			if classes[text[at]] == 0 {
				if at++; escaped && text[at-1] == '\\' {
					at += escapeLength(text[at:])
				}
				continue
			}
			start, seen := at, uint8(0)
			for at < len(text) && classes[text[at]] != 0 {
				seen |= classes[text[at]]
				at++
			}
			if at-start < minLength || seen == lower {
				continue
			}
			if start > 0 && text[start] == '/' && text[start-1] == '<' {
				continue // a closing tag
			}
			if start > 0 && text[start] == '.' && (text[start-1] == ')' || text[start-1] == ']') {
				start++ // a method, not a hidden file
			}
			if word := trim(text[start:at]); isName(word) && !yield(word) {
				return
			}
		}
	}
}

func escapeLength(rest string) int {
	switch {
	case rest == "":
		return 0
	case rest[0] == 'u':
		return min(len("u0000"), len(rest))
	case rest[0] == 'n' || rest[0] == 't' || rest[0] == 'r':
		return 1
	}
	return 0
}

// trim removes the punctuation around a word, but not a path's root or a file's leading dot.
func trim(word string) string {
	for word != "" && classes[word[len(word)-1]]&(joiner|hyphen) != 0 {
		word = word[:len(word)-1]
	}
	if strings.HasPrefix(word, "//") || strings.HasPrefix(word, "...") {
		word = strings.TrimLeft(word, "./")
	}
	for word != "" && word[0] == '-' {
		word = word[1:]
	}
	return word
}

// isName tells a name from a word of prose or a small number.
func isName(word string) bool {
	if len(word) < minLength || len(word) > maxLength || strings.Contains(word, "...") {
		return false
	}
	var seen, previous uint8
	camel := false
	for i := range len(word) {
		class := classes[word[i]]
		camel = camel || previous == lower && class == upper
		seen, previous = seen|class, class
	}
	switch {
	case seen&(lower|upper) == 0:
		return seen&digit != 0 && len(word) > minLength // an id or a date, not a line number
	case seen&(digit|underscore) != 0:
		return true
	}
	return camel || seen&joiner != 0 && len(word) > minLength
}

// LooksLikeJSON reports whether text should be read with escapes.
func LooksLikeJSON(text string) bool {
	return text != "" && (text[0] == '{' || text[0] == '[' || text[0] == '"')
}
