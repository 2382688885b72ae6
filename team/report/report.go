// Package report writes a stored run as one HTML file that needs no network: a
// timeline of its agents, their contexts and compactions, and their transcripts.
//
// The run's text is redacted, travels as JSON, and reaches the page only as text
// nodes. The page's policy allows its own script and style and nothing else.
package report

import (
	"context"
	"fmt"
	"io"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/history"
)

// Write writes the report of a run, which may still be going on. It holds one
// agent's transcript in memory at a time.
func Write(ctx context.Context, w io.Writer, store memory.Store, runID string) error {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return err
	}
	agents := make([]*history.Agent, len(run.Agents))
	for i, a := range run.Agents {
		if agents[i], err = run.Agent(ctx, a.Path); err != nil {
			return err
		}
	}
	result := *run
	result.Agents = nil

	doc := beginDocument(w, "Run "+runID)
	doc.data("run-data", result)
	doc.data("timeline-data", run.Timeline(ctx, agents))
	doc.data("agents-data", agents)
	s := newScribe(store, run)
	for i, agent := range agents {
		items, err := s.transcript(ctx, agent)
		if err != nil {
			return err
		}
		doc.data(fmt.Sprint("transcript-", i), items)
	}
	return doc.end()
}
