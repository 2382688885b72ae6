package wire

import (
	"slices"
)

// A Body is a request body held as a list of pieces. The pieces belong to
// messages and tools, so that a history is neither encoded nor copied again at
// each step. Commas between the members of an open object or array are implied.
type Body struct {
	pieces []piece
	size   int
	comma  bool  // the next member needs one before it
	err    error // why the request cannot be sent
}

type piece struct {
	data  []byte
	comma bool
}

// Refuse keeps the request from being sent, as if the server had rejected it.
func (b *Body) Refuse(reason string) { b.err = rejected("%s", reason) }

// Grow makes room for n pieces, and for the few that frame them.
func (b *Body) Grow(n int) { b.pieces = slices.Grow(b.pieces, n+24) }

// Open starts a member whose own members follow, as in `"tools":[`.
func (b *Body) Open(text string) {
	b.Add([]byte(text))
	b.comma = false
}

// Close ends what Open started.
func (b *Body) Close(text string) {
	b.comma = false
	b.Add([]byte(text))
}

// Add appends one or more encoded members, without copying them.
func (b *Body) Add(members []byte) {
	b.pieces = append(b.pieces, piece{members, b.comma})
	b.size += len(members)
	if b.comma {
		b.size++
	}
	b.comma = true
}

// AddWith is like Add, and puts field in the object that the last depth bytes
// of members close. That way a cache breakpoint moves without a new encoding.
func (b *Body) AddWith(members []byte, depth int, field string) {
	at := len(members) - depth
	b.Add(members[:at])
	b.Add([]byte(field))
	b.Close(string(members[at:]))
}

// Start opens the body's object with the fields of settings, a struct, and the user's extra ones.
func (b *Body) Start(settings any, extra map[string]any) {
	object := JSONWith(settings, extra)
	b.Add(object[:len(object)-1])
}
