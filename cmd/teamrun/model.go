package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/llm/openai"
)

const (
	defaultModel = "gpt-5.6-terra"

	apiChat      = string(openai.Chat)
	apiResponses = string(openai.Responses)
	apiAnthropic = "anthropic"
)

// A modelChoice names a model and the way to it.
type modelChoice struct {
	name, baseURL, api string
	keyVar             string
	window             int
}

func (c modelChoice) isOffline() bool { return strings.EqualFold(c.name, offline.Name) }

func (c modelChoice) isAnthropic() bool {
	return c.api == apiAnthropic || c.api == "" && strings.HasPrefix(strings.ToLower(c.name), "claude-")
}

// vendorVar returns the vendor's usual variable for a setting, such as "API_KEY".
func (c modelChoice) vendorVar(setting string) string {
	if c.isAnthropic() {
		return "ANTHROPIC_" + setting
	}
	return "OPENAI_" + setting
}

// envURL returns the base URL that the environment gives the model, fit to store.
func (c modelChoice) envURL() string {
	if c.baseURL != "" || c.isOffline() {
		return ""
	}
	return publicURL(os.Getenv(c.vendorVar("BASE_URL")))
}

// publicURL returns a URL without the parts that may hold a credential.
func publicURL(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	if query := u.Query(); u.User == nil && (u.RawQuery == "" || len(query) == 1 && query.Has("api-version")) {
		return raw
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// open returns the model. The adapters see to it that the vendor's key goes to no named server.
func (c modelChoice) open() (model llm.Model, err error) {
	if c.isOffline() {
		return offline.New(offline.Config{Window: c.window}), nil
	}
	key, err := c.key()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(c.name, defaultModel)
	if c.isAnthropic() {
		model, err = anthropic.NewWith(anthropic.Config{Model: name, BaseURL: c.baseURL, APIKey: key, Window: c.window})
	} else {
		model, err = openai.NewWith(openai.Config{Model: name, BaseURL: c.baseURL, APIKey: key, Window: c.window, API: openai.API(c.api)})
	}
	switch {
	case err == nil:
		return model, nil
	case !strings.Contains(err.Error(), "no API key"):
		return nil, err
	case c.baseURL != "":
		return nil, fmt.Errorf("%s needs a key, and a server named by --base-url gets only the one that you name with it: add --api-key-env %s",
			publicURL(c.baseURL), c.vendorVar("API_KEY"))
	}
	return nil, fmt.Errorf("no API key for the model %s: set %s, or name a server with --base-url, or try --model offline, which needs no key",
		name, c.vendorVar("API_KEY"))
}

func (c modelChoice) key() (llm.Secret, error) {
	if c.keyVar == "" {
		return llm.Secret{}, nil
	}
	key := os.Getenv(c.keyVar)
	switch {
	case strings.TrimSpace(key) != "":
		return llm.NewSecret(key), nil
	case len(c.keyVar) > 30 || strings.ContainsFunc(c.keyVar, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r) }):
		// It is not quoted, since it may well be the key itself.
		return llm.Secret{}, errors.New("--api-key-env names no variable that is set; it takes a name such as MY_API_KEY, not the key itself")
	}
	return llm.Secret{}, fmt.Errorf("the variable %s, named by --api-key-env, is empty; export the key in it", c.keyVar)
}
