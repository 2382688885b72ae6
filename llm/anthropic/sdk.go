package anthropic

import (
	"context"
	"iter"
	"net/http"

	anthropicgo "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

// sdk uses the official client below its typed layer, which would encode the
// whole history at every step and hide a call that was cut off.
type sdk struct{ client *anthropicgo.Client }

func newSDK(endpoint *wire.Endpoint) sdk {
	return sdk{new(anthropicgo.NewClient(
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		option.WithBaseURL(endpoint.URL.String()),
		option.WithHTTPClient(endpoint),
		option.WithMaxRetries(0),
	))}
}

func (s sdk) Send(ctx context.Context, method, path string, body *wire.Body) (res *http.Response, err error) {
	err = s.client.Execute(ctx, method, path, nil, &res, option.WithMiddleware(body.Attach))
	return res, err
}

func (sdk) Events(res *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		events := ssestream.NewDecoder(res)
		for events.Next() {
			if !yield(events.Event().Data, nil) {
				return
			}
		}
		if err := events.Err(); err != nil {
			yield(nil, err)
		}
	}
}
