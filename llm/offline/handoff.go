package offline

import (
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// receiver returns the role whose description has more of the message's keywords than
// the agent's own has, or "". Ties stay, so two agents never pass a message back and forth.
func (w *work) receiver() (role string) {
	tool := w.tool("handoff")
	if tool == nil {
		return ""
	}
	keywords := strings.Join(keywordsOf(w.task), " ")
	best := mentions(w.role+" "+w.instructions(), keywords)
	for _, line := range roleLine().FindAllStringSubmatch(tool.Description, -1) {
		if score := mentions(line[0], keywords); score > best {
			role, best = line[1], score
		}
	}
	return role
}

// handOff has a second round only if the handoff was refused, and then the agent answers itself.
func (w *work) handOff(round int, _ []exchange) []llm.ToolCall {
	if round > 0 {
		return nil
	}
	return call("handoff", arguments{Role: w.receiver()})
}
