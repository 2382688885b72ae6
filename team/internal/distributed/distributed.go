// Package distributed is the interface between a team and a driver that spreads its runs
// over several processes, which share them through the team's store.
//
// Package team imports it, so it takes that package's Request and Result as type parameters.
package distributed

import (
	"context"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A Team is a team as such a driver sees it.
type Team[Request, Result any] interface {
	// Lock returns the id that a request is for, and keeps all others from opening that run.
	Lock(ctx context.Context, req Request) (runID string, unlock func(), err error)
	// Open begins an execution of a locked run, in the place of any that never ended. It
	// returns the execution's id and how many of its jobs may run at once.
	Open(ctx context.Context, runID string, req Request) (executionID string, slots int, err error)
	// Join returns a part in the execution that a run is in, or nil if it is in none.
	Join(ctx context.Context, runID string) (Part, error)
	// Result returns where a run stands, and the error that it ended with.
	Result(ctx context.Context, runID string) (*Result, error)
	// Unstarted returns the result of a run of which nothing can be read.
	Unstarted(runID string, err error) (*Result, error)
	// Converse takes a request through do, and then any message that waits behind it.
	Converse(ctx context.Context, req Request, do func(context.Context, Request) (*Result, error)) (*Result, error)
	// Released returns the paths of the agents that a saved decision lets go on.
	Released(ctx context.Context, approval memory.Approval, d agent.Decision) ([]string, error)
}

// A Part is one process's part in an execution. It holds nothing that the store does not.
type Part interface {
	ExecutionID() string
	// Visit does one job, and says whether to cancel those in progress. An error means
	// that the job was cut short through no fault of the run's, and may be done again.
	Visit(ctx context.Context, job schedule.Job) (_ schedule.Report, interrupt bool, err error)
	// Close ends the execution with its schedule's outcome. halt is what stopped it, if no
	// job did. After an error the execution may still be open.
	Close(ctx context.Context, status memory.Status, halt error) error
}

// A Wrapper returns the store through which a driver sees all use of a team's own.
type Wrapper func(memory.Store) memory.Store

// A Handle gives [TeamOf] to the type that embeds it, and adds nothing to that type's public API.
type Handle[Request, Result any] func(Wrapper) (Team[Request, Result], error)

func (h Handle[Request, Result]) asTeam(wrap Wrapper) (Team[Request, Result], error) { return h(wrap) } //nolint:unused // TeamOf calls it through an interface

// TeamOf returns a team as a driver sees it, or why its runs cannot be shared.
func TeamOf[Request, Result any](team interface {
	asTeam(Wrapper) (Team[Request, Result], error)
}, wrap Wrapper) (Team[Request, Result], error) {
	return team.asTeam(wrap)
}
