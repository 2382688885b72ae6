package llm

import "sync/atomic"

// A Memo keeps what was derived from an immutable value, so that a long history
// is counted and encoded once and not at every step. It holds one count and one
// encoding; asking under another key replaces them. The zero value is empty,
// and a Memo is safe for concurrent use.
type Memo struct {
	count   atomic.Pointer[keyed[int]]
	encoded atomic.Pointer[keyed[[]byte]]
}

type keyed[T any] struct {
	key   string
	value T
}

// Count returns the token count kept under key, calling count if there is none.
func (m *Memo) Count(key string, count func() int) int {
	return recall(&m.count, key, count)
}

// Encoded returns the bytes kept under key, calling encode if there are none.
// The caller must not change them.
func (m *Memo) Encoded(key string, encode func() []byte) []byte {
	return recall(&m.encoded, key, encode)
}

func recall[T any](slot *atomic.Pointer[keyed[T]], key string, derive func() T) T {
	if kept := slot.Load(); kept != nil && kept.key == key {
		return kept.value
	}
	value := derive()
	slot.Store(&keyed[T]{key, value})
	return value
}
