package runs

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func (m *Manager) worksFor(scope string) bool {
	return len(m.config.Scopes) == 0 || slices.Contains(m.config.Scopes, scope)
}

// checkScope refuses a request that would have this process work for a scope that it is not bound to.
func (m *Manager) checkScope(ctx context.Context, req team.Request) error {
	if len(m.config.Scopes) == 0 {
		return nil
	}
	scope := req.Scope
	if req.RunID != "" { // a resume need not repeat its scope
		info, err := memory.InfoOf(ctx, m.store, req.RunID)
		switch {
		case err != nil:
			return err
		case info != nil:
			scope = info.Scope
		case req.Resume:
			return unknownRun(req.RunID)
		}
	}
	if !m.worksFor(scope) {
		return ErrScope
	}
	return nil
}

// scopeQueries together select the runs of all the scopes that the manager works for.
func (m *Manager) scopeQueries() []memory.RunQuery {
	if len(m.config.Scopes) == 0 {
		return []memory.RunQuery{{AllScopes: true}}
	}
	queries := make([]memory.RunQuery, len(m.config.Scopes))
	for i, scope := range m.config.Scopes {
		queries[i].Scope = scope
	}
	return queries
}
