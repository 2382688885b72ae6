package main

import (
	"time"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/wording"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A runJSON is what --json prints. Scripts depend on these names.
type runJSON struct {
	RunID     string         `json:"run_id"`
	Status    memory.Status  `json:"status"`
	Output    string         `json:"output"`
	Error     string         `json:"error,omitempty"`
	Missing   []gapJSON      `json:"missing,omitempty"`
	Usage     usageJSON      `json:"usage"`
	Agents    []agentJSON    `json:"agents"`
	Approvals []approvalJSON `json:"approvals,omitempty"`
	Team      string         `json:"team,omitempty"`
	Started   time.Time      `json:"started,omitzero"`
}

type agentJSON struct {
	Role               string          `json:"role"`
	Status             memory.Status   `json:"status"`
	Output             string          `json:"output"`
	Error              string          `json:"error"`
	Steps              int             `json:"steps"`
	Compactions        int             `json:"compactions"`
	CompactionReasons  []wording.Cause `json:"compaction_reasons,omitempty"`
	FetchedAgain       int             `json:"fetched_again"`
	EmergencyTruncated bool            `json:"emergency_truncated"`
	Usage              usageJSON       `json:"usage"`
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
	Preview   string `json:"preview,omitempty"`
}

type gapJSON struct {
	Role   string        `json:"role"`
	Work   string        `json:"work,omitempty"`
	Status memory.Status `json:"status"`
	Error  string        `json:"error,omitempty"`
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
			Compactions: a.Totals.Compactions, CompactionReasons: wording.Causes(a.Totals), FetchedAgain: a.Totals.Refetches,
			EmergencyTruncated: a.Totals.EmergencyTruncated, Usage: usageJSONOf(a.Totals.Spend),
		}
	}
	for _, gap := range run.Missing {
		j.Missing = append(j.Missing, gapJSON{gap.Path, gap.Work, gap.Status, gap.Error})
	}
	for _, a := range run.Approvals {
		j.Approvals = append(j.Approvals, approvalJSON{shortKey(a), a.Log.Agent, a.Tool, a.Arguments, a.Preview})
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
