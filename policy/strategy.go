package policy

import (
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A Strategy decides what a compaction does. It only plans: the agent carries
// the plan out, makes any summary call, and checks the result. A strategy cannot
// break a request, since a call and its result always stay a pair, and one that fails,
// panics or frees too little is followed by an emergency truncation.
type Strategy interface {
	Name() string
	// Plan must not change s, nor keep it.
	Plan(s Situation) (Plan, error)
}

// An Opportunist is a [Strategy] that may compact before a limit forces it to.
type Opportunist interface {
	Strategy
	// Repays is asked before every step, unless Config.WorkingTokens is set. If
	// the plan that follows wants a summary and none can be had, nothing changes.
	Repays(s Situation) bool
}

// A Situation is an agent's context as a strategy sees it. Sizes are in tokens.
type Situation struct {
	Turns []Turn // working memory, oldest first
	// Foldable is the largest cut allowed, which spares the newest two actions.
	// Every cut from 0 to Foldable is safe.
	Foldable int

	Tokens    int // the whole request
	Floor     int // a request below this is too small to be worth forgetting anything
	Threshold int // above this it is compacted
	Target    int // a low watermark to get under, so that compactions stay rare; Tokens if no limit is passed
	Recent    int // how much of the newest turns deserves to stay verbatim

	Price *llm.Price // of the model; nil if unknown

	// The run so far.
	Steps       int
	Compactions int
	Spent       llm.Usage

	LastSummary int // the size of the newest summary; 0 if there is none
	Notes       int // the runtime's notes that no summary has absorbed yet

	// Rewrites is set if the compaction changes the start of the prompt whatever the
	// plan says. Otherwise all before the first turn that the plan changes stays cached.
	Rewrites bool
}

// A Turn is a unit of history with its size.
type Turn struct {
	memory.Turn
	Tokens       int
	ResultTokens int  // the part that is tool results
	Episodes     int  // the size of the episodes that stand between it and the turn before
	Pinned       bool // it stays whatever the plan says: the newest user message, a new fact
	Critical     bool // one of its messages is marked so
	// Dialogue marks the user's words, as far as there is room for them, and the
	// answers between them. Only a plan with a [Marker] removes such a turn; under
	// any other, the words stay verbatim and an answer is at most shortened.
	Dialogue bool

	// Parts are the turn's words, and then each call followed by its result.
	// They are left out when Repays is asked below the floor.
	Parts []Part
}

// A Part is the least that a plan can keep or drop.
type Part struct {
	ID     PartID
	Tokens int
	memory.Use
	Repeated int  // of a result: how many of its tokens later results show again
	Renewed  bool // of a result: the same call has since shown some of it again
}

// Unread reports whether p is a result that says something which the model has not
// acted on. What another call repeats is still news: two accounts may differ in one figure.
func (p Part) Unread() bool {
	news := p.Tokens
	if p.Renewed {
		news -= p.Repeated
	}
	return p.ID.Kind == Result && !p.Quoted && !p.Concluded && news > stubTokens
}

// A PartID names a part within a [Situation].
type PartID struct {
	Turn int
	Kind PartKind
	Call int // for a call or a result, the call's place in the reply
}

// A PartKind says what a part is.
type PartKind int

// The kinds of part.
const (
	Words PartKind = iota // a message's text, with any reasoning
	Call
	Result
)
