package anthropic

import (
	"context"
	"slices"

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
	execute := client.Execute
	if cloud != nil {
		// A cloud rewrites and signs the body, so it comes after the option that attaches
		// that. It also names a server and a client of its own, which are taken back.
		execute = func(ctx context.Context, method, path string, params, res any, options ...option.RequestOption) error {
			return client.Execute(ctx, method, path, params, res, append(slices.Clip(options), cloud, server)...)
		}
	}
	return wire.NewSDK(execute, option.WithMiddleware, ssestream.NewDecoder)
}
