// Package pool is the one context budget of a team under the shared policy.
package pool

import (
	"context"
	"maps"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/policy"
)

// A Pool records the prompt that each running member holds. It is safe for concurrent use.
type Pool struct {
	budget    int
	threshold int
	journal   *journal.Journal[holding]

	members map[string]int // zero for one that is waiting
	used    int
}

type holding struct {
	Member string `json:"member"`
	Tokens int    `json:"tokens,omitempty"`
	Left   bool   `json:"left,omitempty"`
}

// New returns a pool whose members compact themselves above a share of budget.
func New(budget int, threshold float64, place journal.Place) *Pool {
	p := &Pool{budget: budget, threshold: int(threshold * float64(budget)), members: map[string]int{}}
	p.journal = journal.New(place, func(h holding) {
		p.used += h.Tokens - p.members[h.Member]
		p.members[h.Member] = h.Tokens
		if h.Left {
			delete(p.members, h.Member)
		}
	})
	return p
}

// Tokens returns the whole budget.
func (p *Pool) Tokens() int { return p.budget }

// Share returns the size above which a member should compact itself: what the
// others leave under the threshold, or its equal part if that is more.
func (p *Pool) Share(ctx context.Context, member string) (share int, err error) {
	err = p.journal.Read(ctx, func() {
		own, in := p.members[member]
		running := len(p.members)
		if !in {
			running++
		}
		share = max(p.threshold-(p.used-own), p.threshold/running, 1)
	})
	return share, err
}

// Hold waits until the member's prompt fits beside the others, and holds it. A
// member that waits holds nothing, so some member can always go on.
func (p *Pool) Hold(ctx context.Context, member string, tokens int) error {
	return p.journal.Update(ctx, func() (*holding, error) {
		own, in := p.members[member]
		switch {
		case p.used-own+min(tokens, p.budget) <= p.budget:
			return &holding{Member: member, Tokens: tokens}, nil
		case own > 0 || !in:
			return &holding{Member: member}, journal.ErrWait
		}
		return nil, journal.ErrWait
	})
}

// Leave gives up what a member holds.
func (p *Pool) Leave(ctx context.Context, member string) error {
	return p.journal.Update(context.WithoutCancel(ctx), func() (*holding, error) {
		if _, in := p.members[member]; !in {
			return nil, nil
		}
		return &holding{Member: member, Left: true}, nil
	})
}

// Ledger returns the pool as it stands.
func (p *Pool) Ledger(ctx context.Context) (ledger *policy.SharedLedger, err error) {
	err = p.journal.Read(ctx, func() {
		ledger = &policy.SharedLedger{Budget: p.budget, Used: p.used, Members: maps.Clone(p.members)}
	})
	return ledger, err
}
