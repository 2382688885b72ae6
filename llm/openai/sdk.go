package openai

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/agentteam/agentteam/llm/internal/wire"
)

// newSDK takes only the event decoder from OpenAI's SDK. Its client would add nothing
// to the endpoint, and would link the types of every API that OpenAI has.
func newSDK(endpoint *wire.Endpoint) wire.SDK {
	send := func(ctx context.Context, method, path string, body *wire.Body) (*http.Response, error) {
		req, err := http.NewRequestWithContext(ctx, method, endpoint.URL.String()+path, http.NoBody)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", "application/json")
		return body.Attach(req, endpoint.Do)
	}
	return wire.NewSDK(send, ssestream.NewDecoder)
}
