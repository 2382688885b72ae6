package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

type delegation struct {
	Role     string `json:"role"`
	Brief    string `json:"brief" jsonschema:"the task, with all that the member needs to know"`
	Replaces string `json:"replaces,omitempty" jsonschema:"only if this brief takes over all the work of one that failed: a few words quoted from that one"`
}

// delegateTool returns the tool with which a member sends briefs to some roles.
func delegateTool(members []*Member, roles []string) tools.Tool {
	roles = slices.Clone(roles)
	description := "Send a member a brief and get its result. It sees nothing of your context. Several calls in one reply run at once. " +
		"The work of one that fails counts as missing until you send it again, or send another that replaces it. The roles:" + describeRoles(members, roles)
	tool := tools.New(host.DelegateTool, description, func(ctx context.Context, d delegation) (string, error) {
		if !slices.Contains(roles, d.Role) {
			return "", suggest.Unknown("role", d.Role, roles)
		}
		if strings.TrimSpace(d.Brief) == "" {
			return "", errors.New("the brief is empty")
		}
		return host.CallerOf(ctx).Delegate(ctx, d.Role, d.Brief)
	})
	tool.Idempotent, tool.Shape = true, tools.Digest
	return tool
}

func briefSent(ctx context.Context, sender *place, name string) (sharedctx.Brief, error) {
	brief, err := host.BriefOf(ctx, sender.run.store, sender.childLog(name))
	if err == nil && brief == "" {
		err = fmt.Errorf("%w: %s has no brief", memory.ErrFormat, name)
	}
	return sharedctx.Brief{Task: brief}, err
}
