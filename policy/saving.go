package policy

import (
	"cmp"

	"github.com/agentteam/agentteam/llm"
)

const (
	// A compaction that nothing forces must pay for itself within horizon steps, or
	// within half as many as the run has had: one that has only begun is expected to end sooner.
	horizon = 30
	// It must free this share of the prompt, so that the cached prefix is broken seldom.
	leastBatch = 0.35
	// The first may cost this share of the run's bill so far, which is all that is
	// lost if the run ends at once. Later ones are paid from what it has saved.
	firstStake = 0.06
)

// Repays weighs what the idle parts would cost from the cache over the next steps
// against a summary and sending what stays again at the full price.
func (m smart) Repays(s Situation) bool {
	if s.Tokens < s.Floor || float64(spent(s)) <= leastBatch*float64(s.Tokens) {
		return false
	}
	price := pricesOf(s.Price)
	p, t := m.plan(s)
	if p.StandIn != Notes {
		summary := float64(cmp.Or(s.LastSummary, summaryTokens))
		t.cost += (price.output+price.write)*summary + price.cached*float64(s.Tokens)
		t.saving -= price.cached * summary
	}
	if s.Compactions == 0 && t.cost-t.saving > firstStake*price.of(s.Spent) {
		return false
	}
	steps := min(horizon, float64(s.Steps)/2)
	return steps*t.saving > t.cost && t.saving > leastBatch*price.cached*float64(s.Tokens)
}

// spent returns the most that could go with no limit passed. It spares most steps a plan.
func spent(s Situation) int {
	tokens := 0
	for _, turn := range s.Turns[:s.Foldable] {
		freed := 0
		for _, part := range turn.Parts {
			if part.Idle >= patience(part, turn) {
				freed += part.Tokens
			} else {
				freed += part.Repeated
			}
		}
		tokens += max(0, freed-stubTokens)
	}
	return tokens
}

// A trade is what a plan costs once, and what it saves at every later step.
type trade struct{ cost, saving float64 }

func (t trade) gain() float64 { return horizon*t.saving - t.cost }

// bestStart returns the turn from which on it pays best to carry p out. All that
// stays after the first change is sent again, critical turns and episodes too, so a
// little that is idle does not justify disturbing the settled part of the prompt.
func bestStart(s Situation, p Plan) (from int, best trade) {
	price := pricesOf(s.Price)
	from = s.Foldable
	var t trade
	for at := len(s.Turns) - 2; at >= 0; at-- { // the newest is not in the cache yet
		turn := &s.Turns[at]
		freed, folds := p.effectOn(at, turn)
		if folds {
			freed -= stubTokens
		}
		t.saving += price.cached * float64(freed)
		t.cost += (price.write - price.cached) * float64(turn.Tokens-freed+s.Turns[at+1].Episodes)
		if t.gain() > best.gain() {
			from, best = at, t
		}
	}
	return from, best
}

// prices are in uncached input tokens.
type prices struct{ cached, write, output float64 }

// pricesOf returns a model's prices, or what is usual if they are unknown. A cache
// that is dearer than usual is no reason to forget sooner, and counts as a usual one.
func pricesOf(model *llm.Price) prices {
	p := prices{cached: 0.1, write: 1, output: 6}
	if model != nil && model.Input > 0 {
		p.cached = min(p.cached, cmp.Or(model.Cached/model.Input, 1))
		p.write, p.output = max(p.write, model.CacheWrite/model.Input), model.Output/model.Input
	}
	return p
}

// of returns what the prompts in u cost.
func (p prices) of(u llm.Usage) float64 {
	return p.write*float64(u.Input-u.Cached) + p.cached*float64(u.Cached)
}
