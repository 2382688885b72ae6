package account

import (
	"context"
	"sync"
	"time"

	"github.com/agentteam/agentteam/memory"
)

// When processes share an account, every posting is a write that the others wait
// for. So while a run is far from its limits, an agent holds room for several calls
// at once, and posts nothing until that is used up.
const (
	advanceCalls = 4           // worst cases; most calls use a small part of theirs
	advanceIdle  = time.Second // after which it is given back, since others may be waiting for it
)

// An advance is a hold that outlasts a call.
type advance struct {
	ceiling amount      // what the agent may have spent in all
	idle    *time.Timer // nil during a call
}

// advances are those of this process's agents.
type advances struct {
	mu sync.Mutex
	of map[string]*advance
}

// holdFor returns what to hold for a call that fits, and whether that is an
// advance. Advances leave half of what is unspent free for single calls.
func (a *Account) holdFor(call, spent, held amount) (amount, bool) {
	more := call.times(advanceCalls)
	if a.shared && a.bounds.allow(spent.plus(held.plus(more).times(2))) {
		return more, true
	}
	return call, false
}

func (v *advances) grant(agent string, ceiling amount) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.of[agent] = &advance{ceiling: ceiling}
}

// take removes an agent's advance and returns it, or nil.
func (v *advances) take(agent string) *advance {
	v.mu.Lock()
	defer v.mu.Unlock()
	old := v.of[agent]
	delete(v.of, agent)
	if old != nil && old.idle != nil {
		old.idle.Stop()
	}
	return old
}

// covers reports whether an agent's advance lets it spend up to total. If not, it no longer has one.
func (v *advances) covers(agent string, total amount) bool {
	old := v.take(agent)
	if old == nil || !total.within(old.ceiling) {
		return false
	}
	v.grant(agent, old.ceiling)
	return true
}

// lapse makes an advance cover nothing more, unless its agent has gone on meanwhile.
func (v *advances) lapse(agent string, idle *advance) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.of[agent] != idle {
		return false
	}
	idle.ceiling = amount{}
	return true
}

// Charge is [Account.Settle] for an agent that may soon call again, and that will
// settle before it leaves.
func (a *Account) Charge(ctx context.Context, agent string, spent memory.Spend) error {
	return a.inEach(func(each *Account) error { return each.charge(ctx, agent, spent) })
}

func (a *Account) charge(ctx context.Context, agent string, spent memory.Spend) error {
	v := &a.advances
	v.mu.Lock()
	current := v.of[agent]
	keep := current != nil && current.idle == nil && amountOf(spent).within(current.ceiling)
	if keep {
		current.idle = time.AfterFunc(advanceIdle, func() {
			// Deciding within the journal keeps this from undoing a newer hold. If the
			// store fails, it fails the agent too.
			_ = a.journal.Update(context.WithoutCancel(ctx), func() (*posting, error) {
				if !v.lapse(agent, current) {
					return nil, nil
				}
				return &posting{Agent: agent, Spent: amountOf(spent)}, nil
			})
		})
	}
	v.mu.Unlock()
	if keep {
		return nil
	}
	return a.settle(ctx, agent, spent)
}
