package replay

import (
	"hash/maphash"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

const phraseWords = 6

// A phrase is a hash of six words in a row, whatever their case and whatever stands between them.
type phrase uint64

type phraseSet map[phrase]bool

var (
	phraseSeed = maphash.MakeSeed()

	// A quotation leaves out a listing's line numbers, and may spell its line breaks otherwise.
	lineNumber = regexp.MustCompile(`^[ \t]*\d+[:\t |]`)
	escapes    = strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ")
)

func phrasesOf(text string) phraseSet {
	set := phraseSet{}
	var last [phraseWords]uint64
	for word := range words(text) {
		copy(last[:], last[1:])
		last[phraseWords-1] = maphash.String(phraseSeed, word)
		if last[0] != 0 {
			set[phrase(maphash.Comparable(phraseSeed, last))] = true
		}
	}
	return set
}

// words yields the words of text in lower case. In a script without spaces, each character is one.
func words(text string) iter.Seq[string] {
	between := func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			line = strings.ToLower(escapes.Replace(line[len(lineNumber.FindString(line)):]))
			for run := range strings.FieldsFuncSeq(line, between) {
				start := 0
				for i, r := range run {
					if !plain.Unspaced(r) {
						continue
					}
					if start < i && !yield(run[start:i]) || !yield(string(r)) {
						return
					}
					start = i + len(string(r))
				}
				if start < len(run) && !yield(run[start:]) {
					return
				}
			}
		}
	}
}

// written returns a message's text and the strings in its calls' arguments, a line each.
func written(text string, calls []llm.ToolCall) string {
	lines := []string{text}
	var collect func(_, value gjson.Result) bool
	collect = func(_, value gjson.Result) bool {
		switch value.Type {
		case gjson.JSON:
			value.ForEach(collect)
		case gjson.String:
			lines = append(lines, value.Str)
		}
		return true
	}
	for _, c := range calls {
		gjson.Parse(c.Arguments).ForEach(collect)
	}
	return strings.Join(lines, "\n")
}
