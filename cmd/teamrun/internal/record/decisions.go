package record

import (
	"context"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/memory"
)

// decisions are what people have said of one agent's calls.
type decisions struct {
	byPlace map[string]tape.Decision
	allowed map[string]bool // tools, for the rest of the run
}

func decisionsOf(ctx context.Context, store memory.Store, log memory.LogID) (decisions, error) {
	d := decisions{map[string]tape.Decision{}, map[string]bool{}}
	rulings, err := journal.All[host.Ruling](ctx, store, host.RulingsOf(log))
	if err != nil {
		return d, err
	}
	for _, r := range rulings {
		if place, onQuestion := r.Place(); !onQuestion { // the call's result holds an answer
			d.byPlace[place] = tape.Decision{Approve: r.Approve, Reason: r.Reason}
		}
	}
	allowed, err := journal.All[string](ctx, store, host.AllowancesOf(log.Run))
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
