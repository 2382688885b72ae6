// Package gate measures an agent's next request and makes it fit. It carries out
// a strategy's plan, and leaves the model calls that a plan needs to its caller.
//
// It serves package agent. Programs should not depend on it: it changes freely.
package gate

import (
	"math"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

// A Gate serves one agent on one model. The sizes that it takes and returns are the provider's.
type Gate struct {
	Model   llm.Info
	Budget  policy.Budget
	Counter *tokens.Counter
	// Logged returns the entry at a position, or nil if it cannot be read.
	Logged func(pos int) *memory.Entry
	// Effect says what the calls of a tool do, for the record of them.
	Effect func(tool string) episodic.Effect
	// NoRecall is set if the agent offers no recall tool.
	NoRecall bool

	config   *policy.Config
	strategy policy.Strategy // nil when management is off
	ceiling  int             // a limit on the prompt besides the budget's

	// Far from every limit, a plan needs only rough sizes and a request only a bound.
	exact, rough ruler
	roomy        bool // the view was that far when it was last planned for
	receipt      receipt
	sent         tally

	mayTruncate bool // the model is not one of the hosted ones, which refuse what is too long
	anchor      anchor

	index   *episodic.Index   // nil until it is needed
	indexOf []*memory.Episode // the episodes that it knows
	split   struct {
		setup         *memory.Setup
		rules, skills int
	}
}

// New returns a gate for a resolved config. [Gate.Resize] gives it its model.
func New(config *policy.Config) *Gate {
	return &Gate{config: config, strategy: config.Planner(), ceiling: math.MaxInt}
}

// Off reports whether context management is off.
func (g *Gate) Off() bool { return g.strategy == nil }

// Resize adopts what is now known of the model.
func (g *Gate) Resize(model llm.Info) error {
	if g.Counter != nil && model == g.Model {
		return nil
	}
	budget, err := g.config.Budget(model)
	if err != nil {
		return err
	}
	g.Model, g.Budget, g.Counter = model, budget, tokens.Estimate()
	if !g.Off() {
		g.Counter, g.mayTruncate = tokens.ForModel(model), llm.Lookup(model.Name).Assumed
	}
	g.exact = ruler{Gate: g, counter: g.Counter, scale: g.exact.scale}
	g.rough = ruler{Gate: g, counter: g.Counter.Rough()}
	g.sent = tally{}
	return nil
}

// Lower caps the prompt below what the budget allows.
func (g *Gate) Lower(ceiling int) { g.ceiling = min(g.ceiling, ceiling) }

// Usable returns the tokens that a prompt may have, the buffer included.
func (g *Gate) Usable() int { return min(g.Budget.Usable, g.ceiling) }

// room returns the most that a prompt may have.
func (g *Gate) room() int { return min(g.Budget.Usable-g.Budget.Segments.Buffer, g.ceiling) }

// threshold returns the size above which a prompt is compacted.
func (g *Gate) threshold() int {
	return min(g.room(), int(g.config.CompactThreshold*float64(g.Usable())))
}

// ResultCap returns the cap on the results of one reply's calls.
func (g *Gate) ResultCap() int {
	const ofCeiling ratio.Ratio = 0.25 // as the budget's cap is of the budget
	return min(g.Budget.ToolResult, ofCeiling.Of(g.Usable()))
}

// Admit returns a [*policy.FitError] if the view could not take a user's message,
// or if it does not fit as it is when there is none. Refusing before the message is
// logged keeps the conversation usable.
func (g *Gate) Admit(v *memory.View, m *llm.Message) error {
	if g.Off() {
		return nil
	}
	r := g.exactly()
	pinned := r.head(v) + r.count(v.StandingMessage()) + r.count(m)
	if pinned <= r.limit() {
		return nil
	}
	err := r.fitError(v, pinned)
	err.Used.History += r.count(m)
	return err
}

// Room returns the tokens that the parts which must stay leave free.
func (g *Gate) Room(v *memory.View) int {
	r := g.exactly()
	return max(0, r.limit()-r.pinnedIn(v))
}

// Ledger returns what the view's request uses of the budget.
func (g *Gate) Ledger(v *memory.View) policy.Ledger {
	if g.split.setup != v.Setup {
		g.split.setup, g.split.rules, g.split.skills = v.Setup, g.Counter.Count(v.Setup.Rules), g.Counter.Count(v.Setup.Skills)
	}
	r := g.exactly()
	used := policy.Segments{
		System:      max(0, r.count(v.System)-g.split.rules-g.split.skills),
		Rules:       g.split.rules,
		Skills:      g.split.skills,
		ToolSchemas: g.Counter.Tools(v.Setup.Tools),
	}
	if len(v.Facts) > 0 {
		used.Memory = g.Counter.Count(memory.FactsText(v.Facts...))
	}
	for _, turn := range r.weighAll(v) {
		used.ToolOutputs += turn.ResultTokens
	}
	used.History = r.scale.real(r.total(v)) - used.Total()
	return policy.Ledger{Budget: g.Budget, Used: used}
}
