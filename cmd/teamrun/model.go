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
	"github.com/agentteam/agentteam/team/teamfile"
)

const (
	defaultModel = "gpt-5.6-terra"

	longestVariable = 30 // a longer text is more likely a key than a variable's name

	apiChat      = string(openai.Chat)
	apiResponses = string(openai.Responses)
	apiAnthropic = "anthropic"
)

// A modelChoice names a model and the way to it.
type modelChoice struct {
	teamfile.ModelSpec
	effort string
}

// An openedModel is a choice with the model that was made of it.
type openedModel struct {
	modelChoice
	model llm.Model
}

func (c modelChoice) isOffline() bool { return strings.EqualFold(c.Name, offline.Name) }

func (c modelChoice) isAnthropic() bool {
	return c.API == apiAnthropic || c.API == "" && strings.HasPrefix(strings.ToLower(c.Name), "claude-")
}

// vendorVar returns the vendor's usual variable for a setting, such as "API_KEY".
func (c modelChoice) vendorVar(setting string) string {
	if c.isAnthropic() {
		return "ANTHROPIC_" + setting
	}
	return "OPENAI_" + setting
}

// server says who would get the model's key.
func (c modelChoice) server() string { return cmp.Or(publicURL(c.BaseURL), c.vendorVar("BASE_URL")) }

// over returns base with the settings that c has. A key does not follow its model to another server.
func (c modelChoice) over(base modelChoice) modelChoice {
	merged := c
	merged.Name, merged.BaseURL, merged.API = cmp.Or(c.Name, base.Name), cmp.Or(c.BaseURL, base.BaseURL), cmp.Or(c.API, base.API)
	merged.Window, merged.effort = cmp.Or(c.Window, base.Window), cmp.Or(c.effort, base.effort)
	if merged.server() == base.server() {
		merged.APIKeyEnv = cmp.Or(c.APIKeyEnv, base.APIKeyEnv)
	}
	if merged.Name == base.Name { // or the old model would answer, under the new one's name and price
		merged.Deployment = cmp.Or(c.Deployment, base.Deployment)
	}
	return merged
}

// openModel returns a model of the team, with the flags laid over it.
func (s *settings) openModel(spec teamfile.ModelSpec) (llm.Model, error) {
	own, flags := modelChoice{ModelSpec: spec}, s.model
	if own.BaseURL != "" && flags.BaseURL == "" {
		flags.APIKeyEnv = "" // a file's server gets only the key that the file names
	}
	if own.BaseURL == "" && flags.Name != "" {
		own.API = "" // or a file would choose which vendor gets the flags' model and key
	}
	c := flags.over(own)
	if s.tape.player != nil {
		return s.tape.playedModel(cmp.Or(c.Name, defaultModel), flags)
	}
	model, err := s.connect(c, flags.APIKeyEnv != "")
	if err != nil || s.tape.recorder == nil {
		return model, err
	}
	return s.tape.recorder.Model(model), nil
}

// connect returns a model with its key. keyFromFlag says that --api-key-env has named that.
func (s *settings) connect(c modelChoice, keyFromFlag bool) (llm.Model, error) {
	if c.isOffline() {
		return offline.New(offline.Config{Window: c.Window}), nil
	}
	if s.dry {
		return c.open(llm.NewSecret("unused"))
	}
	if keyFromFlag {
		s.keyServer = cmp.Or(s.keyServer, c.server())
		if s.keyServer != c.server() {
			return nil, errors.New("the key of --api-key-env would go to a second vendor; name the key for this one, with that flag or as api_key_env in the file")
		}
	}
	if variable := c.vendorVar("BASE_URL"); c.BaseURL == "" {
		now := publicURL(os.Getenv(variable))
		s.envURLs[variable] = cmp.Or(s.envURLs[variable], now)
		if s.envURLs[variable] != now {
			c.BaseURL = s.envURLs[variable] // the run stays, and the environment's key is now another server's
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
	name := cmp.Or(c.Name, defaultModel)
	switch {
	case !c.isAnthropic():
		model, err = openai.NewWith(openai.Config{
			Model: name, Deployment: c.Deployment, BaseURL: c.BaseURL, APIKey: key, API: openai.API(c.API), ReasoningEffort: c.effort, Window: c.Window,
		})
	case c.Deployment != "":
		return nil, errors.New("--deployment is for the APIs chat and responses; on the API anthropic, give the deployment's name as --model")
	default:
		model, err = anthropic.NewWith(anthropic.Config{Model: name, BaseURL: c.BaseURL, APIKey: key, ReasoningEffort: c.effort, Window: c.Window})
	}
	switch {
	case err == nil:
		return model, nil
	case !errors.Is(err, llm.ErrNoKey):
		return nil, err
	case c.BaseURL != "":
		return nil, fmt.Errorf("%s needs a key, and a named server gets only the one that is named with it: add --api-key-env %s, or api_key_env in a team file",
			publicURL(c.BaseURL), c.vendorVar("API_KEY"))
	}
	return nil, fmt.Errorf("no API key for the model %s: set %s, or name a server with --base-url, or try --model offline, which needs no key",
		name, c.vendorVar("API_KEY"))
}

func (c modelChoice) key() (llm.Secret, error) {
	if c.APIKeyEnv == "" {
		return llm.Secret{}, nil
	}
	key := os.Getenv(c.APIKeyEnv)
	switch {
	case strings.TrimSpace(key) != "":
		return llm.NewSecret(key), nil
	case len(c.APIKeyEnv) > longestVariable || strings.ContainsFunc(c.APIKeyEnv, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsDigit(r) }):
		// It is not quoted, since it may well be the key itself.
		return llm.Secret{}, errors.New("--api-key-env or api_key_env names no variable that is set; it takes a name such as MY_API_KEY, not the key itself")
	}
	return llm.Secret{}, fmt.Errorf("the variable %s, which is to hold the key, is empty; export the key in it", c.APIKeyEnv)
}
