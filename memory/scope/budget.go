package scope

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
)

// An Amount is tokens, input and output together, and what they cost.
type Amount struct {
	Tokens  int     `json:"tokens"`
	Dollars float64 `json:"dollars"`
}

// Plus returns the sum of a and b.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Tokens + b.Tokens, a.Dollars + b.Dollars} }

// A Budget is what all the runs of a scope may spend together, and how far they are.
type Budget struct {
	Limit Amount `json:"limit"` // a zero field is no limit
	Spent Amount `json:"spent"` // since the scope began, or since [Scope.ResetSpent]
	Held  Amount `json:"held"`  // for the model calls in progress, at their worst
}

// accounts are the state of a budget.
type accounts struct {
	Limit Amount `json:"limit"`
	Spent Amount `json:"spent"`
	Holds []hold `json:"holds,omitempty"` // oldest first
}

// A hold is room for one call. The process that makes the call has the lock of its id.
type hold struct {
	ID     string `json:"id"`
	Amount Amount `json:"amount"`
}

func (a *accounts) budget() Budget {
	b := Budget{Limit: a.Limit, Spent: a.Spent}
	for _, h := range a.Holds {
		b.Held = b.Held.Plus(h.Amount)
	}
	return b
}

func (a *accounts) has(id string) bool {
	return slices.ContainsFunc(a.Holds, func(h hold) bool { return h.ID == id })
}

type posting struct {
	Limit   *Amount `json:"limit,omitempty"`
	Reset   bool    `json:"reset,omitempty"`
	Hold    *hold   `json:"hold,omitempty"`
	Release string  `json:"release,omitempty"`
	Spent   Amount  `json:"spent,omitzero"`
}

func (p posting) ApplyTo(a *accounts) {
	switch {
	case p.Limit != nil:
		a.Limit = *p.Limit
	case p.Reset:
		a.Spent = Amount{}
	case p.Hold != nil:
		a.Holds = append(a.Holds, *p.Hold)
	default:
		a.Holds = slices.DeleteFunc(a.Holds, func(h hold) bool { return h.ID == p.Release })
		a.Spent = a.Spent.Plus(p.Spent)
	}
}

func (s *Scope) accounts() journal.Ledger[accounts, posting] {
	return journal.Ledger[accounts, posting]{Store: s.store, Log: s.log("budget")}
}

// Budget returns the scope's budget as it stands. Spending is counted with or without a limit.
func (s *Scope) Budget(ctx context.Context) (Budget, error) {
	state, err := s.accounts().Read(ctx)
	return state.budget(), err
}

// SetLimit bounds what the scope's runs spend, from their next model call on and in
// every process. A zero field is no limit. With one on dollars, every model needs a known price.
func (s *Scope) SetLimit(ctx context.Context, limit Amount) error {
	if limit.Tokens < 0 || limit.Dollars < 0 || math.IsNaN(limit.Dollars) || math.IsInf(limit.Dollars, 0) {
		return fmt.Errorf("a scope's limit cannot be %d tokens and $%g; use positive numbers, or 0 for no limit", limit.Tokens, limit.Dollars)
	}
	return s.accounts().Post(ctx, posting{Limit: &limit})
}

// ResetSpent counts spending from zero again, as at the start of a month.
func (s *Scope) ResetSpent(ctx context.Context) error {
	return s.accounts().Post(ctx, posting{Reset: true})
}

// ErrHeld is how the function given to [Scope.Reserve] says that other calls' holds are in its way.
var ErrHeld = errors.New("the budget is held for other calls")

// A waiter looks again soon, and then less and less often.
const firstPause, longestPause = 5 * time.Millisecond, 500 * time.Millisecond

// A Reservation is room in a budget for one model call.
type Reservation struct {
	scope  *Scope
	id     string // empty if the scope has no limit
	unlock func()
}

// Reserve holds the amount that size returns for the budget as it stands, and asks
// again later while that returns [ErrHeld]. Without a limit it does not ask. It is for package agent.
func (s *Scope) Reserve(ctx context.Context, size func(Budget) (Amount, error)) (*Reservation, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		state, err := s.accounts().Read(ctx)
		if err != nil {
			return nil, err
		}
		if state.Limit == (Amount{}) {
			return &Reservation{scope: s, unlock: func() {}}, nil
		}
		r, err := s.hold(ctx, state.budget(), size)
		if !errors.Is(err, ErrHeld) {
			return r, err
		}
		if err := s.collect(ctx, state.Holds); err != nil {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func holdLock(id string) string { return "#hold/" + id }

// hold takes a lock and posts a hold, unless the budget as it was last seen leaves no room.
func (s *Scope) hold(ctx context.Context, seen Budget, size func(Budget) (Amount, error)) (*Reservation, error) {
	if _, err := size(seen); err != nil {
		return nil, err
	}
	id := rand.Text()
	unlock, err := s.store.Lock(ctx, holdLock(id))
	if err != nil {
		return nil, err
	}
	err = s.accounts().Update(ctx, func(state *accounts) (*posting, error) {
		amount, err := size(state.budget())
		return &posting{Hold: &hold{id, amount}}, err
	})
	if err != nil {
		unlock()
		return nil, err
	}
	return &Reservation{s, id, unlock}, nil
}

// collect counts the holds of processes that died as spent, since their calls may have
// been billed. It stops at the first that is alive, which there is to wait for anyway.
func (s *Scope) collect(ctx context.Context, holds []hold) error {
	for _, h := range holds {
		unlock, err := s.store.Lock(ctx, holdLock(h.ID))
		if errors.Is(err, memory.ErrBusy) {
			return nil
		}
		if err != nil {
			return err
		}
		unlock()
		err = s.accounts().Update(ctx, func(state *accounts) (*posting, error) {
			if !state.has(h.ID) {
				return nil, nil
			}
			return &posting{Release: h.ID, Spent: h.Amount}, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Settle counts what the call has used, and releases the room. Cancelling ctx does not stop it.
func (r *Reservation) Settle(ctx context.Context, used Amount) error {
	defer r.unlock()
	if r.id == "" && used == (Amount{}) {
		return nil
	}
	return r.scope.accounts().Post(context.WithoutCancel(ctx), posting{Release: r.id, Spent: used})
}
