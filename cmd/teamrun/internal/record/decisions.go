package record

import (
	"context"
	"strings"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/memory"
)

// decisions are what people have said of one agent's calls.
type decisions struct {
	byPlace map[string]tape.Decision
	allowed map[string]bool // tools, for the rest of the run
}

func decisionsOf(ctx context.Context, store memory.Store, log memory.LogID) (decisions, error) {
	type ruling struct {
		Call    string `json:"call"` // its key, and a hash of what was shown
		Approve bool   `json:"approve"`
		Reason  string `json:"reason"`
	}
	d := decisions{map[string]tape.Decision{}, map[string]bool{}}
	rulings, err := journal.All[ruling](ctx, store, logid.Bookkeeping(log, "decisions"))
	if err != nil {
		return d, err
	}
	for _, r := range rulings {
		place, rest, _ := strings.Cut(r.Call[strings.LastIndexByte(r.Call, '@')+1:], " ")
		if isAnswer := strings.Contains(rest, " "); !isAnswer { // to a question, which the call's result holds
			d.byPlace[place] = tape.Decision{Approve: r.Approve, Reason: r.Reason}
		}
	}
	allowed, err := journal.All[string](ctx, store, logid.Bookkeeping(memory.LogID{Run: log.Run}, "allowed"))
	for _, tool := range allowed {
		d.allowed[tool] = true
	}
	return d, err
}

// on returns the decision on a call that was answered, if it needed one.
func (d decisions) on(call tape.ToolCall) (tape.Decision, bool) {
	if decision, ok := d.byPlace[call.Place]; ok {
		return decision, true
	}
	return tape.Decision{Approve: true}, d.allowed[call.Name]
}
