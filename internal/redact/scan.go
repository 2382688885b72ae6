package redact

import (
	"strings"
	"unicode"
)

// The finders also meet JSON that they cannot decode, because it is cut short or
// quoted in a message. So they take \n, \r and \t for white space, and \" for a quote.

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isLetter(c byte) bool  { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isCapital(c byte) bool { return 'A' <= c && c <= 'Z' }

func capitalsAndDigits(s string) (n int) {
	for i := range len(s) {
		if isCapital(s[i]) || isDigit(s[i]) {
			n++
		}
	}
	return n
}

func startsWithAny(s, set string) bool { return s != "" && strings.IndexByte(set, s[0]) >= 0 }

// restOfLine returns the line from s[i] on, as far as a value can reach.
func restOfLine(s string, i int) string { return s[i:lineEnd(s, i)] }

func isLetters(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isWord reports whether c is an ASCII letter, a digit, or one of also.
func isWord(c byte, also string) bool {
	if alphanumeric[c] {
		return true
	}
	for i := range len(also) { // too short for strings.IndexByte to repay its call
		if also[i] == c {
			return true
		}
	}
	return false
}

var alphanumeric = func() (is [256]bool) {
	for c := range is {
		is[c] = isLetter(byte(c)) || isDigit(byte(c))
	}
	return is
}()

// skip returns the end of the word that starts at s[i].
func skip(s string, i int, also string) int {
	for i < len(s) && isWord(s[i], also) {
		i++
	}
	return i
}

// skipBack returns the start of the word that ends before s[i].
func skipBack(s string, i int, also string) int {
	for i > 0 && isWord(s[i-1], also) && !afterEscape(s, i) {
		i--
	}
	return i
}

// skipAny returns the end of the characters of set that start at s[i].
func skipAny(s string, i int, set string) int {
	return len(s) - len(strings.TrimLeft(s[i:], set))
}

func afterEscape(s string, i int) bool {
	return i >= 2 && s[i-2] == '\\' && strings.IndexByte("nrt", s[i-1]) >= 0
}

// afterAnyEscape returns i, or the place after it if s[i] is the letter of an escape.
func afterAnyEscape(s string, i int) int {
	if i < len(s) && afterEscape(s, i+1) {
		return i + 1
	}
	return i
}

// longWords visits the words of at least so many bytes. It tries the far end of
// each candidate first, and so skips most bytes.
func longWords(s string, least int, also string, visit func(start, end int)) {
	for start := 0; start+least <= len(s); {
		i := start + least
		for i > start && isWord(s[i-1], also) {
			i--
		}
		if i == start {
			i = skip(s, start, also)
			visit(start, i)
		}
		start = i
	}
}

// startsWord reports whether no letter or digit comes before s[i], other than in an
// escape of JSON or of a URL.
func startsWord(s string, i int) bool {
	return i == 0 || !isWord(s[i-1], "") || afterEscape(s, i) || i >= 3 && s[i-3] == '%'
}

// each calls visit with the place of each needle in s. Visit returns how far it
// has read, and the search goes on from there.
func each(s, needle string, visit func(at int) int) {
	for from := 0; ; {
		i := strings.Index(s[from:], needle)
		if i < 0 {
			return
		}
		from = max(visit(from+i), from+i+len(needle))
	}
}

// closingQuote returns where the quoted text that starts at s[i] ends: at a quote
// escaped by as many backslashes as the opening one, or else with its line.
func closingQuote(s string, i int, quote byte, escapes int) int {
	for backslashes := 0; i < len(s) && s[i] != '\n'; i++ {
		switch {
		case s[i] == '\\':
			backslashes++
		case s[i] == quote && backslashes%(2*escapes+2) == escapes:
			return i - escapes
		case s[i] == quote && backslashes < escapes: // the text around it ends
			return i - backslashes
		default:
			backslashes = 0
		}
	}
	return i
}

const (
	longerThanWords = 20
	shortestMixed   = 6 // of letters and digits; a shorter one may be a name such as utf8
)

// looksRandom tells a generated credential from a word or a number.
func looksRandom(value string) bool {
	var letters, digits int
	for i := range len(value) {
		switch c := value[i]; {
		case c == ' ':
			return false
		case isLetter(c):
			letters++
		case isDigit(c):
			digits++
		}
	}
	return len(value) >= longerThanWords || len(value) >= shortestMixed && letters > 0 && digits > 0
}
