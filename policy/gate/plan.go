package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// minRoom is the least that an agent needs, besides what is pinned, to see what it does.
const minRoom = 200

// Plan is the first of a compaction's three parts. It grades the view and, if a
// compaction is due, returns a draft of it. The caller writes the draft's
// [Draft.Assignments] and hands them to [Draft.Commit].
//
// A share above zero is a size to get under if that can be done without an
// emergency. The error is a [*policy.FitError].
func (g *Gate) Plan(v *memory.View, share int) (policy.Level, *Draft, error) {
	if g.Off() {
		return policy.LevelNormal, nil, nil
	}
	s, reason := g.situation(v, share)
	level := policy.Ledger{Budget: g.Budget, Used: policy.Segments{History: g.scale.real(s.Tokens)}}.Level()
	if reason == "" {
		if !g.repays(v, s) {
			return level, nil, nil
		}
		reason = memory.ReasonSaving
	}
	pinned := g.pinned(v)
	if s.Tokens > g.limit() && pinned+minRoom > g.limit() {
		return level, nil, g.fitError(v, pinned)
	}

	g.describe(v, s.Turns)
	d := newDraft(g, v, s, pinned, reason)
	if g.config.DisableAutoCompact || d.dropImages() {
		return level, d, nil
	}
	plan, err := g.ask(d.before)
	if err != nil {
		d.failure = fmt.Errorf("strategy %s: %w", g.strategy.Name(), err)
		return level, d, nil
	}
	d.follow(plan)
	return level, d, nil
}

func (g *Gate) fitError(v *memory.View, pinned int) *policy.FitError {
	return &policy.FitError{Model: g.Model.Name, Limit: g.scale.real(g.limit()), Pinned: g.scale.real(pinned), Used: g.Ledger(v).Used}
}

// repays asks an opportunist. One that panics is asked for its plan, and fails there or not.
func (g *Gate) repays(v *memory.View, s policy.Situation) (yes bool) {
	opportunist, ok := g.strategy.(policy.Opportunist)
	if !ok || g.config.DisableAutoCompact || g.config.WorkingTokens > 0 {
		return false
	}
	if s.Tokens >= s.Floor {
		g.describe(v, s.Turns)
	}
	defer func() {
		if recover() != nil {
			yes = true
		}
	}()
	return opportunist.Repays(s)
}

// ask returns the plan of the strategy, which may be anyone's code.
func (g *Gate) ask(s policy.Situation) (p policy.Plan, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	s.Turns = slices.Clone(s.Turns)
	p, err = g.strategy.Plan(s)
	if err != nil {
		return p, err
	}
	if min(p.Fold, p.Prune) < 0 || max(p.Fold, p.Prune) > s.Foldable {
		return p, fmt.Errorf("its cuts (fold %d, prune %d) must be between 0 and %d", p.Fold, p.Prune, s.Foldable)
	}
	for id, fate := range p.Parts {
		if fate != policy.Keep && (id.Turn < 0 || id.Turn >= s.Foldable) {
			return p, fmt.Errorf("it drops a part of turn %d, and may do so only before turn %d", id.Turn, s.Foldable)
		}
	}
	return p, nil
}
