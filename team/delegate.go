package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/tools"
)

const delegateName = "delegate"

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
	tool := tools.New(delegateName, description.String(), func(ctx context.Context, d delegation) (string, error) {
		if !slices.Contains(roles, d.Role) {
			return "", suggest.Unknown("role", d.Role, roles)
		}
		if strings.TrimSpace(d.Brief) == "" {
			return "", errors.New("the brief is empty")
		}
		v, _ := ctx.Value(visitKey{}).(*visit) // every visit sets it
		return v.send(ctx, logid.Delegated(d.Role, tools.CallKey(ctx)), d.Brief)
	})
	tool.Idempotent = true
	return tool
}

type visitKey struct{}

// send returns a child's result if there is one. If not, it saves the brief and
// pauses the caller, which gives up its slot until the scheduler has run the child.
func (v *visit) send(ctx context.Context, name, brief string) (string, error) {
	outcome, err := v.outcomeOf(ctx, name)
	switch _, ended := v.ended[name]; {
	case err != nil:
		return "", seat.InterruptError{Err: err}
	case outcome.Status == memory.Done:
		return outcome.Output, nil
	case outcome.Status == memory.Partial:
		return "[Partial result: " + outcome.Error + "]\n" + outcome.Output, nil
	case ended: // a failure from before a resume gets another try
		return "", fmt.Errorf("%s failed: %s", logid.Role(name), outcome.Error)
	}
	if err := seat.Send(ctx, v.run.team.store, v.run.account, v.childLog(name), v.depth+1, brief); err != nil {
		return "", err
	}
	v.waitFor(name)
	return "", tools.ErrPending
}

func briefSent(ctx context.Context, sender *place, name string) (seat.Brief, error) {
	brief, err := seat.BriefOf(ctx, sender.run.team.store, sender.childLog(name))
	if err == nil && brief == "" {
		err = fmt.Errorf("%w: %s has no brief", memory.ErrFormat, name)
	}
	return seat.Brief{Task: brief}, err
}
