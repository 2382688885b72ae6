package wire

import (
	"context"
	"iter"
	"net/http"
)

// An SDK is what an adapter takes from a vendor's client. It is all below the typed
// layer, which would encode the whole history at every step, drop the fields that
// other servers add, and hide a call that was cut off.
type SDK struct {
	Send Sender
	// Events yields the data of each server-sent event in res.
	Events func(res *http.Response) iter.Seq2[[]byte, error]
}

// A Sender makes one request under the base URL. The body may be nil.
type Sender func(ctx context.Context, method, path string, body *Body) (*http.Response, error)

// The vendors' clients come from one generator, and so have types of the same shapes.
type (
	event = struct {
		Type string
		Data []byte
	}
	decoder[Event any] interface {
		Next() bool
		Event() Event
		Err() error
	}
)

// NewSDK returns the SDK that reads streams with a vendor's decoder.
func NewSDK[Event ~event, Decoder decoder[Event]](send Sender, newDecoder func(*http.Response) Decoder) SDK {
	events := func(res *http.Response) iter.Seq2[[]byte, error] {
		return func(yield func([]byte, error) bool) {
			events := newDecoder(res)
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
	return SDK{Send: send, Events: events}
}
