package tools

import (
	"cmp"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm/tokens"
)

// A Shape says which part of a long result is shown. JSON stays valid and
// tables keep whole rows under every shape.
type Shape string

// The shapes. The zero value is StartEnd.
const (
	StartEnd Shape = "start_end" // both ends, for logs and traces
	Start    Shape = "start"     // the beginning, for documents
	Summary  Shape = "summary"   // a model's summary, at the price of a call
	Digest   Shape = "digest"    // other agents read all of a reply's results and condense them, if the window cannot hold them
	Table    Shape = "table"     // over 20 lines: the header and five rows from each end
)

const defaultCutTokens = 2000

// Cut shortens text to maxTokens, or to 2,000 tokens if that is not
// positive, and says in the text how much it left out. Summary and Digest need
// a model, which only an agent has: here they cut like StartEnd.
func (s Shape) Cut(text string, maxTokens int) string {
	return s.CutTo(text, Limit{Tokens: cmp.Or(max(maxTokens, 0), defaultCutTokens)})
}

// A Limit says how much of a text may stay, and where an agent keeps the whole of it.
type Limit struct {
	Tokens  int
	Counter *tokens.Counter // nil counts in o200k_base
	Handle  int             // by which a model recalls the whole text; at zero, the cut does not mention that
}

// CutTo is [Shape.Cut] as an agent uses it.
func (s Shape) CutTo(text string, to Limit) string {
	limit := cut.Limit{Tokens: to.Tokens, Counter: to.Counter, Handle: to.Handle}
	switch s {
	case Start:
		return cut.Start(text, limit)
	case Table:
		return cut.Table(text, limit)
	default:
		return cut.StartEnd(text, limit)
	}
}
