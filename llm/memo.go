package llm

import "sync/atomic"

// A Memo keeps what was derived from an immutable value, so that a long history
// is counted and encoded once and not at every step. It holds one exact count, one
// rough count and one encoding; asking under another key replaces them. The zero value is empty,
// and a Memo is safe for concurrent use.
type Memo struct {
	exact, rough keptCount
	encoded      atomic.Pointer[encoding]
}

type encoding struct {
	key  string
	data []byte
}

// Count returns the token count kept under a key other than zero, calling count if there is none.
func (m *Memo) Count(key uint8, count func() int) int { return m.exact.get(key, count) }

// RoughCount is like [Memo.Count] for an estimate, which is kept beside the exact count.
func (m *Memo) RoughCount(key uint8, count func() int) int { return m.rough.get(key, count) }

// A keptCount is a count above its key, which takes the low byte.
type keptCount struct{ atomic.Uint64 }

func (k *keptCount) get(key uint8, count func() int) int {
	if kept := k.Load(); uint8(kept) == key {
		return int(kept >> 8)
	}
	n := count()
	k.Store(uint64(n)<<8 | uint64(key))
	return n
}

// Encoded returns the bytes kept under key, calling encode if there are none.
// The caller must not change them.
func (m *Memo) Encoded(key string, encode func() []byte) []byte {
	if kept := m.encoded.Load(); kept != nil && kept.key == key {
		return kept.data
	}
	data := encode()
	m.encoded.Store(&encoding{key, data})
	return data
}
