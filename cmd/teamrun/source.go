package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/teamfile"
)

// A source is an example or a team file.
type source struct {
	name string // as it was given

	file       *teamfile.File // nil for an example
	path, text string
}

func (s source) title() string { return filepath.Base(s.name) }

func looksLikeFile(name string) bool { return strings.ContainsAny(name, `./\`) }

// findSource prefers an example, so that no file in the working folder can pose as one.
func findSource(name string) (source, error) {
	if example, ok := teams.Find(name); ok {
		return source{name: example.Name}, nil
	}
	if _, err := os.Stat(name); err == nil || looksLikeFile(name) {
		return readTeamFile(name)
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

// withTeam calls do with the team that the settings describe, while its tool servers are up.
func (s *settings) withTeam(ctx context.Context, do func(*blueprint) error) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	var b *blueprint
	if s.source.file != nil {
		b, err = s.buildFile(ctx)
	} else {
		b, err = s.buildExample()
	}
	if err != nil {
		return usageError{err}
	}
	defer func() { _ = b.close() }() // the outcome stands, however the servers end
	s.apply(&b.Config)
	if b.Limits.Dollars > 0 {
		for _, opened := range s.opened {
			if err := checkPrice(ctx, opened.model); err != nil {
				return err
			}
		}
	}
	return do(b)
}

func (s *settings) buildExample() (*blueprint, error) {
	example, ok := teams.Find(s.source.name)
	if !ok {
		return nil, unknownExample(s.source.name)
	}
	if example.NeedsLLM && s.model.isOffline() && !s.dry {
		return nil, fmt.Errorf("the offline model only searches and quotes, so it cannot do the work of %s; name a real one with --model", example.Name)
	}
	model, err := s.openModel(teamfile.ModelSpec{})
	if err != nil {
		return nil, err
	}
	cfg, cleanup, err := example.Build(s.dir)
	cfg.Model = model
	return &blueprint{cfg, example.Task, cleanup}, err
}
