package anthropic

import (
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/agentteam/agentteam/llm"
)

// NewOnCloud returns a model whose requests pass through one of the SDK's options for a
// cloud, which rewrites and signs them. It is for the packages bedrock and vertex; use those.
func NewOnCloud(cloud option.RequestOption, cfg Config) (*Model, error) {
	if cfg.BaseURL == "" {
		return nil, errors.New("anthropic: a model on a cloud needs a base URL")
	}
	return newModel(cfg, option.Join(cloud, option.WithMiddleware(hideCredentials)))
}

// hideCredentials takes a cloud's short-lived credentials out of its refusal. AWS
// quotes the whole request when it finds fault with a signature.
func hideCredentials(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	res, err := next(req)
	if refusal, ok := errors.AsType[*llm.Error](err); ok {
		for _, header := range []string{"Authorization", "X-Amz-Security-Token"} {
			if secret := strings.TrimPrefix(req.Header.Get(header), "Bearer "); secret != "" {
				refusal.Message = strings.ReplaceAll(refusal.Message, secret, llm.Secret{}.String())
			}
		}
	}
	return res, err
}
