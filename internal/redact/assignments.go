package redact

import (
	"slices"
	"strings"
)

const quotes = "\"'`"

// assignments finds the values of secret names, as in name=value, name: value and
// "name": "value".
func assignments(s string, hide func(start, end int)) {
	for _, operator := range []string{"=", ":"} {
		each(s, operator, func(at int) int {
			end := at
			for end > 0 && strings.IndexByte(" \t\\]"+quotes, s[end-1]) >= 0 {
				end--
			}
			from := skipBack(s, end, "_-")
			name := s[from:end]
			named := secrecyOf(name)
			if from > 0 && (s[from-1] == '?' || s[from-1] == '&') && s[end] == '=' && isSecretParameter(name) {
				named = secret
			}
			if name == "PASS" && operator == "=" { // with a colon, it is a test's verdict
				named = secret
			}
			if named == ordinary {
				return at
			}

			start := skipAny(s, at, ":=>")
			switch s[at:start] {
			case "=", ":", ":=", "=>":
			default:
				return start
			}
			spaced := start < len(s) && s[start] == ' '
			start = skipAny(s, start, " \t")
			if strings.HasSuffix(strings.ToLower(name), "authorization") {
				start = afterScheme(s, start)
			}
			if named > doubtful && startsLine(s, from) {
				hide(start, passphraseEnd(s, start))
			}
			return hideValue(s, start, named, spaced, hide)
		})
	}
}

// flags finds the values of secret options, as in --password value.
func flags(s string, hide func(start, end int)) {
	each(s, " --", func(at int) int {
		end := skip(s, at+len(" --"), "_-")
		start := skipAny(s, end, " ")
		if named := secrecyOf(s[at:end]); named != ordinary && start > end && !strings.HasPrefix(s[start:], "-") {
			return hideValue(s, start, named, true, hide)
		}
		return end
	})
}

// afterScheme returns where the credential starts in the header value at s[start].
func afterScheme(s string, start int) int {
	end := skip(s, start, "")
	switch strings.ToLower(s[start:end]) {
	case "bearer", "basic", "token", "apikey", "bot":
		return skipAny(s, end, " ")
	}
	return start
}

// hideValue hides the value at s[start] if it is a secret, and returns how far it
// need not be searched again. After a space, it may be prose or code instead.
func hideValue(s string, start int, named secrecy, spaced bool, hide func(start, end int)) int {
	if open := skipAny(s, start, `\`); open < len(s) && strings.IndexByte(quotes, s[open]) >= 0 {
		end := closingQuote(s, open+1, s[open], open-start)
		// In print("password: ", x), the quote closes a string.
		value := s[open+1 : end]
		if named.covers(value) && (strings.IndexByte(" ,)]}", value[0]) < 0 || looksRandom(value)) {
			hide(open+1, end)
			return end
		}
		return open
	}

	if strings.HasPrefix(s[start:], "{") || strings.HasPrefix(s[start:], "[") {
		return start
	}
	end := bareEnd(s, start, spaced)
	value := strings.TrimRight(s[start:end], ",;)}")
	if named.covers(value) && (!spaced || !isProse(value, s[start+len(value):]) && !isCode(restOfLine(s, start), named)) {
		hide(start, start+len(value))
	}
	return end
}

// bareEnd returns the end of an unquoted value. Punctuation is part of it, unless
// another assignment follows, as in a query or a connection string, which are not spaced.
func bareEnd(s string, i int, spaced bool) int {
	for ; i < len(s) && s[i] > ' ' && strings.IndexByte(quotes, s[i]) < 0; i++ {
		switch s[i] {
		case '\\':
			next := skipAny(s, i, `\`)
			if next < len(s) && strings.IndexByte(quotes+"nrt", s[next]) >= 0 {
				return i
			}
			i = next - 1
		case '&', ';', ',':
			if end := skip(s, i+1, "_-"); !spaced && end > i+1 && strings.HasPrefix(s[end:], "=") {
				return i
			}
		}
	}
	return i
}

// isProse reports whether value is the first word of several, as in "password: too short".
func isProse(value, rest string) bool {
	const shortWord = 8
	rest, spaced := strings.CutPrefix(rest, " ")
	end := skip(rest, 0, "")
	isName := strings.HasPrefix(rest[end:], ":") || strings.HasPrefix(rest[end:], "=") || strings.HasPrefix(rest[end:], "_")
	isSentence := value == strings.ToLower(value) || slices.Contains(articles, strings.ToLower(value)) || slices.Contains(articles, rest[:end])
	return spaced && len(value) <= shortWord && isSentence && isLetters(value) && isLetters(rest[:end]) && !isName
}

// articles show that a capital starts a sentence, as in "password: Change your login".
var articles = strings.Fields("a an the your")

// complaints start what a message or a comment says of a secret, as in "password: too short".
var complaints = strings.Fields("cannot is must not optional required should str string too")

// passphraseEnd returns the end of a value of several words that fills the rest of its
// line, or start if there is none, or only a remark about a secret.
func passphraseEnd(s string, start int) int {
	value, _, _ := strings.Cut(restOfLine(s, start), " #")
	value = strings.TrimSpace(value)
	words := strings.Fields(strings.ToLower(value))
	if len(words) < 2 || isStandIn(words[0]) {
		return start
	}
	isRemark := slices.Contains(complaints, words[0]) || slices.ContainsFunc(words, isLabel) || strings.HasSuffix(value, ".")
	isCommandOrCode := strings.ContainsAny(value, `=:"`+openers) ||
		slices.ContainsFunc(words, func(word string) bool { return startsWithAny(word, "-+./|&<>"+quotes) })
	if isRemark || isCommandOrCode {
		return start
	}
	return start + len(value)
}

// startsLine reports whether only a margin, a list's dash or the parents of a dotted name come before s[i].
func startsLine(s string, i int) bool {
	before := s[max(0, i-maxMargin):i]
	before = before[:skipBack(before, len(before), "._-")]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	return strings.Trim(before[len(margin().FindString(before)):], " \t-+") == ""
}
