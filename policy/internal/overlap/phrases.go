// Package overlap finds what one text takes from another: phrases that a model
// quotes from a result, and lines that a newer result repeats from an older.
package overlap

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/plain"
)

// A Hash stands for a word, a phrase or a pair of lines.
type Hash uint64

// The constants of FNV-1a.
const (
	offset Hash = 14695981039346656037
	prime  Hash = 1099511628211
)

func (h Hash) with(v Hash) Hash { return (h ^ v) * prime }

// phraseWords is the length from which words in a row seldom recur by chance.
const phraseWords = 5

// Phrases yields each run of a few words in text. Case, spacing, punctuation, bare
// numbers and JSON's escapes are passed over, so a quotation in a call's arguments
// matches the numbered lines from which it was taken.
func Phrases(text string) iter.Seq[Hash] {
	return func(yield func(Hash) bool) {
		var window [phraseWords]Hash
		seen := 0
		for word := range words(text) {
			copy(window[:], window[1:])
			window[phraseWords-1] = word
			seen++
			if seen < phraseWords {
				continue
			}
			phrase := offset
			for _, w := range window {
				phrase = phrase.with(w)
			}
			if !yield(phrase) {
				return
			}
		}
	}
}

// SharedWords counts the distinct words of remark, short ones aside, that text has too.
func SharedWords(remark, text string) int {
	const short = 4 // bytes; such words are in every text
	wanted := map[Hash]bool{}
	for word, size := range words(remark) {
		if size > short {
			wanted[word] = true
		}
	}
	all := len(wanted)
	for word, size := range words(text) {
		if len(wanted) == 0 {
			break
		}
		if size > short {
			delete(wanted, word)
		}
	}
	return all - len(wanted)
}

// words yields each word with its size in bytes. In a script that has no spaces,
// every two neighbouring characters count as a word.
func words(text string) iter.Seq2[Hash, int] {
	return func(yield func(Hash, int) bool) {
		word, size, hasLetter := offset, 0, false
		var previous rune // if it was of a script without spaces
		for at := 0; at <= len(text); {
			r, width := ' ', 1
			if at < len(text) {
				r = rune(text[at])
			}
			if r >= utf8.RuneSelf {
				r, width = utf8.DecodeRuneInString(text[at:])
			}
			at += width
			digit, dense := '0' <= r && r <= '9', plain.Unspaced(r)
			if digit || !dense && (r == '_' || unicode.IsLetter(r)) {
				word, size, hasLetter, previous = word.with(Hash(unicode.ToLower(r))), size+width, hasLetter || !digit, 0
				continue
			}
			if hasLetter && !yield(word, size) {
				return
			}
			if dense && previous != 0 && !yield(offset.with(Hash(previous)).with(Hash(r)), 2*width) {
				return
			}
			word, size, hasLetter, previous = offset, 0, false, 0
			if dense {
				previous = r
			}
			if r == '\\' && at < len(text) && (text[at] == 'n' || text[at] == 't' || text[at] == 'r') {
				at++
			}
		}
	}
}
