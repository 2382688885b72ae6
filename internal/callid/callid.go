// Package callid mends the ids of a reply's tool calls. An adapter does so for whoever
// calls it, and an agent for a model that a user has written.
package callid

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
)

// Mend gives each call whose id is blank, or is that of an earlier call, the id that fresh makes for its index.
func Mend(calls []llm.ToolCall, fresh func(i int) string) {
	for i, call := range calls {
		repeated := slices.ContainsFunc(calls[:i], func(earlier llm.ToolCall) bool { return earlier.ID == call.ID })
		if repeated || strings.TrimSpace(call.ID) == "" {
			calls[i].ID = fresh(i)
		}
	}
}
