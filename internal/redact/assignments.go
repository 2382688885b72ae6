package redact

import "strings"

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
	end := bareEnd(s, start)
	value := strings.TrimRight(s[start:end], ",;)}")
	if named.covers(value) && (!spaced || !isProse(value, s[start+len(value):]) && !isCall(value)) {
		hide(start, start+len(value))
	}
	return end
}

// bareEnd returns the end of an unquoted value. Punctuation is part of it, unless
// another assignment follows, as in a query or a connection string.
func bareEnd(s string, i int) int {
	for ; i < len(s) && s[i] > ' ' && strings.IndexByte(quotes, s[i]) < 0; i++ {
		switch s[i] {
		case '\\':
			next := skipAny(s, i, `\`)
			if next < len(s) && strings.IndexByte(quotes+"nrt", s[next]) >= 0 {
				return i
			}
			i = next - 1
		case '&', ';', ',':
			if end := skip(s, i+1, "_-"); end > i+1 && strings.HasPrefix(s[end:], "=") {
				return i
			}
		}
	}
	return i
}

// isProse reports whether value is the first word of several, as in "password: too short".
func isProse(value, rest string) bool {
	rest, spaced := strings.CutPrefix(rest, " ")
	end := skip(rest, 0, "")
	isName := strings.HasPrefix(rest[end:], ":") || strings.HasPrefix(rest[end:], "=") || strings.HasPrefix(rest[end:], "_")
	return spaced && len(value) <= 8 && value == strings.ToLower(value) && isLetters(value) && isLetters(rest[:end]) && !isName
}

// isCall reports whether value is code that fetches a secret, as os.Getenv( is.
func isCall(value string) bool {
	end := skip(value, 0, "._")
	return end > 0 && end == len(value)-1 && (value[end] == '(' || value[end] == '[')
}
