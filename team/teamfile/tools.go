package teamfile

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/suggest"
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

func (b *builder) tools(names, approved []name) (chosen []tools.Tool) {
	free, taken := map[string]bool{}, map[string]bool{}
	for _, n := range approved {
		for _, tool := range b.toolsNamed(n) {
			free[tool.Name] = true
		}
	}
	for _, n := range names {
		isFree := slices.ContainsFunc(approved, func(a name) bool { return a.text == n.text })
		for _, tool := range follow(b.toolsNamed(n), b.doc.serverOf(n.text) == n.text, isFree) {
			tool.NeedsApproval = tool.NeedsApproval && !free[tool.Name]
			if !taken[tool.Name] {
				taken[tool.Name] = true
				chosen = append(chosen, tool)
			}
		}
	}
	return chosen
}

// toolsNamed returns a built-in tool, a server's tool, or all those of a server.
func (b *builder) toolsNamed(n name) (found []tools.Tool) {
	if at := slices.IndexFunc(b.builtin, func(t tools.Tool) bool { return t.Name == suggest.Normalize(n.text) }); at >= 0 {
		return b.builtin[at : at+1]
	}
	if b.remote == nil {
		return nil
	}
	var offered []string
	for _, tool := range b.remote.Tools() {
		offered = append(offered, tool.Name)
		if tool.Name == n.text || b.doc.serverOf(tool.Name) == n.text {
			found = append(found, tool)
		}
	}
	if found == nil {
		b.add(n.line, suggest.Unknown("tool", n.text, offered))
	}
	return found
}
