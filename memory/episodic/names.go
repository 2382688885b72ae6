package episodic

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/plain"
)

// Shorter strings are too common to be worth keeping, and longer ones are data.
const minLength, maxLength = 4, 160

// What a character can be in a name.
const (
	lower = 1 << iota
	upper
	digit
	underscore
	joiner   // only between other characters
	hyphen   // the same, but prose has it too
	unspaced // a letter of a script without spaces, where a sentence is one word
)

var asciiClasses = func() (c [utf8.RuneSelf]uint8) {
	for b := range 26 {
		c['a'+b], c['A'+b] = lower, upper
	}
	for b := range 10 {
		c['0'+b] = digit
	}
	c['_'], c['.'], c['/'], c['@'], c['-'] = underscore, joiner, joiner, joiner, hyphen
	return c
}()

// classAt returns the class and the size of the character that text starts with.
func classAt(text string) (class uint8, size int) {
	if text[0] < utf8.RuneSelf {
		return asciiClasses[text[0]], 1
	}
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsUpper(r):
		return upper, size
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return 0, size
	case plain.Unspaced(r):
		return unspaced, size
	}
	return lower, size
}

// Names yields the ids, paths and code names in text, as often as each occurs: the
// exact strings that a summary loses first and that a later call needs. With escaped
// set, the text is JSON, in which a backslash and the letter after it separate words.
func Names(text string, escaped bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 0; at < len(text); {
			start, seen := at, uint8(0)
			class, size := classAt(text[at:])
			if class == 0 {
				at += size
				if escaped && text[start] == '\\' {
					at += escapeLength(text[at:])
				}
				continue
			}
			for class != 0 {
				seen, at, class = seen|class, at+size, 0
				if at < len(text) {
					class, size = classAt(text[at:])
				}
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
	word = strings.TrimRight(word, "./@-")
	if strings.HasPrefix(word, "//") || strings.HasPrefix(word, "...") {
		word = strings.TrimLeft(word, "./")
	}
	return strings.TrimLeft(word, "-")
}

// isName tells a name from a word of prose or a small number.
func isName(word string) bool {
	if len(word) < minLength || utf8.RuneCountInString(word) > maxLength || strings.Contains(word, "...") {
		return false
	}
	var seen, previous uint8
	camel := false
	for i := range word {
		class, _ := classAt(word[i:])
		camel = camel || previous == lower && class == upper
		seen, previous = seen|class, class
	}
	switch {
	case seen&unspaced != 0:
		return seen&(joiner|underscore) != 0
	case seen&(lower|upper) == 0:
		return seen&digit != 0 && len(word) > minLength // an id or a date, not a line number
	case seen&(digit|underscore) != 0:
		return true
	}
	return camel || seen&joiner != 0 && len(word) > minLength
}

const digits = "0123456789"

var longExtensions = []string{"json", "yaml", "toml", "html", "java", "docx", "xlsx", "pptx", "jpeg", "lock", "conf", "proto", "swift", "ipynb"}

// isAddress reports whether a name is one that a tool might be given, a path or an id,
// and not merely one of the identifiers in a file.
func isAddress(name string) bool {
	stem, extension := strings.TrimSuffix(name, path.Ext(name)), strings.TrimPrefix(path.Ext(name), ".")
	switch {
	case strings.ContainsAny(name, "/@"):
		return true
	case extension == "":
		return strings.ContainsAny(name, digits) && !isRange(name)
	case strings.Trim(name, digits+".") == "":
		return strings.Count(name, ".") > 1 // a version or an address, not a quantity
	}
	// Any other ending than a file's usual few small letters is most often a field or a method.
	return len(stem) > 1 && extension == strings.ToLower(extension) && (len(extension) <= 3 || slices.Contains(longExtensions, extension))
}

// isRange reports whether a name is two small numbers, such as the lines of a page.
func isRange(name string) bool {
	const longest = len("1000-1200")
	return len(name) <= longest && strings.Trim(name, digits) == "-"
}

// looksLikeJSON reports whether text should be read with escapes.
func looksLikeJSON(text string) bool {
	return text != "" && (text[0] == '{' || text[0] == '[' || text[0] == '"')
}
