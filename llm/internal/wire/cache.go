package wire

import "github.com/agentteam/agentteam/llm"

// CacheControl is the field that marks a breakpoint for Claude.
const CacheControl = `"cache_control":{"type":"ephemeral"}`

// Breakpoints returns the messages that get one of Claude's four cache breakpoints:
// the system prompt, the end of the stable prefix, the end of this request, and
// the end of the one before, which a large batch of calls puts further back
// than the cache looks by itself.
func (p *Prompt) Breakpoints() []int {
	if p.Rules.Has(NoBreakpoints) || len(p.Messages) == 0 {
		return nil
	}
	// lastBefore returns the last message before end that is, or is not, the assistant's.
	lastBefore := func(end int, assistant bool) int {
		i := min(end, len(p.Messages)) - 1
		for i >= 0 && (p.Messages[i].Role == llm.Assistant) != assistant {
			i--
		}
		return i
	}
	marked := make([]int, 0, 4)
	if p.Messages[0].Role == llm.System {
		marked = append(marked, 0)
	}
	// A change of tool_choice sets the cached messages aside, and nothing will
	// continue this request: to write them again would only cost more.
	if p.TextOnly && p.HasTools() {
		return marked
	}
	end := len(p.Messages)
	return append(marked, lastBefore(p.Stable, false), lastBefore(lastBefore(end, true), false), lastBefore(end, false))
}
