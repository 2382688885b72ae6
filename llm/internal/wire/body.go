package wire

import (
	"encoding/json"
	"io"
	"net/http"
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

// JSON encodes v, whose raw parts the caller has checked.
func JSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic("wire: " + err.Error())
	}
	return data
}

// Members encodes a list without its brackets.
func Members[T any](list []T) []byte {
	data := JSON(list)
	return data[1 : len(data)-1]
}

// Attach is SDK middleware that makes b the request's body. A nil b leaves it without one.
func (b *Body) Attach(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	if b != nil {
		req.Header.Set("Content-Type", "application/json")
		req.ContentLength = int64(b.size)
		req.Body = &bodyReader{rest: b.pieces}
		req.GetBody = func() (io.ReadCloser, error) { return &bodyReader{rest: b.pieces}, nil }
	}
	return next(req)
}

type bodyReader struct {
	current piece
	rest    []piece
}

func (r *bodyReader) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		switch {
		case r.current.comma:
			p[n], r.current.comma = ',', false
			n++
		case len(r.current.data) > 0:
			copied := copy(p[n:], r.current.data)
			r.current.data = r.current.data[copied:]
			n += copied
		case len(r.rest) > 0:
			r.current, r.rest = r.rest[0], r.rest[1:]
		default:
			return n, io.EOF
		}
	}
	return n, nil
}

func (*bodyReader) Close() error { return nil }
