package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/ratio"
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
	return g.rulerFor(v, share).plan(v, share)
}

func (r *ruler) plan(v *memory.View, share int) (policy.Level, *Draft, error) {
	s, reason := r.situation(v, share)
	level := policy.Ledger{Budget: r.Budget, Used: policy.Segments{History: r.scale.real(s.Tokens)}}.Level()
	if reason == "" {
		if !r.repays(v, s) {
			return level, nil, nil
		}
		reason = memory.ReasonSaving
	}
	d, err := r.draft(v, s, reason)
	return level, d, err
}

func (r *ruler) draft(v *memory.View, s policy.Situation, reason string) (*Draft, error) {
	pinned := r.pinnedIn(v)
	if s.Tokens > r.limit() && pinned+minRoom > r.limit() {
		return nil, r.fitError(v, pinned)
	}

	r.describe(v, s.Turns)
	d := newDraft(r, v, s, pinned, reason)
	if r.config.DisableAutoCompact || d.dropImages() {
		return d, nil
	}
	plan, err := r.ask(d.before)
	if err != nil {
		d.failure = fmt.Errorf("strategy %s: %w", r.strategy.Name(), err)
		return d, nil
	}
	d.follow(plan)
	return d, nil
}

// rulerFor returns the rough ruler if the view is far from every limit, and sure to be
// within them, so that nothing forces a compaction. Otherwise it returns the exact one.
func (g *Gate) rulerFor(v *memory.View, share int) *ruler {
	const farShare ratio.Ratio = 0.625 // of the threshold: by default, half the usable budget
	far := farShare.Of(g.threshold())
	// In a smaller window every compaction is near a limit, and would count everything anyway.
	g.roomy = far > floorTokens && share == 0 && g.config.WorkingTokens == 0 && g.rough.total(v) <= far
	if !g.roomy {
		return g.exactly()
	}
	req := v.NextPrompt()
	size, bounded := g.bound(req)
	if !bounded || size.AtMost > g.threshold() {
		size = g.Count(req)
	}
	g.roomy = size.Tokens <= far
	if !g.roomy {
		return g.exactly()
	}
	// The provider's figure, or the exact count, makes up for the luck of the samples.
	g.rough.scale = calibration{extra: float64(size.Tokens)/float64(g.rough.total(v)) - 1}
	return &g.rough
}

func (r *ruler) fitError(v *memory.View, pinned int) *policy.FitError {
	return &policy.FitError{Model: r.Model.Name, Limit: r.scale.real(r.limit()), Pinned: r.scale.real(pinned), Used: r.Ledger(v).Used}
}

// repays asks an opportunist. One that panics is asked for its plan, and fails there or not.
func (r *ruler) repays(v *memory.View, s policy.Situation) (yes bool) {
	opportunist, ok := r.strategy.(policy.Opportunist)
	if !ok || r.config.DisableAutoCompact || r.config.WorkingTokens > 0 {
		return false
	}
	if s.Tokens >= s.Floor {
		r.describe(v, s.Turns)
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
