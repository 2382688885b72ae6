package tokens

import (
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
)

// tiktoken-go's merge takes quadratic time, so long pieces go through it in windows.
const (
	narrowWindow = 256
	wideWindow   = 1024
)

// A merger runs tiktoken-go's merge on one piece at a time. The engine keeps the
// map that it was built with, which is refilled with the ranks that each piece needs.
type merger struct {
	vocabulary *vocabulary
	engine     *tiktoken.Tiktoken
	ranks      map[string]int
	reach      [wideWindow + 1]int // where the longest entry that starts at each byte ends
}

func newMerger(v *vocabulary) *merger {
	m := &merger{vocabulary: v, ranks: map[string]int{}}
	core, err := tiktoken.NewCoreBPE(m.ranks, nil, `(?s).+`) // the text is split already
	if err != nil {
		panic(err) // the pattern is constant
	}
	m.engine = tiktoken.NewTiktoken(core, nil, nil)
	return m
}

// count returns the number of tokens in piece, or an upper bound for a piece
// beyond the wide window whose windows disagree.
func (m *merger) count(piece string) int {
	for _, window := range [...]int{narrowWindow, wideWindow} {
		if n, ok := m.stitch(piece, window); ok {
			return n
		}
	}
	return len(piece)
}

// stitch counts piece in overlapping windows, each starting at a token of the one
// before. A sequence of tokens is the encoding of its text if each two neighbours
// are the encoding of theirs, so the count is exact if every window begins with the
// token that the one before it found there.
func (m *merger) stitch(piece string, window int) (n int, ok bool) {
	var (
		text     string
		lengths  []int
		expected int
	)
	for {
		if next := prefix(piece, window); next != text { // in a run of one character, all are alike
			text, lengths = next, m.encode(next)
		}
		if expected != 0 && lengths[0] != expected {
			return 0, false
		}
		if len(text) == len(piece) {
			return n + len(lengths), true
		}

		// Give back the last quarter, which the text beyond the window may change.
		// The engine takes whole characters only.
		kept, end := len(lengths), len(text)
		for end > window*3/4 || !utf8.RuneStart(piece[end]) {
			kept--
			end -= lengths[kept]
		}
		if kept == 0 {
			return 0, false
		}
		n, piece, expected = n+kept, piece[end:], lengths[kept]
	}
}

// encode returns the length of each token of text.
func (m *merger) encode(text string) []int {
	// A merge joins two entries, so from each byte it is enough to look as far as
	// an entry found there and the longest one after it reach together.
	clear(m.ranks)
	m.reach[len(text)] = len(text)
	for start := len(text) - 1; start >= 0; start-- {
		m.reach[start] = start + 1
		for end, far := start+2, m.reach[start+1]; end <= far; end++ {
			if rank := m.vocabulary.rank(text[start:], end-start); rank != 0 {
				// The length rides below the rank, where it does not change the order.
				m.ranks[text[start:end]] = rank*maxTokenBytes + end - start - 1
				m.reach[start], far = end, max(far, m.reach[end])
			}
		}
	}

	lengths := m.engine.EncodeOrdinary(text)
	for i, token := range lengths {
		lengths[i] = token%maxTokenBytes + 1 // single bytes are not in the map, and come back as zero
	}
	return lengths
}
