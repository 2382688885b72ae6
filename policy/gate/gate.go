// Package gate measures an agent's next request and makes it fit. It carries out
// a strategy's plan, and leaves the model calls that a plan needs to its caller.
//
// It serves package agent. Programs should not depend on it: it changes freely.
package gate

import (
	"cmp"
	"math"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

// A Gate serves one agent on one model. Inside it, sizes are our own counts;
// what it takes and returns is corrected to the provider's.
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
	anchor   anchor
	scale    calibration
	usage    *usage // nil until a strategy needs it

	turns   []policy.Turn     // the view's, as last weighed
	era     [2]int            // the compaction and the user message after which that was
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
	g.turns, g.usage = nil, nil
	if !g.Off() {
		g.Counter = tokens.ForModel(model)
	}
	return nil
}

// Lower caps the prompt below what the budget allows.
func (g *Gate) Lower(ceiling int) { g.ceiling = min(g.ceiling, ceiling) }

// Usable returns the tokens that a prompt may have, the buffer included.
func (g *Gate) Usable() int { return min(g.Budget.Usable, g.ceiling) }

// limit returns the most that a prompt may count.
func (g *Gate) limit() int {
	return g.scale.counted(min(g.Budget.Usable-g.Budget.Segments.Buffer, g.ceiling))
}

// ResultCap returns the cap on the results of one reply's calls.
func (g *Gate) ResultCap() int { return min(g.Budget.ToolResult, g.Usable()/4) }

// A Measure is the size of one request's prompt.
type Measure struct {
	Tokens  int
	counted int
}

// Check has the last word on a request. The error is a [*policy.FitError].
func (g *Gate) Check(req *llm.Request) (Measure, error) {
	counted := g.Counter.Request(req)
	size := Measure{g.scale.real(counted), counted}
	limit := min(g.Model.Window-req.MaxOutput, cmp.Or(g.Model.MaxInput, math.MaxInt), g.ceiling)
	if g.Off() || size.Tokens <= limit {
		return size, nil
	}
	schemas := g.Counter.Tools(req.Tools)
	used := policy.Segments{ToolSchemas: schemas, History: size.Tokens - schemas}
	return size, &policy.FitError{Model: g.Model.Name, Limit: limit, Pinned: size.Tokens, Used: used}
}

// Admit returns a [*policy.FitError] if the view could not take a user's message,
// or if it does not fit as it is when there is none. Refusing before the message is
// logged keeps the conversation usable.
func (g *Gate) Admit(v *memory.View, m *llm.Message) error {
	if g.Off() {
		return nil
	}
	pinned := g.head(v) + g.count(v.StandingMessage()) + g.count(m)
	if pinned <= g.limit() {
		return nil
	}
	err := g.fitError(v, pinned)
	err.Used.History += g.count(m)
	return err
}

// AtMost returns how many tokens the provider may count in a prompt of some size.
func (g *Gate) AtMost(size int) int {
	if g.Off() || g.Model.Encoding == "" && g.scale.last.counted < slopeSpan {
		return size + size/2 // all that we have is an estimate
	}
	return size + size/8
}

// Room returns the tokens that the parts which must stay leave free.
func (g *Gate) Room(v *memory.View) int { return max(0, g.limit()-g.pinned(v)) }

// count is like Counter.Message, but a message may be missing.
func (g *Gate) count(m *llm.Message) int {
	if m == nil {
		return 0
	}
	return g.Counter.Message(m)
}

func (g *Gate) episodeTokens(episodes []*memory.Episode) int {
	size := 0
	for _, e := range episodes {
		size += g.count(e.Message)
	}
	return size
}

// head returns the size of what comes before the episodes.
func (g *Gate) head(v *memory.View) int {
	return tokens.ReplyFraming + g.Counter.Tools(v.Setup.Tools) + g.count(v.System) + g.count(v.Task)
}

func isPinned(v *memory.View, turn memory.Turn) bool {
	return turn[0].Standing || turn[0].Pos == v.Request
}

// pinned returns the size of what no compaction may touch.
func (g *Gate) pinned(v *memory.View) int {
	size := g.head(v) + g.count(v.StandingMessage())
	for _, turn := range v.Turns {
		if turn[0].Pos == v.Request {
			size += g.count(turn[0].Message)
		}
	}
	return size
}

func (g *Gate) weigh(v *memory.View, turn memory.Turn) policy.Turn {
	weighed := policy.Turn{Turn: turn, Pinned: isPinned(v, turn), Critical: turn[0].Critical}
	for _, result := range turn[1:] {
		weighed.Critical = weighed.Critical || result.Critical
		weighed.ResultTokens += g.count(result.Message)
	}
	weighed.Tokens = g.count(turn[0].Message) + weighed.ResultTokens
	return weighed
}

// weighAll returns the view's turns with their sizes. Between compactions only the
// newest action can change, so what came before it is not weighed again.
func (g *Gate) weighAll(v *memory.View) []policy.Turn {
	known := len(g.turns) - 1
	for known > 0 && !g.turns[known].IsAction() {
		known--
	}
	if era := [2]int{v.Totals.Compactions, v.Request}; era != g.era {
		g.era, known = era, 0
	}
	g.turns = g.turns[:max(known, 0)]
	for _, turn := range v.Turns[len(g.turns):] {
		g.turns = append(g.turns, g.weigh(v, turn))
	}
	if v.Request > 0 {
		g.markDialogue(v, g.turns)
	}
	return g.turns
}

// Ledger returns what the view's request uses of the budget.
func (g *Gate) Ledger(v *memory.View) policy.Ledger {
	if g.split.setup != v.Setup {
		g.split.setup, g.split.rules, g.split.skills = v.Setup, g.Counter.Count(v.Setup.Rules), g.Counter.Count(v.Setup.Skills)
	}
	used := policy.Segments{
		System:      max(0, g.count(v.System)-g.split.rules-g.split.skills),
		Rules:       g.split.rules,
		Skills:      g.split.skills,
		ToolSchemas: g.Counter.Tools(v.Setup.Tools),
	}
	if len(v.Facts) > 0 {
		used.Memory = g.Counter.Count(memory.FactsText(v.Facts...))
	}
	size := g.head(v) + g.count(v.Standing) + g.episodeTokens(v.Episodes)
	for _, turn := range g.weighAll(v) {
		size += turn.Tokens
		used.ToolOutputs += turn.ResultTokens
	}
	used.History = g.scale.real(size) - used.Total()
	return policy.Ledger{Budget: g.Budget, Used: used}
}
