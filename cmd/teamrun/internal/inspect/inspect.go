// Package inspect shows a stored run: its agents, the context of one of them, or the
// exact request of one step. All of it is redacted, and its pages are safe for a terminal.
package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/history"
)

// Options say what to show. The zero value is an overview of the run.
type Options struct {
	Agent string // its path; a step needs none if the run has only one agent
	Step  int    // counted from 1
}

// Read returns what the options choose of a run. It prints as a page, and marshals to JSON.
func Read(ctx context.Context, store memory.Store, runID string, o Options) (fmt.Stringer, error) {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return nil, err
	}
	if o.Step != 0 && o.Agent == "" {
		if len(run.Agents) != 1 {
			return nil, errors.New("the run has several agents, so a step needs the name of one: add --agent")
		}
		o.Agent = run.Agents[0].Path
	}
	switch {
	case o.Step != 0:
		request, err := run.Request(ctx, o.Agent, o.Step)
		return requestView{request}, err
	case o.Agent != "":
		agent, err := run.Agent(ctx, o.Agent)
		return agentView{agent}, err
	}
	return runView{run}, nil
}

type (
	runView     struct{ *history.Run }
	agentView   struct{ *history.Agent }
	requestView struct{ *history.Request }
)

func (v runView) String() string     { return render(v.Run, (*page).overview) }
func (v agentView) String() string   { return render(v.Agent, (*page).agent) }
func (v requestView) String() string { return render(v.Request, (*page).request) }

func render[T any](value *T, layout func(*page, *T)) string {
	var p page
	layout(&p, value)
	return plain.Text(p.String())
}
