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

func classOf(r rune) uint8 {
	if uint32(r) < utf8.RuneSelf {
		return asciiClasses[r]
	}
	return classBeyondASCII(r)
}

func classBeyondASCII(r rune) uint8 {
	switch {
	case unicode.IsUpper(r):
		return upper
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return 0
	case plain.Unspaced(r):
		return unspaced
	}
	return lower
}

// nextWord returns the bounds of the first word in text from a place on, and the classes of its characters.
func nextWord(text string, from int, escaped bool) (start, end int, seen uint8) {
	start = from
	for at, r := range text[from:] {
		at += from
		switch class := classOf(r); {
		case at < start: // within an escape
		case class != 0 && seen == 0:
			start, seen = at, class
		case class != 0:
			seen |= class
		case seen != 0:
			return start, at, seen
		case escaped && r == '\\':
			start = at + 1 + escapeLength(text[at+1:])
		}
	}
	return start, len(text), seen
}

// Names yields the ids, paths and code names in text, as often as each occurs: the
// exact strings that a summary loses first and that a later call needs. With escaped
// set, the text is JSON, in which a backslash and the letter after it separate words.
func Names(text string, escaped bool) iter.Seq[string] {
	return wordsWith(upper|digit|underscore|joiner, text, escaped, isName)
}

// addresses yields those of the [Names] that a tool might be given.
func addresses(text string, escaped bool) iter.Seq[string] {
	return wordsWith(digit|joiner, text, escaped, func(word string) bool { return isAddress(word) && isName(word) })
}

// indexOfClass returns the place of the first character that may be of some classes, or the end of text.
func indexOfClass(text string, classes uint8) int {
	for at := range len(text) {
		if b := text[at]; b >= utf8.RuneSelf || asciiClasses[b]&classes != 0 {
			return at
		}
	}
	return len(text)
}

// wordsWith yields the wanted words of text. Most have none of the classes, and are skipped in a stride.
func wordsWith(classes uint8, text string, escaped bool, wanted func(string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at, next := 0, -1; at < len(text); {
			if at > next {
				next = at + indexOfClass(text[at:], classes)
				at += strings.LastIndexByte(text[at:next], ' ') + 1
			}
			start, end, seen := nextWord(text, at, escaped)
			at = end
			if end-start < minLength || seen&classes == 0 {
				continue
			}
			if start > 0 && text[start] == '/' && text[start-1] == '<' {
				continue // a closing tag
			}
			if start > 0 && text[start] == '.' && (text[start-1] == ')' || text[start-1] == ']') {
				start++ // a method, not a hidden file
			}
			if word := trim(text[start:end]); wanted(word) && !yield(word) {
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
	for _, r := range word {
		class := classOf(r)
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

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

var longExtensions = []string{"json", "yaml", "toml", "html", "java", "docx", "xlsx", "pptx", "jpeg", "lock", "conf", "proto", "swift", "ipynb"}

// isAddress reports whether a name is one that a tool might be given, a path or an id,
// and not merely one of the identifiers in a file.
func isAddress(name string) bool {
	if strings.Contains(name, "/") || strings.Contains(name, "@") {
		return true
	}
	ending := path.Ext(name)
	stem, extension := strings.TrimSuffix(name, ending), strings.TrimPrefix(ending, ".")
	switch {
	case extension == "":
		return strings.ContainsFunc(name, isDigit) && !isRange(name)
	case !strings.ContainsFunc(name, func(r rune) bool { return r != '.' && !isDigit(r) }):
		return strings.Count(name, ".") > 1 // a version or an address, not a quantity
	}
	// Any other ending than a file's usual few small letters is most often a field or a method.
	return len(stem) > 1 && extension == strings.ToLower(extension) && (len(extension) <= 3 || slices.Contains(longExtensions, extension))
}

// isRange reports whether a name is two small numbers, such as the lines of a page.
func isRange(name string) bool {
	const longest = len("1000-1200")
	return len(name) <= longest && strings.TrimFunc(name, isDigit) == "-"
}

// looksLikeJSON reports whether text should be read with escapes.
func looksLikeJSON(text string) bool {
	return text != "" && (text[0] == '{' || text[0] == '[' || text[0] == '"')
}
