package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// The flags that say which model to use, those that bound a run, and all that shape a team.
var (
	modelFlags = []string{"model", "base-url", "api", "api-key-env", "deployment", "reasoning-effort", "window"}
	limitFlags = []string{"max-tokens", "max-cost", "max-steps", "timeout"}
	teamFlags  = slices.Concat([]string{"dir", "trust"}, modelFlags, []string{"strategy", "policy"}, limitFlags)
)

// slipDistance is how many edits from "offline" a model's name is taken for a slip.
const slipDistance = 2

// settings are all that it takes to build a run's team again.
type settings struct {
	source  source
	dir     string
	trust   bool
	model   modelChoice
	context policy.Config
	limits  policy.Limits

	envURLs map[string]string // the base URLs that the environment gave, by variable

	tape      tapeFlags
	flags     *pflag.FlagSet
	dry       bool          // the team will only be described, so it needs no key and no MCP server
	opened    []openedModel // the team's own first
	keyServer string        // who has been given the key of --api-key-env
}

func newSettings() *settings {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	s := &settings{flags: f, envURLs: map[string]string{}}
	usual, _ := policy.Limits{}.Resolve() // which are valid
	f.StringVar(&s.dir, "dir", ".", "the `folder` that the team's tools work in")
	f.BoolVar(&s.trust, "trust", false, "allow what the team file asks for: commands, variables, endpoints")
	f.StringVar(&s.model.Name, "model", "", "the model's `name`; \"offline\" is rule-based and needs no key (default: the team's, or "+defaultModel+")")
	f.StringVar(&s.model.BaseURL, "base-url", "", "the `URL` of a server; it gets no key but that of --api-key-env")
	choiceVar(f, &s.model.API, "api", "chat, responses or anthropic (default: by the model's name)", apiChat, apiResponses, apiAnthropic)
	f.StringVar(&s.model.APIKeyEnv, "api-key-env", "", "the `NAME` of the variable that holds the key")
	f.StringVar(&s.model.Deployment, "deployment", "", "the `name` by which Azure or a gateway knows the model")
	f.StringVar(&s.model.effort, "reasoning-effort", "", "none, low, high or another `level` that the model takes (default: the team's, or the model's)")
	f.IntVar(&s.model.Window, "window", 0, "the model's window in `tokens` (default: from the model table or the server)")
	choiceVar(f, &s.context.Strategy, "strategy", "how to compact a context (default: the team's, or smart)", append(policy.Strategies(), policy.Off)...)
	choiceVar(f, &s.context.Policy, "policy", "isolated or shared context budgets (default: the team's, or isolated)", policy.Isolated, policy.Shared)
	f.IntVar(&s.limits.Tokens, "max-tokens", 0, "stop at this many `tokens` in all, or -1 for no limit (default: the team's, or "+strconv.Itoa(usual.Tokens)+")")
	f.Float64Var(&s.limits.Dollars, "max-cost", 0, "stop at this many US `dollars` in all, or -1 for no limit")
	f.IntVar(&s.limits.Steps, "max-steps", 0, "stop an agent after this many `steps`, or -1 for no limit (default: the team's, or "+strconv.Itoa(usual.Steps)+")")
	f.Var((*timeLimit)(&s.limits.Time), "timeout", "stop after this `time`, such as 10m, or -1 for no limit")
	return s
}

// offer adds some of the settings to a command's flags.
func (s *settings) offer(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().AddFlag(s.flags.Lookup(name))
	}
}

func (s *settings) given(flag string) bool { return s.flags.Changed(flag) }

// check refuses what cannot work, and makes the folder absolute.
func (s *settings) check() (err error) {
	for _, name := range append([]string{"window"}, limitFlags...) {
		if value := s.flags.Lookup(name).Value.String(); s.given(name) && (value == "0" || name == "window" && value[0] == '-') {
			return usagef("--%s is %s; give a positive value, or leave it out", name, value)
		}
	}
	for _, name := range modelFlags {
		// An unset shell variable must not send a run to the vendor instead.
		if s.given(name) && strings.TrimSpace(s.flags.Lookup(name).Value.String()) == "" {
			return usagef("--%s is empty; give a value, or leave it out", name)
		}
	}
	// A slip in this one name would send the folder to a vendor.
	if !s.model.isOffline() && levenshtein.ComputeDistance(strings.ToLower(s.model.Name), offline.Name) <= slipDistance && s.model.BaseURL == "" {
		return usageError{suggest.Unknown("model", s.model.Name, []string{offline.Name})}
	}
	if s.model.isOffline() && (s.given("base-url") || s.given("api") || s.given("api-key-env")) {
		return usagef("the model offline uses no server and no key; leave out --base-url, --api and --api-key-env, or name another model")
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return err
	}
	switch info, err := os.Stat(s.dir); {
	case os.IsNotExist(err):
		return usagef("the folder %s does not exist; make it, or run with another --dir", s.dir)
	case err != nil:
		return usageError{err}
	case !info.IsDir():
		return usagef("%s is a file, and --dir takes a folder, such as %s", s.dir, filepath.Dir(s.dir))
	}
	return nil
}

// apply lays the flags over a team's own settings.
func (s *settings) apply(cfg *team.Config) {
	cfg.Settings.ReasoningEffort = cmp.Or(s.model.effort, cfg.Settings.ReasoningEffort)
	cfg.Limits = s.limits.Over(cfg.Limits)
	cfg.Context = s.context.Over(cfg.Context)
	if s.context.Policy == policy.Isolated {
		cfg.Context.SharedTokens = 0
	}
}
