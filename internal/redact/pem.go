package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
)

const (
	dashes      = "-----"
	base64Signs = "+/="
	// shortestKeyLine is the least base64 that is taken for part of a key near its label.
	shortestKeyLine = 20
	// maxMargin is the most that may lie between two lines of a key: a path and a
	// line number, quotes, a header, the mark of a cut.
	maxMargin = 256
)

// privateKeys finds the body of a PEM private key by its labels, even if a cut took one.
func privateKeys(s string, hide func(start, end int)) {
	const bare = base64Signs + "\\\r\n"
	each(s, dashes+"BEGIN ", func(at int) int {
		start, private := pemLabel(s, at)
		if !private {
			return at
		}
		rest := s[start:]
		if i := strings.Index(rest, dashes); i >= 0 && strings.HasPrefix(rest[i:], dashes+"END ") {
			hide(start, start+i)
			return start
		}
		end := start
		if len(strings.Trim(s[start:skip(s, start, bare)], "\\\r\n0123456789")) > 1 { // more than a line's number
			end = skip(s, start, bare)
			hide(start, end)
		}
		for i := end; i < min(len(s), end+maxMargin); i++ {
			from := i
			i = skip(s, i, base64Signs)
			if i-from >= shortestKeyLine && isMixed(s[from:i]) {
				hide(afterAnyEscape(s, from), i)
				end = i
			}
		}
		return end
	})
	each(s, dashes+"END ", func(at int) int {
		if _, private := pemLabel(s, at); !private {
			return at
		}
		start := at
		for start > 0 && isWord(s[start-1], bare) {
			start--
		}
		if strings.Trim(s[start:at], "\\\r\n") != "" {
			hide(start, at)
		} else if i := strings.LastIndexByte(s[max(0, at-maxMargin):at], '\n'); i >= 0 {
			hide(lastWord(s, max(0, at-maxMargin)+i))
		}
		return at
	})
}

// pemLabel returns the end of the line of dashes that starts at s[at], and whether it names a private key.
func pemLabel(s string, at int) (end int, private bool) {
	end = skip(s, at+len(dashes), " ")
	return end + len(dashes), strings.Contains(s[at:end], "PRIVATE KEY") && strings.HasPrefix(s[end:], dashes)
}

// keyLines finds a key that has lost its labels, by the width of its lines or by
// how it begins. The middle of a certificate looks the same, and is hidden too
// unless its label comes before it.
func keyLines(s string, hide func(start, end int)) {
	public, searched := false, 0
	longWords(s, shortestEncodedKey, base64Signs, func(start, end int) {
		start = afterAnyEscape(s, start)
		if i := strings.LastIndex(s[searched:start], dashes+"BEGIN "); i >= 0 {
			searched += i
			_, private := pemLabel(s, searched)
			public = !private
		}
		public = public && !strings.Contains(s[searched:start], dashes+"END ")
		searched = start
		if name := strings.IndexByte(s[start:end], '='); name >= 0 && end-start-name > shortestEncodedKey {
			start += name + 1
		}
		word := s[start:end]
		if isEncodedKey(word) {
			hide(start, end)
		}
		if public || !isKeyLine(word) || strings.HasSuffix(s[:start], "sha384-") {
			return
		}
		hide(start, end)
		if next, ok := nextLine(s, end); ok {
			from, to := lastWord(s, lineEnd(s, next))
			if last := s[from:to]; from >= next && isBase64(last) && (isMixed(last) || strings.HasSuffix(last, "=")) {
				hide(from, to)
			}
		}
	})
}

// isKeyLine allows for the sign of a line in a diff.
func isKeyLine(word string) bool {
	const pem, openSSH, mime = 64, 70, 76
	fits := func(width int) bool { return width == pem || width == openSSH || width == mime }
	return (fits(len(word)) || word[0] == '+' && fits(len(word)-1)) && isMixed(word) && !isWords(word)
}

// isBase64 goes by length, and allows for the sign of a line in a diff.
func isBase64(word string) bool { return len(word)%4 == 0 || len(word)%4 == 1 && word[0] == '+' }

// shortestEncodedKey is the base64 of an Ed25519 key.
const shortestEncodedKey = 64

// isEncodedKey reports whether word is the base64 of a private key, or of its PEM file.
func isEncodedKey(word string) bool {
	head, _ := base64.StdEncoding.DecodeString(word[:min(len(word), shortestEncodedKey)])
	if bytes.Contains(head, []byte("PRIVATE KEY")) || bytes.HasPrefix(head, []byte("openssh-key-v1")) {
		return true
	}
	// In DER, a key is a sequence that starts with its version, 0 or 1. A certificate is not.
	const sequence, integer, longForm = 0x30, 0x02, 0x80
	if len(head) < 8 || head[0] != sequence || head[1] > longForm+2 {
		return false
	}
	first := head[2+max(0, int(head[1])-longForm):]
	return first[0] == integer && first[1] == 1 && first[2] <= 1
}

// isMixed reports whether s has letters of both cases, as base64 has and a hash in hex has not.
func isMixed(s string) bool { return s != strings.ToLower(s) && s != strings.ToUpper(s) }

// isWords tells a long name or path from base64, in which about 40% of the characters are capitals.
func isWords(s string) bool {
	const rareIn = 4
	return capitalsAndDigits(s) < len(s)/rareIn
}

// lineEnd returns where the line ends that s[i] is in, looking no further than a key's line can reach.
func lineEnd(s string, i int) int {
	limit := min(len(s), i+2*maxMargin)
	for i < limit && s[i] != '\n' && !strings.HasPrefix(s[i:], `\n`) {
		i++
	}
	return i
}

// nextLine returns where the line after that of s[i] starts.
func nextLine(s string, i int) (start int, ok bool) {
	end := lineEnd(s, i)
	escaped := strings.HasPrefix(s[end:], `\n`)
	if escaped { // in source code, the line may end once more
		end += len(`\n`)
	}
	if after := skipAny(s, end, "\r +,\\"+quotes); strings.HasPrefix(s[after:], "\n") {
		return after + 1, true
	}
	return end, escaped
}

// lastWord returns the bounds of the base64 that ends the line which ends at s[end].
func lastWord(s string, end int) (from, to int) {
	for end > 0 && (strings.IndexByte("\r \\,}"+quotes, s[end-1]) >= 0 || afterEscape(s, end) || strings.HasSuffix(s[:end], " +")) {
		end--
	}
	return skipBack(s, end, base64Signs), end
}
