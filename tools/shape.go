package tools

import (
	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm/tokens"
)

// DefaultCutTokens is the limit of [Shape.Cut] when none is given.
const DefaultCutTokens = 2000

// Cut shortens text to maxTokens, or to [DefaultCutTokens] if that is not
// positive, and says in the text how much it left out. Summary and Digest need
// a model, which only an agent has: here they cut like StartEnd.
func (s Shape) Cut(text string, maxTokens int) string {
	if maxTokens <= 0 {
		maxTokens = DefaultCutTokens
	}
	limit := cut.Limit{Tokens: maxTokens, Counter: tokens.For("")}
	switch s {
	case Start:
		return cut.Start(text, limit)
	case Table:
		return cut.Table(text, limit)
	default:
		return cut.StartEnd(text, limit)
	}
}
