package openai

import (
	openaigo "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

func newSDK(endpoint *wire.Endpoint) wire.SDK {
	// NewClient would add the environment's credentials, whatever the URL.
	client := &openaigo.Client{Options: []option.RequestOption{
		option.WithBaseURL(endpoint.URL.String()),
		option.WithHTTPClient(endpoint),
		option.WithMaxRetries(0),
	}}
	return wire.NewSDK(client.Execute, option.WithMiddleware, ssestream.NewDecoder)
}
