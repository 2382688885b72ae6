package teamfile

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools/builtin"
)

type settingsSpec struct {
	position
	llm.Settings
	HostedTools []*hostedToolSpec `key:"hosted_tools" doc:"Tools that the provider runs."`
}

type hostedToolSpec struct {
	position
	Name    string         `key:"name,required" short:"" oneof:"hosted tool" doc:"Which tool."`
	Options map[string]any `key:"options" doc:"Further fields of its definition, by the provider's names."`
}

// verbatim reads fields that go to a provider as they are written.
func (d decoder) verbatim(n *yaml.Node, of field) map[string]any {
	all := map[string]any{}
	for _, e := range d.entries(n, of.key, asWritten) {
		all[e.key] = json.RawMessage(d.toJSON(e.value))
	}
	return all
}

func (s *settingsSpec) settings() llm.Settings {
	settings := s.Settings
	settings.Stop = slices.Clone(s.Stop)
	settings.ReasoningEffort, settings.ServiceTier = strings.ToLower(s.ReasoningEffort), strings.ToLower(s.ServiceTier)
	ours := append(builtin.Names(), llm.ToolsAuto, llm.ToolsNone, llm.ToolsRequired)
	if choice := suggest.Normalize(settings.ToolChoice); slices.Contains(ours, choice) {
		settings.ToolChoice = choice
	}
	if s.HostedTools != nil {
		settings.HostedTools = make([]llm.HostedTool, len(s.HostedTools))
	}
	for i, tool := range s.HostedTools {
		settings.HostedTools[i] = llm.HostedTool{Name: tool.Name, Options: tool.Options}
	}
	return settings
}

// settings forces no call on a team that is built without all its tools, only to be looked at.
func (b *builder) settings(s *settingsSpec) llm.Settings {
	settings := s.settings()
	if lacksTools := b.builtin == nil || len(b.doc.Servers) > 0 && b.remote == nil; lacksTools && settings.ForcesCall() {
		settings.ToolChoice = llm.ToolsAuto
	}
	return settings
}

func (c *checker) settings(s *settingsSpec) {
	settings := s.settings()
	c.add(s.line, settings.Check(nil))
	for _, tool := range s.HostedTools {
		c.need(tool.line, "use the provider's %s, which costs money and may pass on what the agents read", tool.Name)
	}
	if len(s.Extra) > 0 { // Such a field can have the provider store the prompts, or call another server.
		c.need(s.lineOf("extra"), "add fields of its own to the requests to a provider")
	}
	if llm.IsDearTier(settings.ServiceTier) {
		c.need(s.lineOf("service_tier"), "use the dearer service tier %q", settings.ServiceTier)
	}
}
