package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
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
	labels["base-url"] = publicURL(s.model.BaseURL)
	if labels["base-url"] != s.model.BaseURL {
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

// newestLabels returns the settings that a run last had.
func newestLabels(ctx context.Context, store memory.Store, run *team.Result) (map[string]string, error) {
	later, err := journal.All[map[string]string](ctx, store, amendments(run.RunID))
	if len(later) == 0 {
		return run.Labels, err
	}
	return later[len(later)-1], err
}

// restore takes from a run each setting that no flag gives.
func (s *settings) restore(ctx context.Context, store memory.Store, run *team.Result) error {
	labels, err := newestLabels(ctx, store, run)
	if err != nil {
		return err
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
	for name, value := range labels {
		if f := s.flags.Lookup(name); f != nil && !f.Changed && !slices.Contains(modelFlags, name) {
			err = errors.Join(err, f.Value.Set(value))
		}
	}
	return errors.Join(err, s.restoreModel(labels))
}

// restoreModel takes from a run's labels what the flags leave unsaid of the model and its server.
func (s *settings) restoreModel(labels map[string]string) (err error) {
	then := newSettings()
	for name, value := range labels {
		if slices.Contains(modelFlags, name) {
			err = errors.Join(err, then.flags.Lookup(name).Value.Set(value))
		} else if strings.HasSuffix(name, "_BASE_URL") {
			s.envURLs[name] = value
		}
	}
	s.model = s.model.over(then.model)
	if s.model.APIKeyEnv != "" && !s.given("api-key-env") {
		s.keyServer = labels[labelKeyServer]
	}
	if labels[labelURLPartial] != "" && !s.given("base-url") {
		return usagef("the base URL of this run had a query, which may hold a key and was not stored; give it again with --base-url")
	}
	return err
}

// keepSessionsModel gives a session's next turn the model of its last, unless flags name another.
// A forgotten flag would otherwise send a local conversation to a vendor.
func (r *runner) keepSessionsModel(ctx context.Context, session string) error {
	store, err := r.store.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	run, err := team.Load(ctx, store, session)
	if errors.Is(err, team.ErrUnknownRun) {
		return nil
	}
	if err != nil {
		return err
	}
	labels, err := newestLabels(ctx, store, run)
	if err != nil || labels["dir"] == "" { // another program's labels are not flags
		return err
	}
	return r.settings.restoreModel(labels)
}

func (s source) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.text))) }

// credentialPlaces finds where any value may be a credential: in a URL's query or
// user, and in a server's variables or headers.
const credentialPlaces = `url["']?\s*:\s*\S*[?@]|\b(env|headers)["']?\s*:`

// labels returns what a run keeps of its source. Of a file that may hold a
// credential, or that a label cannot hold, it keeps only the path and the digest.
func (s source) labels() map[string]string {
	redactor, err := redact.New(redact.Config{})
	switch {
	case s.file == nil:
		return map[string]string{labelTeam: s.name}
	case err == nil && utf8.ValidString(s.text) && redactor.String(s.text) == s.text && !regexp.MustCompile(credentialPlaces).MatchString(s.text):
		return map[string]string{labelTeam: s.name, labelTeamText: s.text}
	}
	return map[string]string{labelTeam: s.name, labelTeamPath: s.path, labelTeamDigest: s.digest()}
}

// sourceOf is the inverse of [source.labels].
func sourceOf(labels map[string]string) (source, error) {
	if text := labels[labelTeamText]; text != "" {
		return parseTeamFile(labels[labelTeam], text)
	}
	path := labels[labelTeamPath]
	if path == "" {
		return source{name: labels[labelTeam]}, nil
	}
	src, err := readTeamFile(path)
	if err != nil || src.digest() != labels[labelTeamDigest] {
		return src, usagef("%s has changed or is gone, and was not stored because it may hold a credential; put it back as it was", path)
	}
	src.name = labels[labelTeam]
	return src, nil
}
