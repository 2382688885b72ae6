package host

import (
	"context"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
)

// A Guest is an agent as a host sees it. Its events are of type E.
type Guest[E any] interface {
	// Work runs the agent to its next outcome. emit is nil if nobody listens.
	Work(ctx context.Context, h Host, emit func(E)) (*memory.Outcome, error)
	// Rehearse returns the error with which Work would refuse a brief before its first
	// request. It makes no request itself, so an assumed window passes.
	Rehearse(brief sharedctx.Brief, budget Budget) error
	// Snapshot returns the state of the context in an agent's log, on which nobody is at work.
	Snapshot(ctx context.Context, env Env) (policy.Snapshot, error)
	// Digester returns the agent that writes this one's digests.
	Digester() (Guest[E], error)
}

// A Handle gives [GuestOf] to the type that embeds it, and adds nothing to that type's public API.
type Handle[E any] struct{ guest Guest[E] }

// NewHandle returns the handle of a guest.
func NewHandle[E any](g Guest[E]) Handle[E] { return Handle[E]{g} }

func (h Handle[E]) asGuest() Guest[E] { return h.guest } //nolint:unused // GuestOf calls it through an interface

// GuestOf returns an agent as a host sees it.
func GuestOf[E any](agent interface{ asGuest() Guest[E] }) Guest[E] { return agent.asGuest() }
