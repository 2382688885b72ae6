package policy

import (
	"cmp"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// Usual sizes, in tokens, for weighing a plan before it is carried out.
const (
	stubTokens    = 30  // a pruned result
	noteTokens    = 50  // the runtime's note on one action
	summaryTokens = 400 // a model's summary
	namesShare    = 0.04
)

// Prices are in uncached input tokens.
type prices struct{ cached, write, output float64 }

// pricesOf returns what is usual for current models, changed only where the model's
// own price speaks against compacting. A dear cache is no reason to forget sooner.
func pricesOf(model *llm.Price) prices {
	p := prices{cached: 0.1, write: 1, output: 6}
	if model != nil && model.Input > 0 {
		p.cached = min(p.cached, cmp.Or(model.Cached/model.Input, 1))
		p.write, p.output = max(p.write, model.CacheWrite/model.Input), max(p.output, model.Output/model.Input)
	}
	return p
}

const (
	// A summary is due when the notes, or the turns that they stand for, pass these sizes.
	maxNotes        = 3000
	maxUnsummarised = 30000
	// A summary is also due when this much of the folded results drew no word from
	// the model, since its words are what the notes keep of a result's meaning.
	maxUnremarked = 3000
	// And when a user's message is too long for the notes to quote.
	maxQuoted = 500

	// A compaction that nothing forces must free minFreed, and pay for itself within horizon steps.
	minFreed = 3500
	horizon  = 10
)

// smart keeps the newest turns and folds the rest. It prunes them to the
// runtime's notes where that is enough, which needs no model call.
type smart struct{ summary StandIn }

func (smart) Name() string { return Smart }

func (m smart) Plan(s Situation) (Plan, error) { return m.plan(s), nil }

func (m smart) plan(s Situation) Plan {
	p := Plan{StandIn: Notes, Fold: s.CutKeeping(s.Recent, func(t Turn) int { return t.Tokens })}
	if s.Tokens-s.Frees(p) > s.Threshold*9/10 {
		p = s.FoldToTarget(p)
	}
	notes := s.Notes + p.Fold*noteTokens
	long := func(t Turn) bool { return p.Touches(t) && !t.IsAction() && t.Tokens > min(maxQuoted, s.Recent/4) }
	if notes > min(maxNotes, s.Recent) || s.Unsummarised+s.Frees(p) > maxUnsummarised ||
		unremarked(s, p.Fold) > min(maxUnremarked, s.Recent) || slices.ContainsFunc(s.Turns[:p.Fold], long) {
		p.StandIn = m.summary
	}
	return p
}

// unremarked returns the size of the results before cut after which the model said nothing.
func unremarked(s Situation, cut int) int {
	tokens := 0
	for i := range cut {
		if s.Turns[i+1].Turn[0].Message.Text == "" {
			tokens += s.Turns[i].ResultTokens
		}
	}
	return tokens
}

// Repays weighs what the old turns would cost from the cache over the next few
// steps against sending the kept ones again at the full price. A run that has only
// begun is expected to end sooner.
func (m smart) Repays(s Situation) bool {
	if s.Tokens < minFreed+s.Recent {
		return false
	}
	p := m.plan(s)
	freed := s.Frees(p)
	if freed < minFreed {
		return false
	}
	price := pricesOf(s.Price)
	added := namesShare * float64(freed)
	cost := 0.0
	if p.StandIn == Notes {
		added += float64(p.Fold * noteTokens)
	} else {
		added += summaryTokens
		freed += s.Notes / 2
		cost = price.output*summaryTokens + price.cached*float64(s.Tokens)
	}
	cost += price.write * added
	for _, turn := range s.Turns[p.Fold : len(s.Turns)-1] { // the newest is not in the cache yet
		cost += (price.write - price.cached) * float64(turn.Tokens)
	}
	steps := min(horizon, float64(s.Steps)/2)
	return steps*price.cached*(float64(freed)-added) > cost
}
