package policy

import (
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A Strategy decides what a compaction does. It only plans: the agent carries
// the plan out, makes any summary call, and checks the result. A strategy cannot
// break a request, since it chooses among whole turns, and one that fails,
// panics or frees too little is followed by an emergency truncation.
type Strategy interface {
	Name() string
	// Plan must not change s, nor keep it.
	Plan(s Situation) (Plan, error)
}

// An Opportunist is a [Strategy] that may compact before a limit forces it to.
type Opportunist interface {
	Strategy
	// Repays is asked before every step, unless Config.WorkingTokens is set or
	// the agent has had to re-read what was folded.
	Repays(s Situation) bool
}

// A Situation is an agent's context as a strategy sees it. Sizes are in tokens.
type Situation struct {
	Turns []Turn // working memory, oldest first
	// Foldable is the largest cut allowed, which spares the newest two actions.
	// Every cut from 0 to Foldable is safe.
	Foldable int

	Tokens    int // the whole request
	Threshold int // above this it is compacted
	Target    int // a low watermark to get under, so that compactions stay rare
	Recent    int // how much of the newest turns deserves to stay verbatim

	Price *llm.Price // of the model; nil if unknown

	Steps        int // taken so far
	Notes        int // the runtime's notes that no summary has absorbed yet
	Unsummarised int // the turns that those notes stand for
}

// A Turn is a unit of history with its size.
type Turn struct {
	memory.Turn
	Tokens       int
	ResultTokens int  // the part that is tool results
	Pinned       bool // it stays whatever the plan says: the newest user message, a new fact
	Critical     bool // one of its messages is marked so
}

// A Plan says what to do with the turns before a cut.
type Plan struct {
	Fold    int     // turns before this index leave the prompt
	StandIn StandIn // what takes their place
	Prune   int     // before this index, results that stay shrink to a stub with a handle

	// IgnoreCritical folds and prunes turns that are marked critical too.
	IgnoreCritical bool
}

// A StandIn is what the prompt shows in place of folded turns.
type StandIn int

// The stand-ins.
const (
	// Marker says only how much left the prompt, and how to recall it.
	Marker StandIn = iota
	// Notes is the runtime's own record: a line for each action, and the names met.
	Notes
	// Summary is a model's summary in a few points, and the names met. It absorbs earlier Notes.
	Summary
	// Digest is like Summary, but gives topic, goal, progress, decisions and open items.
	Digest
)

// Frees returns the tokens that leave the prompt when p folds.
func (s Situation) Frees(p Plan) int {
	freed := 0
	for _, turn := range s.Turns[:p.Fold] {
		if p.Touches(turn) {
			freed += turn.Tokens
		}
	}
	return freed
}

// Touches reports whether p applies to a turn that is before its cut.
func (p Plan) Touches(t Turn) bool { return !t.Pinned && (p.IgnoreCritical || !t.Critical) }

// FoldToTarget returns p with its cut moved on as far as it takes to reach the target.
func (s Situation) FoldToTarget(p Plan) Plan {
	for tokens := s.Tokens - s.Frees(p); tokens > s.Target && p.Fold < s.Foldable; p.Fold++ {
		if turn := s.Turns[p.Fold]; p.Touches(turn) {
			tokens -= turn.Tokens
		}
	}
	return p
}

// CutKeeping returns the largest cut that keeps turns that weigh at least amount.
func (s Situation) CutKeeping(amount int, weigh func(Turn) int) int {
	cut := len(s.Turns)
	for ; cut > 0 && amount > 0; cut-- {
		amount -= weigh(s.Turns[cut-1])
	}
	return min(cut, s.Foldable)
}
