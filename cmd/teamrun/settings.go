package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// The labels of a run are the flags that it was given, by name, and these.
const (
	labelTeam       = runs.TeamLabel // an example's name, or a file's
	labelTeamText   = "team-text"
	labelTeamPath   = "team-path"
	labelTeamDigest = "team-sha256"
	labelKeyServer  = "key-server"
	labelWorkDir    = "work-dir"    // which a trusted file's commands and paths are relative to
	labelURLPartial = "url-partial" // the base URL had a query, which is not stored
)

// The flags that say which model to use, and those that bound a run.
var (
	modelFlags = []string{"model", "base-url", "api", "api-key-env", "deployment", "reasoning-effort", "window"}
	limitFlags = []string{"max-tokens", "max-cost", "max-steps", "timeout"}
)

// settings are all that it takes to build a run's team again.
type settings struct {
	source           source
	dir              string
	trust            bool
	model            modelChoice
	strategy, policy string
	limits           policy.Limits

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
	f.StringVar(&s.dir, "dir", ".", "the `folder` that the team's tools work in")
	f.BoolVar(&s.trust, "trust", false, "allow what the team file asks for: commands, variables, endpoints")
	f.StringVar(&s.model.name, "model", "", "the model's `name`; \"offline\" is rule-based and needs no key (default: the team's, or "+defaultModel+")")
	f.StringVar(&s.model.baseURL, "base-url", "", "the `URL` of a server; it gets no key but that of --api-key-env")
	choiceVar(f, &s.model.api, "api", "chat, responses or anthropic (default: by the model's name)", apiChat, apiResponses, apiAnthropic)
	f.StringVar(&s.model.keyVar, "api-key-env", "", "the `NAME` of the variable that holds the key")
	f.StringVar(&s.model.deployment, "deployment", "", "the `name` by which Azure or a gateway knows the model")
	f.StringVar(&s.model.effort, "reasoning-effort", "", "none, low, high or another `level` that the model takes (default: the team's, or the model's)")
	f.IntVar(&s.model.window, "window", 0, "the model's window in `tokens` (default: from the model table or the server)")
	choiceVar(f, &s.strategy, "strategy", "how to compact a context (default: the team's, or smart)", append(policy.Strategies(), policy.Off)...)
	choiceVar(f, &s.policy, "policy", "isolated or shared context budgets (default: the team's, or isolated)", policy.Isolated, policy.Shared)
	f.IntVar(&s.limits.Tokens, "max-tokens", 0, "stop at this many `tokens` in all, or -1 for no limit (default: the team's, or 20000000)")
	f.Float64Var(&s.limits.Dollars, "max-cost", 0, "stop at this many US `dollars` in all")
	f.IntVar(&s.limits.Steps, "max-steps", 0, "stop an agent after this many `steps`, or -1 for no limit (default: the team's, or 200)")
	f.DurationVar(&s.limits.Time, "timeout", 0, "stop after this `time`, such as 10m")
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
		if value := s.flags.Lookup(name).Value.String(); s.given(name) && (value == "0" || value == "0s" || name == "window" && value[0] == '-') {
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
	if !s.model.isOffline() && levenshtein.ComputeDistance(strings.ToLower(s.model.name), offline.Name) <= 2 && s.model.baseURL == "" {
		return usageError{suggest.Unknown("model", s.model.name, []string{offline.Name})}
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
	cfg.Context.Strategy = cmp.Or(s.strategy, cfg.Context.Strategy)
	if cfg.Context.Policy = cmp.Or(s.policy, cfg.Context.Policy); s.policy == policy.Isolated {
		cfg.Context.SharedTokens = 0
	}
	cfg.Limits.Tokens = cmp.Or(s.limits.Tokens, cfg.Limits.Tokens)
	cfg.Limits.Dollars = cmp.Or(s.limits.Dollars, cfg.Limits.Dollars)
	cfg.Limits.Steps = cmp.Or(s.limits.Steps, cfg.Limits.Steps)
	cfg.Limits.Time = cmp.Or(s.limits.Time, cfg.Limits.Time)
}

// labels returns the settings as a run stores them. They hold no credentials.
func (s *settings) labels() map[string]string {
	labels := s.source.labels()
	maps.Copy(labels, s.envURLs)
	labels[labelKeyServer] = s.keyServer
	if s.trust {
		labels[labelWorkDir], _ = os.Getwd() // without it, a resume stays where it is
	}
	s.flags.VisitAll(func(f *pflag.Flag) {
		if value := f.Value.String(); value != f.DefValue {
			labels[f.Name] = value
		}
	})
	if labels["base-url"] = publicURL(s.model.baseURL); labels["base-url"] != s.model.baseURL {
		labels[labelURLPartial] = "true"
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

// A run's labels never change, so the settings that a resume changes go to a log of their own.
func amendments(runID string) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: runID}, "teamrun")
}

// amend keeps the flags of a resume for the next one.
func (s *settings) amend(ctx context.Context, store memory.Store, runID string) error {
	return journal.Append(ctx, store, amendments(runID), s.labels())
}

// restore takes from a run each setting that no flag gives.
func (s *settings) restore(ctx context.Context, store memory.Store, run *team.Result) error {
	later, err := journal.All[map[string]string](ctx, store, amendments(run.RunID))
	if err != nil {
		return err
	}
	labels := run.Labels
	if len(later) > 0 {
		labels = later[len(later)-1]
	}
	if labels[labelTeam] == "" || labels["dir"] == "" {
		return usagef("teamrun did not start the run %s, so it cannot build its team; resume it from the program that did", run.RunID)
	}
	if s.source, err = sourceOf(labels); err != nil {
		return err
	}
	if dir := labels[labelWorkDir]; dir != "" {
		if err := os.Chdir(dir); err != nil {
			return usagef("%w; the team file was trusted in that folder, so put it back", err)
		}
	}

	then := newSettings()
	for name, value := range labels {
		if f := s.flags.Lookup(name); f != nil {
			if slices.Contains(modelFlags, name) {
				f = then.flags.Lookup(name)
			}
			if !f.Changed {
				err = errors.Join(err, f.Value.Set(value))
			}
		} else if strings.HasSuffix(name, "_BASE_URL") {
			s.envURLs[name] = value
		}
	}
	if s.model = s.model.over(then.model); s.model.keyVar != "" && !s.given("api-key-env") {
		s.keyServer = labels[labelKeyServer]
	}
	if labels[labelURLPartial] != "" && !s.given("base-url") {
		return usagef("the base URL of this run had a query, which may hold a key and was not stored; give it again with --base-url")
	}
	return err
}
