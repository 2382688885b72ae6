// Package vertex talks to Claude on Google Cloud's Vertex AI.
package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	sdk "github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// Scope is the OAuth scope that the credentials need.
const Scope = "https://www.googleapis.com/auth/cloud-platform"

const (
	global = "global"
	// regionalPremium is what an endpoint other than the global one multiplies the price by.
	regionalPremium = 1.1
)

var regionName = regexp.MustCompile(`^[a-z0-9-]+$`)

// An Account says where a model runs, and who pays.
type Account struct {
	// Credentials are required, such as those of [google.FindDefaultCredentials] for [Scope].
	Credentials *google.Credentials
	Project     string // by default that of the credentials
	Region      string // "global" by default
}

// New returns the model that cfg describes, under Vertex's name for it, such as
// "claude-sonnet-5-5" or "claude-haiku-4-5@20251001". It makes no request.
func New(ctx context.Context, account Account, cfg anthropic.Config) (*anthropic.Model, error) {
	if account.Credentials == nil || account.Credentials.TokenSource == nil {
		return nil, fmt.Errorf("vertex: %w: give Google credentials", llm.ErrNoKey)
	}
	project, region := cmp.Or(account.Project, account.Credentials.ProjectID), cmp.Or(account.Region, global)
	cfg.BaseURL = cmp.Or(cfg.BaseURL, "https://"+hostOf(region))
	switch {
	case project == "":
		return nil, errors.New("vertex: no project is named, and the credentials have none")
	case !regionName.MatchString(region):
		return nil, fmt.Errorf("vertex: the region is %q, and must be one such as us-east5", region)
	case cfg.APIKey.Reveal() != "":
		return nil, errors.New("vertex: Claude takes no API key there, only Google credentials")
	case hasPath(cfg.BaseURL):
		return nil, errors.New("vertex: the base URL must have no path but /v1")
	}
	if cfg.Price == nil && region != global {
		cfg.Price = regionalPrice(cfg.Model)
	}
	// The adapter keeps its own HTTP client in place of the SDK's, so the token is added here.
	tokens := oauth2.ReuseTokenSource(nil, account.Credentials.TokenSource)
	return anthropic.NewOnCloud(option.Join(sdk.WithCredentials(ctx, region, project, account.Credentials), authorize(tokens)), cfg)
}

func hostOf(region string) string {
	switch region {
	case global:
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-aiplatform.googleapis.com"
}

// hasPath reports whether baseURL has a path under which the SDK would not know a request for a message.
func hasPath(baseURL string) bool {
	u, err := url.Parse(baseURL)
	return err == nil && strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") != ""
}

func regionalPrice(model string) *llm.Price {
	price := llm.Lookup(model).Price
	if price != nil {
		for _, rate := range []*float64{&price.Input, &price.Cached, &price.CacheWrite, &price.Output} {
			*rate *= regionalPremium
		}
	}
	return price
}

func authorize(tokens oauth2.TokenSource) option.RequestOption {
	return option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		token, err := tokens.Token()
		if err != nil {
			return nil, wire.NoCredentials(err)
		}
		token.SetAuthHeader(req)
		return next(req)
	})
}
