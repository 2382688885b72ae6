package tools

import (
	"bytes"
	"context"
	"slices"
)

// A Source is a set of tools that may change while agents work, such as those of
// an MCP server. An agent that was given some of them follows changes to those.
// One that was given all of them also gets the tools that are added.
type Source struct {
	// First is the tools as they were handed out, each with this Source.
	First []Tool
	// Current returns the tools as they are now, and a number that changes whenever
	// they do. It is zero while they are First. Agents call it before every step.
	Current func(ctx context.Context) (now []Tool, version int)
}

// Apply returns an agent's tools, given as they were at first, with the source's
// brought up to now. What the agent's maker has set on a tool stays, and if any
// was made to need approval, so is each new one.
func (s *Source) Apply(given, now []Tool) []Tool {
	first, current, held := byName(s.First), byName(now), byName(given)
	var updated []Tool
	guarded := false
	for _, tool := range given {
		was, is := first[tool.Name], current[tool.Name]
		if tool.Source != s || was == nil {
			updated = append(updated, tool)
			continue
		}
		guarded = guarded || tool.Guarded() && !was.Guarded()
		if is == nil {
			continue
		}
		if tool.Description == was.Description {
			tool.Description = is.Description
		}
		if bytes.Equal(tool.Schema, was.Schema) {
			tool.Schema = is.Schema
		}
		updated = append(updated, tool)
	}
	if slices.ContainsFunc(s.First, func(t Tool) bool { return held[t.Name] == nil }) {
		return updated
	}
	for _, tool := range now {
		if held[tool.Name] == nil {
			tool.NeedsApproval = tool.NeedsApproval || guarded
			updated = append(updated, tool)
		}
	}
	return updated
}

func byName(all []Tool) map[string]*Tool {
	named := make(map[string]*Tool, len(all))
	for i := range all {
		named[all[i].Name] = &all[i]
	}
	return named
}
