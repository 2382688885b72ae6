package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

var openAIErrors = map[error]errorForm{
	llm.ErrOverflow:    {http.StatusBadRequest, "invalid_request_error", "context_length_exceeded"},
	llm.ErrRejected:    {http.StatusBadRequest, "invalid_request_error", ""},
	llm.ErrAuth:        {http.StatusUnauthorized, "invalid_request_error", "invalid_api_key"},
	llm.ErrRateLimit:   {http.StatusTooManyRequests, "requests", "rate_limit_exceeded"},
	llm.ErrQuota:       {http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota"},
	llm.ErrUnavailable: {http.StatusServiceUnavailable, "server_error", "server_is_overloaded"},
}

// openAIError returns the status and the error object of both OpenAI APIs.
func openAIError(err *llm.Error) (int, object) {
	form := cmp.Or(openAIErrors[err.Kind], openAIErrors[llm.ErrUnavailable])
	detail := object{"message": err.Message, "type": form.kind, "param": nil, "code": nil}
	if code := cmp.Or(err.Code, form.code); code != "" {
		detail["code"] = code
	}
	return cmp.Or(err.Status, form.status), detail
}

// openAIRequest is what the requests of both OpenAI APIs have.
type openAIRequest struct {
	Model        string          `json:"model"`
	Stream       bool            `json:"stream"`
	ToolChoice   json.RawMessage `json:"tool_choice"`
	CacheOptions struct {
		Mode string `json:"mode"`
	} `json:"prompt_cache_options"`
}

type openAIFunction struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (r *openAIRequest) apply(x *exchange, breakpoints int) error {
	x.model, x.stream = r.Model, r.Stream
	x.req.TextOnly = string(r.ToolChoice) == `"none"`
	if r.CacheOptions.Mode != "explicit" && !strings.Contains(r.Model, "claude") {
		breakpoints++ // the implicit one
	}
	switch {
	case r.Model == "":
		return rejected("you must provide a model parameter")
	case breakpoints > maxBreakpoints:
		return rejected("At most %d prompt cache breakpoints are allowed, the implicit one included. Found %d.", maxBreakpoints, breakpoints)
	}
	return checkOpenAISchemas(x.req.Tools)
}

// tier returns the service tier that serves the call.
func (x *exchange) tier() string {
	if asked := x.req.Settings.ServiceTier; asked != "" && asked != "auto" {
		return asked
	}
	return "default"
}

func openAIRole(role string) llm.Role {
	if role == "developer" {
		return llm.System
	}
	return llm.Role(role)
}
