package tokens

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
)

// A hasher hashes pieces under a random seed, so that no text can be written to collide.
type hasher struct {
	short uint64
	long  maphash.Seed
}

func newHasher() hasher { return hasher{rand.Uint64(), maphash.MakeSeed()} }

// hash returns the hash of the first n bytes of text. Most pieces fit in a machine
// word with their length, and scrambling that is several times faster than maphash.
func (h hasher) hash(text string, n int) uint64 {
	var x uint64
	switch {
	case n >= 8:
		return maphash.String(h.long, text[:n])
	case len(text) >= 8:
		x = binary.LittleEndian.Uint64([]byte(text[:8])) & (1<<(8*n&63) - 1)
	default:
		for i := range n {
			x |= uint64(text[i]) << (8 * i)
		}
	}
	const odd = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	x = (x ^ uint64(n)<<56 ^ h.short) * odd
	x = (x ^ x>>32) * odd
	return x ^ x>>32
}
