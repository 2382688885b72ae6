package main

import (
	"cmp"
	"context"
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
	deployment, effort string
	window             int
}

// An openedModel is a choice with the model that was made of it.
type openedModel struct {
	modelChoice
	model llm.Model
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

// server says who would get the model's key.
func (c modelChoice) server() string { return cmp.Or(publicURL(c.baseURL), c.vendorVar("BASE_URL")) }

// over returns base with the settings that c has. A key does not follow its model to another server.
func (c modelChoice) over(base modelChoice) modelChoice {
	merged := modelChoice{
		name: cmp.Or(c.name, base.name), baseURL: cmp.Or(c.baseURL, base.baseURL), api: cmp.Or(c.api, base.api),
		keyVar: c.keyVar, deployment: c.deployment, effort: cmp.Or(c.effort, base.effort), window: cmp.Or(c.window, base.window),
	}
	if merged.server() == base.server() {
		merged.keyVar = cmp.Or(c.keyVar, base.keyVar)
	}
	if merged.name == base.name { // or the old model would answer, under the new one's name and price
		merged.deployment = cmp.Or(c.deployment, base.deployment)
	}
	return merged
}

// openModel returns a model of the team, with the flags laid over it.
func (s *settings) openModel(own modelChoice) (llm.Model, error) {
	flags := s.model
	if own.baseURL != "" && flags.baseURL == "" {
		flags.keyVar = "" // a file's server gets only the key that the file names
	}
	if own.baseURL == "" && flags.name != "" {
		own.api = "" // or a file would choose which vendor gets the flags' model and key
	}
	c := flags.over(own)
	return s.tape.model(cmp.Or(c.name, defaultModel), func() (llm.Model, error) { return s.connect(c, flags.keyVar != "") })
}

// connect returns a model with its key. keyFromFlag says that --api-key-env has named that.
func (s *settings) connect(c modelChoice, keyFromFlag bool) (llm.Model, error) {
	if c.isOffline() {
		return offline.New(offline.Config{Window: c.window}), nil
	}
	if s.dry {
		return c.open(llm.NewSecret("unused"))
	}
	if keyFromFlag {
		if s.keyServer = cmp.Or(s.keyServer, c.server()); s.keyServer != c.server() {
			return nil, errors.New("the key of --api-key-env would go to a second vendor; name the key for this one, with that flag or as api_key_env in the file")
		}
	}
	if variable := c.vendorVar("BASE_URL"); c.baseURL == "" {
		now := publicURL(os.Getenv(variable))
		if s.envURLs[variable] = cmp.Or(s.envURLs[variable], now); s.envURLs[variable] != now {
			c.baseURL = s.envURLs[variable] // the run stays, and the environment's key is now another server's
		}
	}
	key, err := c.key()
	if err != nil {
		return nil, err
	}
	model, err := c.open(key)
	s.opened = append(s.opened, openedModel{c, model})
	return model, err
}

// checkPrice makes sure that a limit on dollars can follow a model. Some servers state their prices.
func checkPrice(ctx context.Context, model llm.Model) error {
	if server, ok := model.(llm.Discoverer); ok && model.Info().Price == nil {
		if err := server.Discover(ctx); err != nil {
			return err
		}
	}
	if info := model.Info(); info.Price == nil {
		return usagef("the price of %s is unknown, so its cost cannot be limited; limit the run with --max-tokens instead", info.Name)
	}
	return nil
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
func (c modelChoice) open(key llm.Secret) (model llm.Model, err error) {
	name := cmp.Or(c.name, defaultModel)
	switch {
	case !c.isAnthropic():
		model, err = openai.NewWith(openai.Config{
			Model: name, Deployment: c.deployment, BaseURL: c.baseURL, APIKey: key, API: openai.API(c.api), ReasoningEffort: c.effort, Window: c.window,
		})
	case c.deployment != "":
		return nil, errors.New("--deployment is for the APIs chat and responses; on the API anthropic, give the deployment's name as --model")
	default:
		model, err = anthropic.NewWith(anthropic.Config{Model: name, BaseURL: c.baseURL, APIKey: key, ReasoningEffort: c.effort, Window: c.window})
	}
	switch {
	case err == nil:
		return model, nil
	case !errors.Is(err, llm.ErrNoKey):
		return nil, err
	case c.baseURL != "":
		return nil, fmt.Errorf("%s needs a key, and a named server gets only the one that is named with it: add --api-key-env %s, or api_key_env in a team file",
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
		return llm.Secret{}, errors.New("--api-key-env or api_key_env names no variable that is set; it takes a name such as MY_API_KEY, not the key itself")
	}
	return llm.Secret{}, fmt.Errorf("the variable %s, which is to hold the key, is empty; export the key in it", c.keyVar)
}
