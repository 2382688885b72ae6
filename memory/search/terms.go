package search

import (
	"hash/fnv"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A form is the way in which a term stands for a piece of text.
type form byte

const (
	word      form = 'w' // a stem, or two characters of a script that has no spaces
	filler    form = 'f' // a word that says little, such as "the"
	name      form = 'n' // an identifier or a path, whole
	opening   form = 'o' // a word's first letters, which outlast a typo or an ending that no stemmer here knows
	character form = 'c' // one of a script that has no spaces
	target    form = 't' // what a call acts on
	own       form = '#' // the index's own records
)

const (
	openingLetters = 5
	maxParts       = 8  // a word with more, such as a hash, has none worth finding
	maxStemmed     = 40 // bytes
)

// A term is what the index files a passage under. Its key is a hash, so an index holds no text.
type term struct {
	key  int64
	form form
}

// format is part of every key. Change it with any change to terms, passages or
// blocks, and each log is indexed afresh at its next search.
const format = 1

func newTerm(f form, text string) term {
	h := fnv.New64a()
	h.Write([]byte{format, byte(f)})
	h.Write([]byte(text))
	return term{int64(h.Sum64()), f}
}

// An analyser turns text into terms. It remembers the tokens that it has met, since most come again.
type analyser map[string][]term

// terms yields the terms of text, as often as they occur.
func (a analyser) terms(text string) iter.Seq[term] {
	return func(yield func(term) bool) {
		for token := range tokens(norm.NFKC.String(text)) {
			terms, known := a[token]
			if !known {
				terms = termsOf(token)
				a[token] = terms
			}
			for _, t := range terms {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// termsOf returns the terms of a token. Those of "llm/maxRetry.go" are itself,
// "maxRetry.go", "llm", "maxRetry", "max", "retry" and "go".
func termsOf(token string) []term {
	if first, _ := utf8.DecodeRuneInString(token); classOf(first) == unspaced {
		return pairs(token)
	}
	var terms []term
	words := strings.FieldsFunc(token, isJoiner)
	if len(words) > 1 {
		terms = append(terms, nameOf(token))
		for segment := range strings.FieldsFuncSeq(token, func(r rune) bool { return r == '/' || r == '\\' || r == ':' }) {
			if segment != token && strings.ContainsAny(segment, joiners) {
				terms = append(terms, nameOf(segment))
			}
		}
	}
	for _, w := range words {
		terms = appendWord(terms, w)
		if parts := partsOf(w); len(parts) > 1 && len(parts) <= maxParts {
			terms = append(terms, nameOf(w))
			for _, part := range parts {
				terms = appendWord(terms, part)
			}
		}
	}
	return terms
}

// nameOf returns one term for "max_retry", "max-retry" and "maxRetry".
func nameOf(text string) term { return newTerm(name, fold(wordGaps.Replace(text))) }

var wordGaps = strings.NewReplacer("_", "", "-", "")

// pairs returns each character of a token, and each two in a row.
func pairs(token string) []term {
	var terms []term
	characters := strings.Split(token, "")
	for i, c := range characters {
		terms = append(terms, newTerm(character, c))
		if i > 0 {
			terms = append(terms, newTerm(word, characters[i-1]+c))
		}
	}
	return terms
}

// partsOf splits a word where its case changes or digits begin or end: "parse", "HTTP", "Header", "2".
func partsOf(w string) []string {
	var parts []string
	letters, start := []rune(w), 0
	for i := 1; i < len(letters); i++ {
		before, r := letters[i-1], letters[i]
		endsAcronym := i+2 < len(letters) && unicode.IsLower(letters[i+1]) // and is not a plural such as "URLs"
		if unicode.IsDigit(before) != unicode.IsDigit(r) || unicode.IsUpper(r) && (unicode.IsLower(before) || endsAcronym) {
			parts, start = append(parts, string(letters[start:i])), i
		}
	}
	return append(parts, string(letters[start:]))
}

func appendWord(terms []term, w string) []term {
	w = fold(w)
	if fillers[w] {
		return append(terms, newTerm(filler, w))
	}
	terms = append(terms, newTerm(word, stem(w)))
	if letters := []rune(w); len(letters) >= openingLetters && slices.ContainsFunc(letters, unicode.IsLetter) {
		terms = append(terms, newTerm(opening, string(letters[:openingLetters])))
	}
	return terms
}

// fold takes away case, and the accents and vowel points that writers often leave out.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var kept []rune
	var base rune
	for _, r := range norm.NFD.String(cases.Fold().String(text)) {
		if !unicode.Is(unicode.Mn, r) {
			base = r
		} else if base == 'е' || unicode.In(base, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew) { // ё is often written е
			continue
		}
		kept = append(kept, r)
	}
	return norm.NFC.String(string(kept))
}

// stem takes a word for one of the most written language of its script.
func stem(w string) string {
	if len(w) > maxStemmed {
		return w
	}
	if present, ok := irregular[w]; ok {
		w = present
	}
	env := snowballstem.NewEnv(w)
	switch first, _ := utf8.DecodeRuneInString(w); {
	case unicode.Is(unicode.Latin, first):
		english.Stem(env)
	case unicode.Is(unicode.Cyrillic, first):
		russian.Stem(env)
	case unicode.Is(unicode.Arabic, first):
		arabic.Stem(env)
	}
	return env.Current()
}
