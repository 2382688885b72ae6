// Package account holds a whole run to its limits on tokens, dollars and
// delegation. Spending is reserved before each call, so agents that work at once
// cannot overshoot together.
package account

import (
	"context"
	"errors"
	"strconv"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// An Account is safe for concurrent use.
type Account struct {
	limits  policy.Limits
	bounds  bounds // of those, the two on spending
	journal *journal.Journal[posting]

	outer *Account // in which all this counts too, or nil
	depth int      // from which the limit on depth counts

	shared   bool // with other processes
	advances advances

	spentBy     map[string]amount
	heldBy      map[string]amount // only of the agents that hold something
	spent, held amount
	delegated   map[string]bool
}

// A posting states an agent's whole position, so repeating one after a crash changes nothing.
type posting struct {
	Agent     string `json:"agent"`
	Spent     amount `json:"spent,omitzero"`
	Held      amount `json:"held,omitzero"`
	Delegated bool   `json:"delegated,omitempty"` // instead: Agent was started by another agent
}

// New returns the account of a run with resolved limits.
func New(limits policy.Limits, place journal.Place) *Account {
	a := &Account{limits: limits, bounds: boundsOf(limits), spentBy: map[string]amount{}, heldBy: map[string]amount{}, delegated: map[string]bool{}}
	a.shared, a.advances.of = place.Remote, map[string]*advance{}
	a.journal = journal.New(place, a.apply)
	return a
}

func (a *Account) apply(p posting) {
	if p.Delegated {
		a.delegated[p.Agent] = true
		return
	}
	old := a.newest(p.Agent)
	a.spent, a.held = a.spent.minus(old.Spent).plus(p.Spent), a.held.minus(old.Held).plus(p.Held)
	a.spentBy[p.Agent] = p.Spent
	if p.Held == (amount{}) {
		delete(a.heldBy, p.Agent)
	} else {
		a.heldBy[p.Agent] = p.Held
	}
}

// newest returns an agent's newest posting.
func (a *Account) newest(agent string) posting {
	return posting{Agent: agent, Spent: a.spentBy[agent], Held: a.heldBy[agent]}
}

// inEach calls do for the account and for each in which it counts too, up to the first error.
func (a *Account) inEach(do func(*Account) error) error {
	for each := a; each != nil; each = each.outer {
		if err := do(each); err != nil {
			return err
		}
	}
	return nil
}

// Reserve holds the most that a call can use until [Account.Settle]. It waits
// while other holds are in the way. Near a limit it grants a smaller output cap,
// and past it the error is a [*policy.LimitError].
func (a *Account) Reserve(ctx context.Context, c Claim) (output int, err error) {
	err = a.inEach(func(each *Account) (err error) {
		c.Output, err = each.reserve(ctx, c)
		return err
	})
	return c.Output, err
}

func (a *Account) reserve(ctx context.Context, c Claim) (output int, err error) {
	if !a.bounds.canPrice(c.Price) {
		return 0, errors.New("the run has a limit on dollars, and this model has no known price")
	}
	if a.bounds.none() || a.advances.covers(c.Agent, amountOf(c.Spent).plus(c.worst(c.Output))) {
		return c.Output, nil
	}
	var ceiling amount
	var ahead bool
	err = a.journal.Update(ctx, func() (*posting, error) {
		old, p := a.newest(c.Agent), posting{Agent: c.Agent, Spent: amountOf(c.Spent)}
		spent, held := a.spent.minus(old.Spent).plus(p.Spent), a.held.minus(old.Held)
		output = a.bounds.capFor(c, spent)
		worst := c.worst(output)
		if limit := a.bounds.passedBy(spent.plus(worst)); limit != nil {
			return nil, refusal{limit, a}
		}
		if a.bounds.allow(spent.plus(held).plus(worst)) {
			p.Held, ahead = a.holdFor(worst, spent, held)
			ceiling = p.Spent.plus(p.Held)
			return &p, nil
		}
		if old.Held != (amount{}) { // left by a process that died
			return &p, journal.ErrWait
		}
		return nil, journal.ErrWait
	})
	if err == nil && ahead {
		a.advances.grant(c.Agent, ceiling)
	}
	return output, err
}

// Settle states what an agent has spent in all, and releases its hold.
func (a *Account) Settle(ctx context.Context, agent string, spent memory.Spend) error {
	return a.inEach(func(each *Account) error { return each.settle(ctx, agent, spent) })
}

func (a *Account) settle(ctx context.Context, agent string, spent memory.Spend) error {
	if a.bounds.none() {
		return nil
	}
	a.advances.take(agent)
	return a.journal.Update(context.WithoutCancel(ctx), func() (*posting, error) {
		p := posting{Agent: agent, Spent: amountOf(spent)}
		if old := a.newest(agent); old.Spent == p.Spent && old.Held == p.Held {
			return nil, nil
		}
		return &p, nil
	})
}

// Delegate counts an agent that another one starts, once however often it is asked.
func (a *Account) Delegate(ctx context.Context, agent string, depth int) error {
	return a.inEach(func(each *Account) error { return each.delegate(ctx, agent, depth-each.depth) })
}

func (a *Account) delegate(ctx context.Context, agent string, depth int) error {
	return a.journal.Update(ctx, func() (*posting, error) {
		switch {
		case a.delegated[agent]:
			return nil, nil
		case depth > a.limits.Depth:
			return nil, &policy.LimitError{Limit: "depth", Value: strconv.Itoa(a.limits.Depth)}
		case len(a.delegated) >= a.limits.Delegations:
			return nil, &policy.LimitError{Limit: "delegations", Value: strconv.Itoa(a.limits.Delegations)}
		}
		return &posting{Agent: agent, Delegated: true}, nil
	})
}
