package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/team/teamfile"
)

func readTeamFile(path string) (source, error) {
	file, err := os.Open(path)
	if err != nil {
		return source{}, usagef("%w; give a team file's path, or a name from: teamrun list", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, teamfile.MaxBytes+1))
	if err != nil {
		return source{}, usagef("%w; give a team file's path, and the folder to work in as --dir", err)
	}
	src, err := parseTeamFile(path, string(data))
	if err == nil {
		src.path, err = filepath.Abs(path)
	}
	return src, err
}

func parseTeamFile(name, text string) (source, error) {
	file, err := teamfile.Parse(name, []byte(text))
	if err != nil {
		return source{}, usageError{err}
	}
	return source{name: name, text: text, file: file}, nil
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

func (s *settings) buildFile(ctx context.Context) (*blueprint, error) {
	if s.limits.Time > 0 { // a server may never answer
		var cancel func()
		ctx, cancel = host.WithinTime(ctx, s.limits)
		defer cancel()
	}
	cfg, cleanup, err := s.source.file.Build(ctx, teamfile.Options{
		Dir: s.dir, Trusted: s.trust, SkipServers: s.dry,
		Model: func(m teamfile.ModelSpec) (llm.Model, error) {
			return s.openModel(modelChoice{name: m.Name, baseURL: m.BaseURL, api: m.API, keyVar: m.APIKeyEnv, window: m.Window})
		},
	})
	if errors.As(err, new(*teamfile.UntrustedError)) {
		return nil, fmt.Errorf("%w\nTo allow all of that, add --trust", err)
	}
	return &blueprint{Config: cfg, close: cleanup}, err
}
