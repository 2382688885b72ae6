package team

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
)

// PostedLabel has the value "true". It is the only label by which a session in a scope is
// listed if it was given a message or a fact before its first turn.
const PostedLabel = "agentteam.posted"

// checkScope refuses a scope that the team cannot have runs in. An empty name is no scope.
func (t *AgentTeam) checkScope(name string) error {
	if name == "" {
		return nil
	}
	_, err := scope.New(t.config.Store, name)
	return err
}

// scopeFor returns the scope of the run that a request is for, and refuses an id that is in use outside it.
func (t *AgentTeam) scopeFor(ctx context.Context, id string, req Request) (string, error) {
	stored, inUse, err := t.scopeOf(ctx, id)
	switch {
	case err != nil || !inUse:
		return req.Scope, err
	case !req.Resume && !req.Session && (stored != "" || req.Scope != ""):
		return "", existsError(id)
	case req.Scope != "" && req.Scope != stored:
		return "", fmt.Errorf("%w in this scope: %q", ErrUnknownRun, id)
	}
	return stored, nil
}

// scopeOf returns the scope of whatever is stored under an id.
func (t *AgentTeam) scopeOf(ctx context.Context, id string) (name string, inUse bool, _ error) {
	switch info, err := memory.InfoOf(ctx, t.store, id); {
	case err != nil:
		return "", false, err
	case info != nil:
		return info.Scope, true, nil
	}
	logs, err := t.store.Logs(ctx, id)
	return "", len(logs) > 0, err
}

// SessionIn is like [AgentTeam.Session], for a conversation in a scope; see [Request.Scope].
// If the id is of a session outside that scope, every method is [ErrUnknownRun].
func (t *AgentTeam) SessionIn(scopeName, id string) (*Session, error) {
	if _, err := scope.New(t.config.Store, scopeName); err != nil {
		return nil, err
	}
	s, err := t.Session(id)
	if err != nil {
		return nil, err
	}
	s.scope = scopeName
	return s, nil
}

func (s *Session) checkScope(ctx context.Context, id string) error {
	if s.scope == "" {
		return nil
	}
	_, err := s.team.scopeFor(ctx, id, Request{Session: true, Scope: s.scope})
	return err
}

// enterScope makes the session its scope's, so that what is posted before the first turn is deleted with that.
func (s *Session) enterScope(ctx context.Context) error {
	if err := s.checkScope(ctx, s.id); err != nil || s.scope == "" {
		return err
	}
	owner, err := scope.New(s.team.store, s.scope)
	if err == nil {
		err = owner.Adopt(ctx, s.id, map[string]string{PostedLabel: "true"})
	}
	if errors.Is(err, memory.ErrConflict) { // it has begun
		return s.checkScope(ctx, s.id)
	}
	return err
}

// role returns the name under which a scope keeps the facts and work of the agent at p. It
// is the same in every run, for every item of a fan-out and for whoever delegates to it.
func (p *place) role() string {
	if p.parent == nil {
		return ""
	}
	switch parent := p.parent.node.(type) {
	case *fanOut:
		return p.parent.role()
	case *reviewLoop:
		if p.node == parent.critic {
			return logid.Child(p.parent.role(), reviewerRole)
		}
		return p.parent.role()
	}
	if logid.IsDigest(p.name) {
		return ""
	}
	return logid.Child(p.team().role(), logid.Role(p.name))
}
