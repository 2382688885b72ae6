// Package anthropic talks to Claude, and to the servers that copy Anthropic's
// Messages API.
package anthropic

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// Config describes a model and the way to it. Only Model is required.
type Config struct {
	Model string

	// BaseURL names a server, with or without its "/v1". That server gets APIKey and
	// Headers, and nothing from the environment. Without it, requests go to
	// ANTHROPIC_BASE_URL or to Anthropic, and APIKey defaults to ANTHROPIC_API_KEY
	// or the bearer token in ANTHROPIC_AUTH_TOKEN.
	BaseURL string
	APIKey  llm.Secret
	// Headers go with every request. They are secrets because they often hold one.
	Headers map[string]llm.Secret

	// ReasoningEffort turns on thinking at "low", "high" or another level that the
	// model takes; "none" turns it off, where it can be. The default is the model's own.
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
	model     *wire.Model
	genuine   bool // the server is Anthropic's, or a cloud's that serves Claude
	discovers bool
}

// New returns the named model, with the key and base URL from ANTHROPIC_API_KEY
// and ANTHROPIC_BASE_URL.
func New(name string) (*Model, error) { return NewWith(Config{Model: name}) }

// NewWith returns the model that cfg describes. It makes no request.
func NewWith(cfg Config) (*Model, error) { return newModel(cfg, nil) }

// newModel takes the SDK's option for a cloud, or nil.
func newModel(cfg Config, cloud option.RequestOption) (*Model, error) {
	endpoint, err := wire.NewEndpoint(wire.Vendor{
		URL:        "https://api.anthropic.com",
		URLVar:     "ANTHROPIC_BASE_URL",
		KeyVar:     "ANTHROPIC_API_KEY",
		TokenVar:   "ANTHROPIC_AUTH_TOKEN",
		HeadersVar: "ANTHROPIC_CUSTOM_HEADERS",
		Locate: func(u *url.URL) string {
			u.Path = strings.TrimSuffix(u.Path, "/v1") + "/v1"
			return "X-Api-Key"
		},
	}, wire.Access{BaseURL: cfg.BaseURL, APIKey: cfg.APIKey, Headers: cfg.Headers, Client: cfg.HTTPClient})
	if err != nil {
		return nil, fmt.Errorf("anthropic: %w", err)
	}

	// Other models behind this API may want their thinking back whatever was edited.
	rules := wire.ShortIDs
	genuine := endpoint.Vendor || cloud != nil
	if genuine || strings.Contains(cfg.Model, "claude") {
		rules |= wire.BoundState | wire.OutputBesideTools
	}
	api := &messagesAPI{model: cfg.Model, claude: claudeOf(cfg.Model), readsFiles: rules.Has(wire.BoundState)}
	model, err := wire.NewModel(wire.Spec{
		Name: cfg.Model, SentName: cfg.Model, Endpoint: endpoint, SDK: newSDK(endpoint, cloud),
		API:   func(wire.Rules) wire.API { return api },
		Adapt: api.adapt, Restate: dialect.Restate,
		Rules: rules, Barred: wire.OpenAIOnly,
		Window: cfg.Window, MaxOutput: cfg.MaxOutput, Price: cfg.Price,
		Effort: cfg.ReasoningEffort, Stall: cfg.StallTimeout,
	})
	if err != nil {
		return nil, fmt.Errorf("anthropic: %w", err)
	}
	// A name that is known only by its family has no price, and Anthropic can tell its limits.
	listed := endpoint.Vendor && llm.Lookup(cfg.Model).Price != nil
	return &Model{model: model, genuine: genuine, discovers: cloud == nil && !listed}, nil
}

// Info describes the model.
func (m *Model) Info() llm.Info { return m.model.Info() }

// CheckSettings implements [llm.SettingsChecker].
func (m *Model) CheckSettings(s llm.Settings) error { return m.model.CheckSettings(s) }

// Generate asks the model for one reply. It does not retry a failure, but when
// the server refuses the form of a request and says why, it sends the request
// in the form asked for, and keeps to that.
func (m *Model) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	if m.genuine && req.TextOnly && len(req.Tools) > 0 && !req.Settings.ForcesCall() {
		return m.generateText(ctx, req, onText)
	}
	return m.model.Generate(ctx, req, onText)
}

// generateText forbids tools only if the model has tried to call one. Anthropic
// sets the cached messages aside when tool_choice changes, so forbidding them
// at once would make every summary pay for its whole prompt.
func (m *Model) generateText(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	trusting := *req
	trusting.TextOnly = false
	first, err := m.model.Generate(ctx, &trusting, nil)
	if err != nil {
		return nil, err
	}
	if len(first.Message.Calls) == 0 {
		if onText != nil && first.Message.Text != "" {
			onText(first.Message.Text)
		}
		return first, nil
	}
	res, err := m.model.Generate(ctx, req, onText)
	if err == nil {
		res.Usage = res.Usage.Add(first.Usage)
		res.Bill.Fees += first.Bill.Fees
	}
	return res, err
}

// Discover asks the server for the model's limits, until it has an answer. It does
// nothing when the window was given, on a cloud, or at Anthropic for a model that the table has.
func (m *Model) Discover(ctx context.Context) error {
	if !m.discovers {
		return nil
	}
	return m.model.Discover(ctx)
}
