package history

import (
	"slices"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// callWidth is how much of a call names its result, in bytes.
const callWidth = 120

// A Refetch is a message that a compaction put aside, and that the model went back for.
type Refetch struct {
	Step int    `json:"step"` // whose call fetched it
	Pos  int    `json:"pos"`  // of that call's result
	Tool string `json:"tool"` // the tool that first gave it, or recall

	Of   int    `json:"of"`             // the position of what was put aside
	Call string `json:"call,omitempty"` // how the call began whose result that was
}

// refetches follows a log's results, and lists those that bring earlier ones back.
type refetches struct {
	calls map[int]llm.ToolCall // by the position of their results
	list  []Refetch
}

// add takes a result that f has just applied.
func (r *refetches) add(f *fold, result *memory.Entry) {
	calls := f.view.LastAction()[0].Message.Calls
	at := slices.IndexFunc(calls, func(c llm.ToolCall) bool { return c.ID == result.Message.CallID })
	if at < 0 {
		return
	}
	r.calls[result.Pos] = calls[at]
	for _, pos := range result.Again {
		first := r.calls[pos]
		r.list = append(r.list, Refetch{
			Step: f.view.Totals.Steps, Pos: result.Pos, Tool: f.redact(calls[at].Name),
			Of: pos, Call: plain.Opening(f.redact(first.Name+" "+first.Arguments), callWidth),
		})
	}
}
