package tokens

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

const (
	maxTokenBytes = 128 // the longest entry of either vocabulary

	valueBits = 18 // enough for any rank
	valueMask = 1<<valueBits - 1

	// Small enough to stay in a processor's cache, which the ranks are not.
	recentSlots = 1 << 14
	filterWords = 1 << 15
	memoSets    = 1 << 15
)

// A vocabulary counts text piece by piece. Most pieces are whole entries, one
// token each. The others need a merge, whose result goes into a memo of fixed size.
//
// No table keeps any text. A slot is the top 46 bits of a randomly seeded
// hash above a value, so a lookup reads one cache line, the garbage collector has
// nothing to scan, and about one lookup in 10¹³ finds the wrong value.
type vocabulary struct {
	splitter
	hasher
	ranks   []uint64                   // open addressing, half full; the value is the rank plus one
	filter  [filterWords]uint64        // a Bloom filter over ranks: most of a merge's lookups miss
	memo    [memoSets][2]atomic.Uint64 // the newer and the older merged count of each set
	recent  [recentSlots]atomic.Uint64 // the counts of pieces met lately, of either kind
	mergers sync.Pool
}

// newVocabulary reads an embedded vocabulary: an entry in base64 on each line, in
// order of rank. tiktoken-go's own loader is process-wide and builds maps that
// take half a second and 22 MB.
func newVocabulary(e *encoding) (*vocabulary, error) {
	file, err := assets.Assets.Open(e.name + ".tiktoken")
	if err != nil {
		return nil, err
	}
	defer file.Close()

	v := &vocabulary{
		splitter: newSplitter(e.splitCase),
		hasher:   newHasher(),
		ranks:    make([]uint64, 2*e.size),
	}
	v.mergers.New = func() any { return newMerger(v) }

	// Hashing everything first lets the cache misses of the insertions overlap.
	hashes := make([]uint64, 0, e.size)
	var entry []byte
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		encoded, _, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		if entry, err = base64.StdEncoding.AppendDecode(entry[:0], encoded); err != nil {
			return nil, err
		}
		hashes = append(hashes, v.hash(string(entry), len(entry)))
	}
	for rank, hash := range hashes {
		word, mask := v.filterBits(hash)
		*word |= mask
		*v.slot(hash) = hash&^valueMask | uint64(rank+1)
	}
	return v, lines.Err()
}

// home returns where the search for hash starts. It comes from the low bits, which a slot does not keep.
func (v *vocabulary) home(hash uint64) uint64 {
	i, _ := bits.Mul64(bits.RotateLeft64(hash, -valueBits), uint64(len(v.ranks)))
	return i
}

// slot returns the slot of ranks that holds hash, or the empty one where it belongs.
func (v *vocabulary) slot(hash uint64) *uint64 {
	i := v.home(hash)
	for v.ranks[i] != 0 && v.ranks[i]^hash > valueMask {
		i++
		if i == uint64(len(v.ranks)) {
			i = 0
		}
	}
	return &v.ranks[i]
}

func (v *vocabulary) filterBits(hash uint64) (word *uint64, mask uint64) {
	return &v.filter[hash>>32%filterWords], 1<<(hash%64) | 1<<(hash/64%64)
}

// rank returns the rank, counted from one, of the first n bytes of text, or zero
// if they are not an entry.
func (v *vocabulary) rank(text string, n int) int {
	hash := v.hash(text, n)
	if word, mask := v.filterBits(hash); *word&mask != mask {
		return 0
	}
	return int(*v.slot(hash) & valueMask)
}

// count returns the number of tokens in text, which is valid UTF-8.
//
// It works on a batch of pieces at a time, one table after the other. Lookups that
// do not wait for each other let their cache misses overlap.
func (v *vocabulary) count(text string) int {
	type piece struct {
		hash       uint64
		start, end int
	}
	var batch [16]piece
	total := 0
	for start := 0; start < len(text); {
		n := 0
		for ; n < len(batch) && start < len(text); n++ {
			end := v.pieceEnd(text, start)
			batch[n], start = piece{v.hash(text[start:], end-start), start, end}, end
		}
		unknown := 0
		for _, p := range batch[:n] {
			tokens := recall(&v.recent[p.hash%recentSlots], p.hash)
			batch[unknown], total = p, total+tokens
			if tokens == 0 {
				unknown++
			}
		}
		var first [len(batch)]uint64
		for i, p := range batch[:unknown] {
			first[i] = v.ranks[v.home(p.hash)]
		}
		for i, p := range batch[:unknown] {
			tokens := 1
			if first[i] == 0 || *v.slot(p.hash) == 0 {
				tokens = v.merged(text[p.start:p.end], p.hash)
			}
			keep(&v.recent[p.hash%recentSlots], p.hash, tokens)
			total += tokens
		}
	}
	return total
}

// merged returns the number of tokens in a piece that is not an entry.
func (v *vocabulary) merged(piece string, hash uint64) int {
	set := &v.memo[hash%memoSets]
	if n := cmp.Or(recall(&set[0], hash), recall(&set[1], hash)); n != 0 {
		return n
	}

	m := v.mergers.Get().(*merger)
	n := m.count(piece)
	v.mergers.Put(m)

	set[1].Store(set[0].Load())
	keep(&set[0], hash, n)
	return n
}

// recall returns the count that slot holds for hash, or zero.
func recall(slot *atomic.Uint64, hash uint64) int {
	if kept := slot.Load(); kept^hash <= valueMask {
		return int(kept & valueMask)
	}
	return 0
}

func keep(slot *atomic.Uint64, hash uint64, n int) {
	if n <= valueMask {
		slot.Store(hash&^valueMask | uint64(n))
	}
}
