package team

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A node is one kind of work in a run's tree. Nodes hold no state of a run: they
// read it from the store, so any process can visit any of them.
type node interface {
	// visit does what can be done now. ended holds the children that have ended.
	visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error)
	// child returns the node of a child, or nil.
	child(name string) node
	// briefFor returns what a child is asked to do.
	briefFor(ctx context.Context, p *place, name string) (sharedctx.Brief, error)
}

// A report is what came of a visit.
type report struct {
	schedule.Report
	output    string
	err       error // why it is not done
	approvals []memory.Approval
	handedOff bool
}

func waitFor(children ...schedule.Child) *report {
	return &report{Report: schedule.Report{Status: memory.Paused, Children: children}}
}

// shortfall names the children that did not fully succeed, or is nil if there are none.
func shortfall(names []string, ended map[string]memory.Status) error {
	const named = 5
	var missing []string
	for _, name := range names {
		if status := ended[name]; status != memory.Done && status != memory.Omitted {
			missing = append(missing, name+" "+verbFor(status))
		}
	}
	switch {
	case len(missing) == 0:
		return nil
	case len(missing) > named:
		missing = append(missing[:named], fmt.Sprintf("and %d more", len(missing)-named))
	}
	return errors.New(strings.Join(missing, ", "))
}
