package teamfile

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/tools"
)

// follow returns the tools that one name in a member's list stands for, as they
// are to follow their server. The name of a tool never stands for more than that
// tool. A server's name stands for its later tools too, which need no approval if free is set.
func follow(found []tools.Tool, isServer, free bool) []tools.Tool {
	found = slices.Clone(found)
	if len(found) == 0 || found[0].Source == nil {
		return found
	}
	server, only := found[0].Source, found[0].Name
	source := &tools.Source{First: found}
	source.Current = func(ctx context.Context) (chosen []tools.Tool, version int) {
		all, version := server.Current(ctx)
		for _, tool := range all {
			if isServer || tool.Name == only {
				tool.NeedsApproval = tool.NeedsApproval && !free
				chosen = append(chosen, tool)
			}
		}
		return chosen, version
	}
	for i := range found {
		found[i].Source = source
	}
	return found
}
