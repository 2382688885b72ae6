package team

import (
	"context"

	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/memory"
)

// A Remote is one process's part in a run that several share through the team's
// store. It is for drivers other than the built-in one, such as package temporal.
type Remote struct{ run *run }

// Open records that a shared run starts or resumes, and returns its id.
func (t *AgentTeam) Open(ctx context.Context, req Request) (runID string, err error) {
	if runID, err = t.runID(req); err != nil {
		return runID, err
	}
	_, err = t.open(ctx, runID, req, true)
	return runID, t.redactor.Error(err)
}

// Join returns this process's part in a run that has been opened.
func (t *AgentTeam) Join(ctx context.Context, runID string) (*Remote, error) {
	stored, err := readRun(ctx, t.store, runID)
	if err != nil {
		return nil, err
	}
	if err := compareRosters(stored.Header.Roster, t.roster); err != nil {
		return nil, err
	}
	return &Remote{t.newRun(runID, stored.Header, true)}, nil
}

// Visit does one job of the run's schedule. The error says why its status is not done.
func (r *Remote) Visit(ctx context.Context, job schedule.Job) (schedule.Report, error) {
	rep := r.run.visit(ctx, job)
	return rep.Report, rep.err
}

// Close records that the schedule is over, and returns the run's result.
func (r *Remote) Close(ctx context.Context, status memory.Status, cause error) (*Result, error) {
	return r.run.close(ctx, status, cause)
}
