package tokens

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"hash/maphash"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

const (
	maxTokenBytes = 128 // the longest entry of either vocabulary

	valueBits = 18 // enough for any rank
	valueMask = 1<<valueBits - 1

	memoSets = 1 << 15
)

// A vocabulary counts text piece by piece. Most pieces are whole entries, one
// token each. The others need a merge, whose result goes into a memo of fixed size.
//
// Neither table keeps any text. A slot is the top 46 bits of a randomly seeded
// hash above a value, so a lookup reads one cache line, the garbage collector has
// nothing to scan, and about one lookup in 10¹³ finds the wrong value.
type vocabulary struct {
	splitter
	seed    maphash.Seed
	ranks   []uint64                    // open addressing, half full; the value is the rank plus one
	memo    *[memoSets][2]atomic.Uint64 // the newer and the older count of each set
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
		seed:     maphash.MakeSeed(),
		ranks:    make([]uint64, 2*e.size),
		memo:     new([memoSets][2]atomic.Uint64),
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
		hashes = append(hashes, maphash.Bytes(v.seed, entry))
	}
	for rank, hash := range hashes {
		*v.slot(hash) = hash&^valueMask | uint64(rank+1)
	}
	return v, lines.Err()
}

// slot returns the slot of ranks that holds hash, or the empty one where it belongs.
func (v *vocabulary) slot(hash uint64) *uint64 {
	// The place comes from the low bits, which the slot does not keep.
	i, _ := bits.Mul64(bits.RotateLeft64(hash, -valueBits), uint64(len(v.ranks)))
	for v.ranks[i] != 0 && v.ranks[i]^hash > valueMask {
		if i++; i == uint64(len(v.ranks)) {
			i = 0
		}
	}
	return &v.ranks[i]
}

// rank returns the rank of an entry, counted from one, or zero if there is no such entry.
func (v *vocabulary) rank(entry string) int {
	return int(*v.slot(maphash.String(v.seed, entry)) & valueMask)
}

// count returns the number of tokens in text, which is valid UTF-8.
func (v *vocabulary) count(text string) int {
	n := 0
	for start, end := 0, 0; start < len(text); start = end {
		end = v.pieceEnd(text, start)
		if end-start == 1 { // every byte is an entry
			n++
		} else if hash := maphash.String(v.seed, text[start:end]); *v.slot(hash) != 0 {
			n++
		} else {
			n += v.merged(text[start:end], hash)
		}
	}
	return n
}

// merged returns the number of tokens in a piece that is not an entry.
func (v *vocabulary) merged(piece string, hash uint64) int {
	set := &v.memo[hash%memoSets]
	for i := range set {
		if kept := set[i].Load(); kept != 0 && kept^hash <= valueMask {
			return int(kept & valueMask)
		}
	}

	m := v.mergers.Get().(*merger)
	n := m.count(piece)
	v.mergers.Put(m)

	if n <= valueMask {
		set[1].Store(set[0].Swap(hash&^valueMask | uint64(n)))
	}
	return n
}
