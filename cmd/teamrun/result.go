package main

import (
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// runJSONOf returns what --json prints.
func runJSONOf(run *team.Result) runs.Summary {
	summary := runs.Summarise(run)
	if run.Status == memory.Running {
		summary.Status, summary.Error = memory.Partial, "the run has not ended: it is in progress, or its process died"
	}
	return summary
}
