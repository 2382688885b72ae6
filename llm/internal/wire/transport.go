package wire

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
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
		if transport.DialContext != nil {
			transport.DialContext = gathering(transport.DialContext)
		}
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
		req.Body = b.reader()
		req.GetBody = func() (io.ReadCloser, error) { return b.reader(), nil }
	}
	return next(req)
}

// A bodyReader reads the pieces of a [Body], and leaves them as they are.
type bodyReader struct {
	current []byte
	rest    [][]byte
	size    int64 // of the whole body
}

func (b *Body) reader() *bodyReader { return &bodyReader{rest: b.pieces, size: int64(b.size)} }

// HTTP/2 sends each read as a frame, which by default may be as long as a TLS record.
// Its header would then spill into a second record, and a second system call.
const (
	tlsRecord   = 16 << 10
	frameHeader = 9
)

func (r *bodyReader) Read(p []byte) (int, error) {
	if len(p) == tlsRecord {
		p = p[:tlsRecord-frameHeader]
	}
	n := 0
	for n < len(p) {
		if len(r.current) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.current, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.current)
		r.current = r.current[copied:]
		n += copied
	}
	return n, nil
}

func (*bodyReader) Close() error { return nil }

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

// gathering returns a dialer whose connections are a [gatheringConn] each.
func gathering(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return gatheringConn{conn}, nil
	}
}

// A gatheringConn hands the pieces of a body to the system as they lie, where no TLS
// is between. net/http would copy them, and make a system call for every 32 KB.
type gatheringConn struct{ net.Conn }

// ReadFrom is how net/http sends a body, which it limits to the length that is left.
func (c gatheringConn) ReadFrom(r io.Reader) (int64, error) {
	limited, ok := r.(*io.LimitedReader)
	if !ok {
		return io.Copy(c.Conn, r)
	}
	body, ok := limited.R.(*bodyReader)
	if !ok || limited.N != body.size {
		return io.Copy(c.Conn, r)
	}
	pieces := net.Buffers(slices.Clone(body.rest)) // Writing uses the list up, and the body may be sent again.
	body.rest = nil
	return pieces.WriteTo(c.Conn)
}
