package wire

import (
	"io"
	"net/http"
)

const (
	// idleConns lets every agent of a large run keep its connection between
	// steps. The standard transport keeps two.
	idleConns = 1 << 14
	// connBuffer need hold little more than headers: bodies pass it by.
	connBuffer = 1 << 10
)

func newClient(given *http.Client) *http.Client {
	var client http.Client
	if given != nil {
		client = *given
	} else if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport := standard.Clone()
		transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConns, idleConns
		transport.ReadBufferSize, transport.WriteBufferSize = connBuffer, connBuffer
		client.Transport = transport
	}
	// net/http would carry the prompt, and any key outside Authorization, to the new host.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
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
