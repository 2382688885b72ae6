package anthropic

import (
	"context"
	"net/http"

	anthropicgo "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

// newSDK takes the option for a cloud, or nil.
func newSDK(endpoint *wire.Endpoint, cloud option.RequestOption) wire.SDK {
	server := option.Join(option.WithBaseURL(endpoint.URL.String()), option.WithHTTPClient(endpoint))
	client := anthropicgo.NewClient(
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		server,
		option.WithMaxRetries(0),
	)
	send := func(ctx context.Context, method, path string, body *wire.Body) (res *http.Response, err error) {
		options := []option.RequestOption{option.WithMiddleware(body.Attach)}
		if cloud != nil {
			// A cloud rewrites and signs the body, so it comes after the option that attaches
			// that. It also names a server and a client of its own, which are taken back.
			options = append(options, cloud, server)
		}
		err = client.Execute(ctx, method, path, nil, &res, options...)
		return res, err
	}
	return wire.NewSDK(send, ssestream.NewDecoder)
}
