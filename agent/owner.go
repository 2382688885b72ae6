package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// checkOwner refuses an id that is another agent's session, or a team's run. Going
// on would look like a conversation that has forgotten everything.
func (s *Session) checkOwner(ctx context.Context) error {
	if s.owned.Load() && s.scope == nil { // a scope may have been deleted since
		return nil
	}
	logs, err := s.store.Logs(ctx, s.ID())
	if err != nil {
		return err
	}
	if err := s.checkScope(ctx, len(logs) == 0); err != nil {
		return err
	}
	other := ""
	for _, name := range logs {
		switch owner := logid.Root(name); {
		case owner == s.log.Agent:
			s.owned.Store(true)
			return nil
		case other == "":
			other = owner
		}
	}
	if other != "" {
		return fmt.Errorf("the id %s belongs to the agent %q, not to %q; use that name, or another id", s.ID(), other, s.log.Agent)
	}
	return nil
}

// checkScope puts a new session in its scope, and refuses one that is stored in another.
func (s *Session) checkScope(ctx context.Context, isNew bool) error {
	wanted := ""
	if s.scope != nil {
		wanted = s.scope.Name()
	}
	switch {
	case isNew && s.scope == nil:
		return nil
	case isNew && s.owned.Load():
		return fmt.Errorf("the session %s has been deleted", s.ID())
	case isNew:
		if err := s.scope.Adopt(ctx, s.ID(), nil); !errors.Is(err, memory.ErrConflict) {
			return err
		}
	}
	info, err := memory.InfoOf(ctx, s.store, s.ID())
	if err == nil && cmp.Or(info, &memory.RunInfo{}).Scope != wanted {
		err = fmt.Errorf("the id %s belongs to a session of another scope; open it in that scope, or use another id", s.ID())
	}
	return err
}
