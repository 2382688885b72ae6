package agent

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
)

// A toolbox is an agent's tools, which follow their sources. Its sessions share it.
type toolbox struct {
	sources []*tools.Source
	current atomic.Pointer[toolset]
}

// A toolset is the tools at one moment. It never changes.
type toolset struct {
	tools    []tools.Tool
	specs    []*llm.ToolSpec // of tools, place for place
	versions []int           // of the sources, place for place
}

func newToolbox(given []tools.Tool) *toolbox {
	box := new(toolbox)
	for _, tool := range given {
		if tool.Source != nil && !slices.Contains(box.sources, tool.Source) {
			box.sources = append(box.sources, tool.Source)
		}
	}
	box.current.Store(newToolset(given, make([]int, len(box.sources))))
	return box
}

func newToolset(all []tools.Tool, versions []int) *toolset {
	set := &toolset{tools: all, versions: versions}
	for _, tool := range all {
		set.specs = append(set.specs, tool.Spec())
	}
	return set
}

// followSources brings the agent's tools up to date, and returns them.
func (a *Agent) followSources(ctx context.Context) *toolset {
	box := a.toolbox
	old := box.current.Load()
	lists, versions := make([][]tools.Tool, len(box.sources)), make([]int, len(box.sources))
	for i, source := range box.sources {
		lists[i], versions[i] = source.Current(ctx)
	}
	if slices.Equal(versions, old.versions) {
		return old
	}
	all := a.config.Tools
	for i, source := range box.sources {
		all = source.Apply(all, lists[i])
	}
	all = slices.DeleteFunc(all, func(t tools.Tool) bool { return t.Check() != nil || a.config.hasOwnTool(t.Name) })
	if !box.current.CompareAndSwap(old, newToolset(all, versions)) {
		return a.followSources(ctx) // another session's may be older or newer
	}
	return box.current.Load()
}

func (a *Agent) specs() []*llm.ToolSpec { return a.toolbox.current.Load().specs }

func (a *Agent) tool(name string) *tools.Tool {
	set := a.toolbox.current.Load()
	if at := slices.IndexFunc(set.specs, func(spec *llm.ToolSpec) bool { return spec.Name == name }); at >= 0 {
		return &set.tools[at]
	}
	return nil
}

func (a *Agent) toolNames() (names []string) {
	for _, spec := range a.specs() {
		names = append(names, spec.Name)
	}
	return names
}
