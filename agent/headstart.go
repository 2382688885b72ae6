package agent

import (
	"context"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A headStart logs a tool's start together with the reply that calls it, which spares a
// store one flush in three. It does so only if nothing would come between the two: whatever
// took time there would leave a call in doubt, after a crash, that had never begun.
type headStart struct {
	*state
	events *reporter

	callID string // whose start is logged, and whose tool has not been run yet
}

// isDue reports whether the tool of a reply would start as soon as the reply was logged.
func (h *headStart) isDue(ctx context.Context, reply *llm.Message) bool {
	if len(reply.Calls) != 1 || h.events.emit != nil || ctx.Err() != nil {
		return false
	}
	// A tool that may change things is first told what the agent has seen, and may wait for a person.
	tool := h.agent.tool(reply.Calls[0].Name)
	return tool != nil && !tool.Idempotent && !tool.MayChange()
}

// take reports whether a call that is about to run has its start in the log already.
func (h *headStart) take(callID string) bool {
	taken := h.callID == callID
	h.callID = ""
	return taken
}

// undo logs that the tool is still to be called, if the agent stops before it has been.
func (h *headStart) undo(ctx context.Context) error {
	if h.callID == "" {
		return nil
	}
	wait := memory.Entry{Kind: memory.KindToolWait, CallID: h.callID}
	h.callID = ""
	return h.log.Append(ctx, wait)
}
