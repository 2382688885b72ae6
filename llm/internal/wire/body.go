package wire

import "slices"

// A Piece is one or more encoded members of an object or an array, with the comma that
// follows them. It is kept in that form, so that to add it to a [Body] reads none of it.
type Piece []byte

// PieceOf makes a Piece of encoded members, which the caller gives up.
func PieceOf(members []byte) Piece { return append(members, ',') }

// A Frame is what stands around the members of an object or an array.
type Frame struct {
	open  []byte
	close Piece
}

// NewFrame returns the frame of two texts, such as `"tools":[` and `]`.
func NewFrame(before, after string) Frame { return Frame{[]byte(before), PieceOf([]byte(after))} }

// A Body is a request's JSON object, held as a list of pieces. The pieces belong to
// messages and tools, so that a history is neither encoded nor copied again at each step.
type Body struct {
	pieces [][]byte
	size   int
	comma  bool  // it ends in one
	err    error // why the request cannot be sent
}

// framingPieces is room for the settings, the frames and the breakpoints of a usual body.
const framingPieces = 24

// Grow makes room for n pieces, and for the few that frame them.
func (b *Body) Grow(n int) { b.pieces = slices.Grow(b.pieces, n+framingPieces) }

// Refuse keeps the request from being sent, as if the server had rejected it.
func (b *Body) Refuse(reason string) { b.err = rejected("%s", reason) }

// Start opens the body's object with the fields of settings, a struct, and the user's extra ones.
func (b *Body) Start(settings any, extra map[string]any) {
	object := JSONWith(settings, extra)
	b.Add(PieceOf(object[:len(object)-len("}")]))
}

// end closes what Start opened.
func (b *Body) end() {
	b.dropComma()
	b.append([]byte("}"))
}

// Open starts a member whose own members follow.
func (b *Body) Open(f Frame) { b.append(f.open) }

// Close ends what Open started.
func (b *Body) Close(f Frame) {
	b.dropComma()
	b.Add(f.close)
}

// Add appends a piece, without copying it.
func (b *Body) Add(piece Piece) {
	b.append(piece)
	b.comma = true
}

// AddWith is like Add, and puts field in the object that closers, the last bytes of
// the piece's members, close. That way a cache breakpoint moves without a new encoding.
func (b *Body) AddWith(piece Piece, closers, field string) {
	at := len(piece) - len(",") - len(closers)
	b.append(piece[:at])
	b.append([]byte("," + field))
	b.Add(piece[at:])
}

func (b *Body) append(data []byte) {
	b.pieces = append(b.pieces, data)
	b.size += len(data)
	b.comma = false
}

func (b *Body) dropComma() {
	if b.comma {
		last := &b.pieces[len(b.pieces)-1]
		*last = (*last)[:len(*last)-1]
		b.size--
	}
}
