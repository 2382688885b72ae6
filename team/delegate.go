package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/schedule"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

type delegation struct {
	Role  string `json:"role"`
	Brief string `json:"brief" jsonschema:"the task, with all that the member needs to know"`
}

// delegateTool returns the tool with which a member sends briefs to some roles.
func delegateTool(members []Member, roles []string) tools.Tool {
	roles = slices.Clone(roles)
	var description strings.Builder
	description.WriteString("Send a member a brief and get its result. It sees nothing of your context. Several calls in one reply run at once. The roles:")
	for _, m := range members {
		if slices.Contains(roles, m.Role) {
			description.WriteString("\n- " + m.Role + ": " + plain.Opening(m.Instructions, 200))
		}
	}
	tool := tools.New("delegate", description.String(), func(ctx context.Context, d delegation) (string, error) {
		if !slices.Contains(roles, d.Role) {
			return "", suggest.Unknown("role", d.Role, roles)
		}
		if strings.TrimSpace(d.Brief) == "" {
			return "", errors.New("the brief is empty")
		}
		sent, _ := ctx.Value(delegationsKey{}).(*delegations) // every visit sets it
		return sent.send(ctx, logid.Delegated(d.Role, tools.CallKey(ctx)), d.Brief)
	})
	tool.Idempotent = true
	return tool
}

type delegationsKey struct{}

// delegations collects the children that a worker turns out to wait for in one visit.
type delegations struct {
	from  *place
	ended map[string]memory.Status

	mu    sync.Mutex
	names []string
}

// send returns a child's result if there is one. If not, it saves the brief and
// pauses the caller, which gives up its slot until the scheduler has run the child.
func (d *delegations) send(ctx context.Context, name, brief string) (string, error) {
	outcome, err := d.from.outcomeOf(ctx, name)
	switch _, ended := d.ended[name]; {
	case err != nil:
		return "", seat.InterruptError{Err: err}
	case outcome.Status == memory.Done:
		return outcome.Output, nil
	case outcome.Status == memory.Partial:
		return "[Partial result: " + outcome.Error + "]\n" + outcome.Output, nil
	case ended: // a failure from before a resume gets another try
		return "", fmt.Errorf("%s failed: %s", logid.Role(name), outcome.Error)
	}

	run, log := d.from.run, d.from.childLog(name)
	if err := run.account.Delegate(ctx, log.Agent, d.from.depth+1); err != nil {
		return "", seat.Refusal(err)
	}
	if err := journal.Append(ctx, run.team.store, briefLog(log), brief); err != nil {
		return "", seat.InterruptError{Err: err}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names = append(d.names, name)
	return "", tools.ErrPending
}

func (d *delegations) pending() (children []schedule.Child) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range slices.Sorted(slices.Values(d.names)) {
		children = append(children, schedule.Child{Name: name})
	}
	return children
}

func briefLog(child memory.LogID) memory.LogID { return logid.Bookkeeping(child, "brief") }

func (w *worker) briefFor(ctx context.Context, p *place, name string) (seat.Brief, error) {
	briefs, err := journal.All[string](ctx, p.run.team.store, briefLog(p.childLog(name)))
	if err != nil {
		return seat.Brief{}, err
	}
	if len(briefs) == 0 {
		return seat.Brief{}, fmt.Errorf("%w: %s has no brief", memory.ErrFormat, name)
	}
	return seat.Brief{Task: briefs[0]}, nil
}
