package account

import (
	"errors"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/policy"
)

// Within returns the account of an agent that has resolved limits of its own, for it
// and those that it starts. All that it spends counts in a too. depth is the agent's.
func (a *Account) Within(limits policy.Limits, depth int) *Account {
	inner := New(limits, journal.Place{})
	inner.outer, inner.depth = a, depth
	return inner
}

// A refusal is a limit that was reached, and the account whose limit it is.
type refusal struct {
	*policy.LimitError
	by *Account
}

func (r refusal) Unwrap() error { return r.LimitError }

// Refused reports whether err is a limit on spending of this very account, not of an outer one.
func (a *Account) Refused(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.by == a
}
