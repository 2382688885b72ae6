package wire

import (
	"context"
	"iter"
	"net/http"
)

// An SDK is the part of a vendor's client that an adapter uses.
type SDK interface {
	// Send makes one request under the base URL. The body may be nil.
	Send(ctx context.Context, method, path string, body *Body) (*http.Response, error)
	// Events yields the data of each server-sent event in res.
	Events(res *http.Response) iter.Seq2[[]byte, error]
}

// The vendors' clients come from one generator, and so have types of the same shapes.
type (
	middleware = func(*http.Request, func(*http.Request) (*http.Response, error)) (*http.Response, error)
	event      = struct {
		Type string
		Data []byte
	}
	decoder[Event any] interface {
		Next() bool
		Event() Event
		Err() error
	}
)

// NewSDK uses a vendor's client below its typed layer, which would encode the whole
// history at every step, drop the fields that other servers add, and hide a call
// that was cut off.
func NewSDK[Option any, Event ~event, Decoder decoder[Event]](
	execute func(ctx context.Context, method, path string, params, res any, options ...Option) error,
	withMiddleware func(...middleware) Option,
	newDecoder func(*http.Response) Decoder,
) SDK {
	return &sdk[Option, Event, Decoder]{execute, withMiddleware, newDecoder}
}

type sdk[Option any, Event ~event, Decoder decoder[Event]] struct {
	execute        func(ctx context.Context, method, path string, params, res any, options ...Option) error
	withMiddleware func(...middleware) Option
	newDecoder     func(*http.Response) Decoder
}

func (s *sdk[Option, Event, Decoder]) Send(ctx context.Context, method, path string, body *Body) (res *http.Response, err error) {
	err = s.execute(ctx, method, path, nil, &res, s.withMiddleware(body.Attach))
	return res, err
}

func (s *sdk[Option, Event, Decoder]) Events(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		events := s.newDecoder(res)
		for events.Next() {
			if !yield(event(events.Event()).Data, nil) {
				return
			}
		}
		if err := events.Err(); err != nil {
			yield(nil, err)
		}
	}
}
