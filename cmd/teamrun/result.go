package main

import (
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A runJSON is what --json prints. Scripts depend on these names.
type runJSON struct {
	RunID     string         `json:"run_id"`
	Status    memory.Status  `json:"status"`
	Output    string         `json:"output"`
	Error     string         `json:"error,omitempty"`
	Usage     usageJSON      `json:"usage"`
	Agents    []agentJSON    `json:"agents"`
	Approvals []approvalJSON `json:"approvals,omitempty"`
	Team      string         `json:"team,omitempty"`
	Started   time.Time      `json:"started,omitzero"`
}

type agentJSON struct {
	Role               string        `json:"role"`
	Status             memory.Status `json:"status"`
	Output             string        `json:"output"`
	Error              string        `json:"error"`
	Steps              int           `json:"steps"`
	Compactions        int           `json:"compactions"`
	EmergencyTruncated bool          `json:"emergency_truncated"`
	Usage              usageJSON     `json:"usage"`
}

type usageJSON struct {
	Input  int      `json:"input_tokens"`
	Cached int      `json:"cached_tokens"`
	Output int      `json:"output_tokens"`
	Cost   *float64 `json:"cost_usd"` // nil for an unknown price
}

type approvalJSON struct {
	Key       string `json:"key"`
	Role      string `json:"role"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// halted returns a run in which nothing is running if the run itself is not. A team
// or a fan-out that was under way logs no outcome when its run stops.
func halted(run *team.Result) *team.Result {
	for i := range run.Agents {
		switch a := &run.Agents[i]; {
		case a.Status != memory.Running || run.Status == memory.Running:
		case run.Status == memory.Paused:
			a.Status = memory.Paused
		default:
			a.Status = memory.Stopped
		}
	}
	return run
}

func runJSONOf(run *team.Result) runJSON {
	j := runJSON{
		RunID: run.RunID, Status: run.Status, Output: run.Output, Error: run.Error, Usage: usageJSONOf(run.Spend),
		Agents: make([]agentJSON, len(run.Agents)), Team: run.Labels[labelTeam], Started: run.Started,
	}
	if run.Status == memory.Running {
		j.Status, j.Error = memory.Partial, "the run has not ended: it is in progress, or its process died"
	}
	for i, a := range run.Agents {
		j.Agents[i] = agentJSON{
			Role: a.Path, Status: a.Status, Output: a.Output, Error: a.Error, Steps: a.Totals.Steps,
			Compactions: a.Totals.Compactions, EmergencyTruncated: a.Totals.EmergencyTruncated, Usage: usageJSONOf(a.Totals.Spend),
		}
	}
	for _, a := range run.Approvals {
		j.Approvals = append(j.Approvals, approvalJSON{shortKey(a), a.Log.Agent, a.Tool, a.Arguments})
	}
	return j
}

func usageJSONOf(s memory.Spend) usageJSON {
	usage := usageJSON{Input: s.Input, Cached: s.Cached, Output: s.Output}
	if !s.Unpriced {
		usage.Cost = &s.Cost
	}
	return usage
}
