package anthropic

import (
	anthropicgo "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

func newSDK(endpoint *wire.Endpoint) wire.SDK {
	client := anthropicgo.NewClient(
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		option.WithBaseURL(endpoint.URL.String()),
		option.WithHTTPClient(endpoint),
		option.WithMaxRetries(0),
	)
	return wire.NewSDK(client.Execute, option.WithMiddleware, ssestream.NewDecoder)
}
