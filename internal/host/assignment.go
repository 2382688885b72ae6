package host

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// An assignment is the brief for the writer of a digest, as it is stored.
type assignment struct {
	Task   string            `json:"task"`
	Inputs []sharedctx.Input `json:"inputs"`
}

func assignmentLog(of memory.LogID) memory.LogID { return logid.Bookkeeping(of, "assignment") }

// Assign saves the brief for a child that is to write a digest.
func (e Env) Assign(ctx context.Context, child, task string, inputs []sharedctx.Input) error {
	return journal.Append(ctx, e.Store, assignmentLog(e.Child(child)), assignment{task, inputs})
}

// AssignmentOf returns the brief that was assigned to the agent of a log.
func AssignmentOf(ctx context.Context, store memory.Store, log memory.LogID) (sharedctx.Brief, error) {
	all, err := journal.All[assignment](ctx, store, assignmentLog(log))
	if err != nil {
		return sharedctx.Brief{}, err
	}
	if len(all) == 0 {
		return sharedctx.Brief{}, fmt.Errorf("%w: %s has no assignment", memory.ErrFormat, log.Agent)
	}
	newest := all[len(all)-1] // any other is of a plan that a crash left unfinished
	return sharedctx.Brief{Task: newest.Task, Inputs: newest.Inputs}, nil
}
