package agent

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/agentteam/agentteam/internal/host/account"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/memory/search"
)

// This file has what an agent takes from the earlier runs of its scope, and leaves for later ones.

// lasts reports whether the agent's facts and work outlast its run.
func (s *state) lasts() bool {
	return s.env.Scope != nil && s.env.Role != ""
}

// openingFacts returns the facts that a new log starts with: the configured ones, those of its role
// in the scope, and those given with its request. Each corrects those before. Where room is
// short, the scope's oldest are left out.
func (l *loop) openingFacts(ctx context.Context, given []memory.Fact) ([]memory.Fact, error) {
	if !l.lasts() {
		return slices.Concat(l.agent.config.Facts, given), nil
	}
	inherited, err := l.env.Scope.Inherited(ctx, l.env.Role, l.env.Log.Run)
	if err != nil {
		return nil, err
	}
	with := func(some []scope.Fact) []memory.Fact {
		facts := make([]memory.Fact, len(some))
		for i, f := range some {
			facts[i] = memory.Fact{Key: f.Key, Value: f.Value}
		}
		return memory.WithFact(l.agent.config.Facts, append(facts, given...)...)
	}
	fits := func(some []scope.Fact) bool { return l.preamble.admitFacts(with(some)) == nil }

	// One that could never fit must not keep out all those before it.
	kept := slices.DeleteFunc(slices.Clone(inherited), func(f scope.Fact) bool { return !fits([]scope.Fact{f}) })
	kept = kept[sort.Search(len(kept), func(oldest int) bool { return fits(kept[oldest:]) }):]
	if left := len(inherited) - len(kept); left > 0 {
		l.events.warn(fmt.Errorf("%d of the %d facts that %s has in this scope are left out for lack of room; forget or shorten some", left, len(inherited), l.env.Role))
	}
	valuesFrom := map[string][]string{} // each run
	for _, f := range kept {
		valuesFrom[f.Run] = append(valuesFrom[f.Run], f.Value)
	}
	for run, values := range valuesFrom {
		if err := l.adoptSecrets(ctx, run, strings.Join(values, "\n")); err != nil {
			return nil, err
		}
	}
	return with(kept), nil
}

// adoptSecrets has this run hide what an earlier one knew to be secret in a text, which may come without its label.
func (s *state) adoptSecrets(ctx context.Context, run, text string) error {
	earlier := secrets.Of(s.env.Store, run, false)
	if err := earlier.Sync(ctx); err != nil {
		return err
	}
	s.env.Secrets.Adopt(&earlier.Known, text)
	return nil
}

// bequeath keeps a fact for the agent's role in later runs.
func (s *state) bequeath(ctx context.Context, f memory.Fact) error {
	if !s.lasts() {
		return nil
	}
	return s.env.Scope.Remember(ctx, scope.Fact{Role: s.env.Role, Key: validText(f.Key), Value: validText(f.Value), Run: s.env.Log.Run})
}

// fileWork lets the agent's role recall its log in later runs. One that only waits does so when it ends.
func (s *state) fileWork(ctx context.Context, status memory.Status) error {
	if !s.lasts() || status == memory.Paused {
		return nil
	}
	return s.earlierWork().File(ctx, s.env.Log, s.log.Len)
}

func (s *state) earlierWork() *search.History {
	own := search.Tools{Recall: recallName, Remember: rememberName}
	return search.NewHistory(s.env.Scope.Store(), s.env.Scope.Name(), s.env.Role, s.env.Log.Run, own)
}

// A scopeClaim is the room that a model call has in the budget of its scope.
type scopeClaim struct {
	reservation *scope.Reservation // nil between calls
	before      memory.Spend       // all that the agent had spent when it was made
}

// reserveInScope holds room for a call until settleInScope, and returns the output cap that the scope's budget leaves.
func (m *meter) reserveInScope(ctx context.Context, c account.Claim) (output int, err error) {
	if m.env.Scope == nil {
		return c.Output, nil
	}
	reservation, output, err := account.ReserveIn(ctx, m.env.Scope, c)
	m.claim = scopeClaim{reservation, m.log.Totals.Spend.Add(m.unlogged)}
	return output, err
}

func (m *meter) settleInScope(ctx context.Context) error {
	claim, now := m.claim, m.log.Totals.Spend.Add(m.unlogged)
	if claim.reservation == nil {
		return nil
	}
	m.claim = scopeClaim{}
	return claim.reservation.Settle(ctx, scope.Amount{Tokens: now.Total() - claim.before.Total(), Dollars: now.Cost - claim.before.Cost})
}
