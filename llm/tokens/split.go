package tokens

import (
	"unicode"
	"unicode/utf8"
)

// A class is a set of the kinds of character that the encodings tell apart.
type class uint8

const (
	upper    class = 1 << iota // Lu, Lt
	lower                      // Ll
	caseless                   // Lm, Lo
	mark                       // M
	digit                      // N
	newline                    // CR, LF
	space                      // all other white space
	sign                       // the rest

	letter = upper | lower | caseless
)

func classOf(r rune) class {
	switch {
	case unicode.Is(unicode.Lo, r), unicode.Is(unicode.Lm, r):
		return caseless
	case unicode.IsLower(r):
		return lower
	case unicode.IsLetter(r):
		return upper
	case unicode.IsMark(r):
		return mark
	case unicode.IsNumber(r):
		return digit
	case r == '\r', r == '\n':
		return newline
	case unicode.IsSpace(r):
		return space
	}
	return sign
}

// A splitter cuts text into the pieces that tokens never cross. It does by hand
// what the encodings define by regular expressions. For cl100k_base:
//
//	(?i:'s|'t|'re|'ve|'m|'ll|'d)
//	[^\r\n\p{L}\p{N}]?\p{L}+
//	\p{N}{1,3}
//	␣?[^\s\p{L}\p{N}]+[\r\n]*
//	\s*[\r\n]+ | \s+(?!\S) | \s+
//
// o200k_base ends a word where lower case turns to upper, counts marks as letters,
// joins a contraction to its word, and lets slashes trail signs as newlines do.
type splitter struct {
	splitCase bool       // follow o200k_base
	word      class      // what words are made of
	ascii     [256]class // zero for the bytes of longer characters
}

func newSplitter(splitCase bool) splitter {
	s := splitter{splitCase: splitCase, word: letter}
	if splitCase {
		s.word |= mark
	}
	for r := range rune(utf8.RuneSelf) {
		s.ascii[r] = classOf(r)
	}
	return s
}

// at returns the class of the character at text[i] and where it ends. Past the
// end of text, the class is empty.
func (s *splitter) at(text string, i int) (class, int) {
	if i >= len(text) {
		return 0, i
	}
	if c := s.ascii[text[i]]; c != 0 {
		return c, i + 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return classOf(r), i + size
}

// skip returns the end of the characters of a set that start at text[i].
func (s *splitter) skip(text string, i int, set class) int {
	for i < len(text) {
		if c := s.ascii[text[i]]; c&set != 0 {
			i++
		} else if c != 0 {
			break
		} else if c, next := s.at(text, i); c&set != 0 {
			i = next
		} else {
			break
		}
	}
	return i
}

// pieceEnd returns the end of the piece that starts at text[start].
func (s *splitter) pieceEnd(text string, start int) int {
	first, next := s.at(text, start)
	switch {
	case first&s.word != 0:
		return s.wordEnd(text, start)
	case first == digit:
		return s.numberEnd(text, next)
	case first == newline:
		return s.spaceEnd(text, start)
	case !s.splitCase && contractionEnd(text, start) > start:
		return contractionEnd(text, start)
	}

	second, _ := s.at(text, next)
	switch {
	case second&s.word != 0:
		return s.wordEnd(text, next)
	case first != space, text[start] == ' ' && second&(sign|mark) != 0:
		return s.signsEnd(text, next)
	}
	return s.spaceEnd(text, start)
}

func (s *splitter) wordEnd(text string, i int) int {
	if !s.splitCase {
		return s.skip(text, i, letter)
	}

	// A word is any upper case and then any lower case. A caseless character serves
	// as either, and the pattern prefers a word that has some lower case.
	afterCaseless := 0
	for {
		c, next := s.at(text, i)
		switch c {
		case lower:
			return contractionEnd(text, s.skip(text, next, lower|caseless|mark))
		case caseless, mark:
			i, afterCaseless = next, next
		case upper:
			i = next
		default:
			if afterCaseless > 0 {
				i = afterCaseless
			}
			return contractionEnd(text, i)
		}
	}
}

// contractionEnd returns the end of the contraction at text[i], or i if there is none.
func contractionEnd(text string, i int) int {
	if i+1 >= len(text) || text[i] != '\'' {
		return i
	}
	const toLower = 'a' - 'A'
	switch first := text[i+1] | toLower; first {
	case 's', 't', 'm', 'd':
		return i + 2
	case 'r', 'v', 'l':
		if i+2 < len(text) {
			if second := text[i+2] | toLower; first == 'l' && second == 'l' || first != 'l' && second == 'e' {
				return i + 3
			}
		}
	}
	return i
}

// numberEnd returns the end of a number whose first digit ends at i.
func (s *splitter) numberEnd(text string, i int) int {
	for range 2 {
		if c, next := s.at(text, i); c == digit {
			i = next
		}
	}
	return i
}

func (s *splitter) signsEnd(text string, i int) int {
	i = s.skip(text, i, sign|mark)
	for i < len(text) && (text[i] == '\n' || text[i] == '\r' || s.splitCase && text[i] == '/') {
		i++
	}
	return i
}

// spaceEnd ends white space after its last newline or, if it has none, leaves its
// last character to what follows.
func (s *splitter) spaceEnd(text string, start int) int {
	line, end := start, s.skip(text, start, space)
	for end < len(text) && s.ascii[text[end]] == newline {
		line, end = end+1, s.skip(text, end+1, space)
	}
	if line > start {
		return line
	}
	if _, last := utf8.DecodeLastRuneInString(text[:end]); end < len(text) && end-last > start {
		return end - last
	}
	return end
}
