package wire

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// CacheControl is the field that marks a breakpoint for Claude.
const CacheControl = `"cache_control":{"type":"ephemeral"}`

const maxBreakpoints = 4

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
	marked := make([]int, 0, maxBreakpoints)
	if p.Messages[0].Role == llm.System {
		marked = append(marked, 0)
	}
	// A change of tool_choice sets the cached messages aside, and nothing will
	// continue this request: to write them again would only cost more.
	if p.TextOnly && p.HasTools() {
		return marked
	}
	end := len(p.Messages)
	previous := lastBefore(lastBefore(end, true), false)
	if previous < 0 {
		previous = p.SharedEnd()
	}
	return append(marked, lastBefore(p.Stable, false), previous, lastBefore(end, false))
}

// cachedBytes is about the shortest text that a provider caches.
const cachedBytes = 4 << 10

// SharedEnd returns the message that ends what other conversations may begin with
// too, or -1. Only a first request has one: a later one finds its own prefix.
func (p *Prompt) SharedEnd() int {
	if p.Rules.Has(NoBreakpoints) || taskLength(p.Messages) < len(p.Messages) {
		return -1
	}
	for i, m := range slices.Backward(p.Messages) {
		if m.Shared > 0 || m.Role == llm.System && len(m.Text) >= cachedBytes {
			return i
		}
	}
	return -1
}

// splitShared ends a message where its shared text ends, since a breakpoint can stand only at an end.
func (p *Prompt) splitShared() {
	if p.Rules.Has(NoBreakpoints) {
		return
	}
	for i, m := range p.Messages[:taskLength(p.Messages)] {
		shared, own := m.Split()
		if m.Role != llm.User || strings.TrimSpace(own) == "" {
			continue
		}
		head := m.Clone()
		head.Text = shared
		p.Messages = slices.Concat(p.Messages[:i], []*llm.Message{head, {Role: llm.User, Text: own}}, p.Messages[i+1:])
		if p.Stable > i {
			p.Stable++
		}
		if p.void > i {
			p.void++
		}
		return
	}
}
