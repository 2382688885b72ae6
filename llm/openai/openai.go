// Package openai talks to OpenAI, to Azure OpenAI, and to the servers that copy
// their Chat Completions or Responses API: llama.cpp, Ollama, vLLM, LM Studio,
// OpenRouter, Gemini, DeepSeek, Groq and others.
package openai

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// An API is one of OpenAI's two protocols.
type API string

// The APIs.
const (
	Chat      API = "chat"
	Responses API = "responses"
)

// Config describes a model and the way to it. Only Model is required.
type Config struct {
	Model string
	// Deployment is the name to send in place of Model, where Azure or a gateway
	// knows the model by another.
	Deployment string

	// BaseURL names a server, as in "http://localhost:8080/v1". That server gets
	// APIKey and Headers, and nothing from the environment. Without it, requests go
	// to OPENAI_BASE_URL or to OpenAI, and APIKey defaults to OPENAI_API_KEY.
	BaseURL string
	APIKey  llm.Secret
	// Headers go with every request. They are secrets because they often hold one.
	Headers map[string]llm.Secret

	// API defaults to Responses at OpenAI and for models that need it to
	// reason, where the server has it, and to Chat elsewhere.
	API API
	// ReasoningEffort is "none", "low", "high" or another level that the model
	// takes. The default is the model's own.
	ReasoningEffort string

	// Window, MaxOutput and Price override the model table and the server's word.
	Window    int
	MaxOutput int
	Price     *llm.Price

	// StallTimeout is how long the server may send nothing. The default is five minutes.
	StallTimeout time.Duration
	// HTTPClient replaces the model's own client. Redirects are never followed.
	HTTPClient *http.Client `json:"-"`
}

// A Model is an [llm.Model] and an [llm.Discoverer]. It keeps its connections and
// what it has learnt of its server, so make one and share it.
type Model struct {
	model *wire.Model
	// hosted servers state no limits.
	hosted bool
}

// New returns the named model, with the key and base URL from OPENAI_API_KEY
// and OPENAI_BASE_URL.
func New(name string) (*Model, error) { return NewWith(Config{Model: name}) }

// NewWith returns the model that cfg describes. It makes no request.
func NewWith(cfg Config) (*Model, error) {
	if cfg.API != "" && cfg.API != Chat && cfg.API != Responses {
		return nil, fmt.Errorf("openai: unknown API %q: use %q or %q", cfg.API, Chat, Responses)
	}
	endpoint, err := wire.NewEndpoint(wire.Vendor{
		URL:        "https://api.openai.com/v1",
		URLVar:     "OPENAI_BASE_URL",
		KeyVar:     "OPENAI_API_KEY",
		HeadersVar: "OPENAI_CUSTOM_HEADERS",
		HeaderVars: map[string]string{"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
		Locate:     locate,
	}, wire.Access{BaseURL: cfg.BaseURL, APIKey: cfg.APIKey, Headers: cfg.Headers, Client: cfg.HTTPClient})
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}

	hosted := endpoint.Vendor || isAzure(endpoint.URL)
	gpt := gptOf(cfg.Model)
	target := &target{
		name: cfg.Model, gpt: gpt, sentName: cmp.Or(cfg.Deployment, cfg.Model), api: cfg.API,
		native:     hosted || gpt.isOpenAIs,
		claude:     strings.Contains(strings.ToLower(cfg.Model), "claude"),
		openRouter: strings.HasSuffix("."+strings.ToLower(endpoint.URL.Hostname()), ".openrouter.ai"),
	}
	chat, responses := &chatAPI{target}, &responsesAPI{target}
	rules, barred := target.rules(endpoint.Vendor, cfg.ReasoningEffort)
	model, err := wire.NewModel(wire.Spec{
		Name: cfg.Model, SentName: target.sentName, Endpoint: endpoint,
		// OpenAI's client would add nothing to the endpoint, and would link the types of every API that it has.
		SDK: wire.NewSDK(endpoint.Send, ssestream.NewDecoder),
		API: func(rules wire.Rules) wire.API {
			if rules.UseResponses() {
				return responses
			}
			return chat
		},
		Adapt: target.adapt, Restate: target.restate, Tiered: target.native,
		Rules: rules, Barred: barred,
		Window: cfg.Window, MaxOutput: cfg.MaxOutput, Price: cfg.Price,
		Effort: cfg.ReasoningEffort, Stall: cfg.StallTimeout,
	})
	if err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	return &Model{model, hosted}, nil
}

// A target is what is known of a model and its server before any request.
type target struct {
	name, sentName string
	gpt            gpt
	api            API  // the user's choice, if any
	native         bool // the model is OpenAI's own
	claude         bool // it is Claude, behind a gateway
	openRouter     bool
}

func isAzure(u *url.URL) bool {
	return slices.ContainsFunc(
		[]string{".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", ".openai.azure.us", ".openai.azure.cn"},
		func(suffix string) bool { return strings.HasSuffix(strings.ToLower(u.Hostname()), suffix) })
}

// locate lets an Azure resource be named as its portal shows it.
func locate(u *url.URL) (keyHeader string) {
	if !isAzure(u) {
		return ""
	}
	if u.Path == "" || u.Path == "/openai" {
		u.Path = "/openai/v1"
	}
	return "Api-Key"
}

// Info describes the model.
func (m *Model) Info() llm.Info { return m.model.Info() }

// CheckSettings implements [llm.SettingsChecker].
func (m *Model) CheckSettings(s llm.Settings) error { return m.model.CheckSettings(s) }

// Generate asks the model for one reply. It does not retry a failure, but when
// the server refuses the form of a request and says why, it sends the request
// in the form asked for, and keeps to that.
func (m *Model) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	return m.model.Generate(ctx, req, onText)
}

// Discover asks a compatible server for the window that it serves, until it has
// an answer. It does nothing at OpenAI or Azure, or when the window was given.
func (m *Model) Discover(ctx context.Context) error {
	if m.hosted {
		return nil
	}
	return m.model.Discover(ctx)
}
