package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/team"
)

// A source is an example by its name, or a team file by its path and its text.
type source struct{ name, text string }

func (s source) title() string { return filepath.Base(s.name) }

func looksLikeFile(name string) bool { return strings.ContainsAny(name, `./\`) }

// findSource prefers an example, so that no file in the working folder can pose as one.
func findSource(name string) (source, error) {
	if example, ok := teams.Find(name); ok {
		return source{name: example.Name}, nil
	}
	return source{}, unknownExample(name)
}

func unknownExample(name string) error {
	var names []string
	for _, example := range teams.All() {
		names = append(names, example.Name)
	}
	return usageError{suggest.Unknown("example", name, names)}
}

// A blueprint is a team that is ready but for what belongs to a run.
type blueprint struct {
	team.Config
	task  string       // for a person who gives none
	close func() error // stops its tool servers
}

// build returns the team with the flags laid over it. Whatever keeps it from that is a usage error.
func (s *settings) build(ctx context.Context) (b *blueprint, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	b, err = s.buildExample()
	if err != nil {
		return nil, usageError{err}
	}
	s.apply(&b.Config)
	return b, nil
}

func (s *settings) buildExample() (*blueprint, error) {
	example, ok := teams.Find(s.source.name)
	if !ok {
		return nil, unknownExample(s.source.name)
	}
	model, err := s.model.open()
	if err != nil {
		return nil, err
	}
	cfg, cleanup, err := example.Build(s.dir)
	cfg.Model = model
	return &blueprint{cfg, example.Task, cleanup}, err
}
