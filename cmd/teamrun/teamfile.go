package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/internal/host"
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

func (s *settings) buildFile(ctx context.Context) (*blueprint, error) {
	if s.limits.Time > 0 { // a server may never answer
		var cancel func()
		ctx, cancel = host.WithinTime(ctx, s.limits)
		defer cancel()
	}
	cfg, cleanup, err := s.source.file.Build(ctx, teamfile.Options{
		Dir: s.dir, Trusted: s.trust, SkipServers: s.dry,
		Model: s.openModel,
	})
	if errors.As(err, new(*teamfile.UntrustedError)) {
		return nil, fmt.Errorf("%w\nTo allow all of that, add --trust", err)
	}
	return &blueprint{Config: cfg, close: cleanup}, err
}
