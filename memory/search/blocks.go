package search

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
)

// A block is a list of records, and a record is a few numbers, each a varint.
// There are three kinds, under keys of their own. These are the numbers in each.
const postingWidth, passageWidth, totalsWidth = 4, 7, 4

// A posting, under a term, says that a passage has it.
type posting struct {
	place
	count int // how often
	words int // of the passage
}

// The totals, under totalsKey, describe all that has been indexed so far.
type totals struct{ entries, steps, passages, words int }

var totalsKey = newTerm(own, "totals").key

// The passages of this many entries in a row share a key.
const pageEntries = 32

func pageKey(page int) int64 { return newTerm(own, strconv.Itoa(page)).key }

func appendRecord(block []byte, numbers ...int) []byte {
	for _, n := range numbers {
		block = binary.AppendUvarint(block, uint64(n))
	}
	return block
}

// records yields the records of a block, in a slice that it reuses. It stops at damage.
func records(block []byte, width int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		record := make([]int, width)
		for len(block) > 0 {
			for i := range record {
				n, size := binary.Uvarint(block)
				if size <= 0 || int(n) < 0 {
					return
				}
				record[i], block = int(n), block[size:]
			}
			if !yield(record) {
				return
			}
		}
	}
}

func (p posting) appendTo(block []byte) []byte {
	return appendRecord(block, p.pos, p.start, p.count, p.words)
}

func decodePostings(block []byte) (all []posting) {
	for r := range records(block, postingWidth) {
		all = append(all, posting{place: place{pos: r[0], start: r[1]}, count: r[2], words: r[3]})
	}
	return all
}

func (p passage) appendTo(block []byte) []byte {
	escaped := 0
	if p.escaped {
		escaped = 1
	}
	return appendRecord(block, p.pos, p.start, p.end-p.start, escaped, p.words, p.step, p.sum)
}

func decodePassages(block []byte) (all []passage) {
	for r := range records(block, passageWidth) {
		all = append(all, passage{place: place{pos: r[0], start: r[1]}, end: r[1] + r[2], escaped: r[3] == 1, words: r[4], step: r[5], sum: r[6]})
	}
	return all
}

func (t totals) encode() []byte { return appendRecord(nil, t.entries, t.steps, t.passages, t.words) }

func decodeTotals(block []byte) totals {
	for r := range records(block, totalsWidth) {
		return totals{entries: r[0], steps: r[1], passages: r[2], words: r[3]}
	}
	return totals{}
}

// newest returns the newest records under a key, at most limit of them, in the order of the log.
func newest[T any](ctx context.Context, x *Index, key int64, limit int, decode func([]byte) []T) ([]T, error) {
	found := [][]T{decode(x.pending[key])}
	count := len(found[0])
	// Blocks differ much in size, so it asks for a few, and then for as many more as it seems to need.
	const firstAsk, mostAsk = 2, 256
	for before, ask := x.saved, firstAsk; before > 0 && count < limit; {
		blocks, err := x.shelf.ReadIndex(ctx, x.log, key, before, ask)
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(blocks) && count < limit; i++ {
			some := decode(blocks[i].Data)
			found, count, before = append(found, some), count+len(some), blocks[i].From
		}
		if len(blocks) < ask {
			break
		}
		ask = min(mostAsk, 1+(limit-count)/max(1, count/(len(found)-1)))
	}
	slices.Reverse(found)
	return slices.Concat(found...)[max(0, count-limit):], nil
}
