package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/plain"
)

// joiners hold the words of a name together.
const joiners = "_-./\\:@"

func isJoiner(r rune) bool { return strings.ContainsRune(joiners, r) }

// A class is the kind of token that a character belongs in.
type class byte

const (
	separator class = iota
	spaced          // letters, digits and joiners
	unspaced        // scripts whose words are not set apart, or carry their particles; and emoji
)

// asciiClasses spares most text the search in Unicode's tables.
var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = lookUpClass(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	if r < utf8.RuneSelf {
		return asciiClasses[r]
	}
	return lookUpClass(r)
}

func lookUpClass(r rune) class {
	const firstEmoji = '\u2600' // after the box-drawing characters
	switch {
	case plain.Unspaced(r), r == 'ー', unicode.In(r, unicode.Hangul, unicode.Tibetan),
		r >= firstEmoji && r != utf8.RuneError && unicode.Is(unicode.So, r):
		return unspaced
	case unicode.IsLetter(r), unicode.IsDigit(r), isJoiner(r), unicode.IsMark(r):
		return spaced
	}
	return separator
}

// tokens yields each run of characters of one class, without the joiners at its ends.
func tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, current := 0, separator
		emit := func(end int) bool {
			if current == separator {
				return true
			}
			token := strings.Trim(text[start:end], joiners)
			return token == "" || yield(token)
		}
		for i, r := range text {
			if next := classOf(r); next != current {
				if !emit(i) {
					return
				}
				start, current = i, next
			}
		}
		emit(len(text))
	}
}
