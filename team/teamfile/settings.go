package teamfile

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools/builtin"
)

type settingsSpec struct {
	place
	Temperature     *measure          `key:"temperature" doc:"From 0 to 2. The lower, the less the answers vary."`
	TopP            *measure          `key:"top_p" doc:"From 0 to 1."`
	Seed            *integer          `key:"seed" doc:"Makes answers repeatable, as far as the provider can."`
	Stop            []string          `key:"stop" doc:"Texts at which a reply ends."`
	ToolChoice      name              `key:"tool_choice" doc:"auto, none, required, or a tool's name. Only the first reply is forced."`
	ParallelCalls   *bool             `key:"parallel_calls" doc:"Whether one reply may make several calls."`
	HostedTools     []*hostedToolSpec `key:"hosted_tools" doc:"Tools that the provider runs."`
	ReasoningEffort name              `key:"reasoning_effort" doc:"none, low, high or another level that the model takes."`
	ServiceTier     name              `key:"service_tier" doc:"Such as flex or priority."`
	Extra           fields            `key:"extra" doc:"Any other fields of the request, by the provider's names."`
}

type hostedToolSpec struct {
	place
	Name    string `key:"name,required" short:"" oneof:"hosted tool" doc:"Which tool."`
	Options fields `key:"options" doc:"Further fields of its definition, by the provider's names."`
}

type (
	// Unlike the format's other numbers, these may be zero.
	measure float64
	integer int

	// fields go to a provider as they are written.
	fields map[string]any
)

func (m *measure) set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return errors.New("a number, such as 0 or 0.7")
	}
	*m = measure(value)
	return nil
}

func (i *integer) set(text string) error {
	value, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return errors.New("a whole number")
	}
	*i = integer(value)
	return nil
}

func (d decoder) fields(n *yaml.Node, of field) fields {
	all := fields{}
	for _, e := range d.entries(n, of.key, asWritten) {
		all[e.key] = json.RawMessage(d.toJSON(e.value))
	}
	return all
}

func (s *settingsSpec) settings() llm.Settings {
	settings := llm.Settings{
		Temperature: (*float64)(s.Temperature), TopP: (*float64)(s.TopP), Seed: (*int)(s.Seed), Stop: slices.Clone(s.Stop),
		ToolChoice: s.ToolChoice.text, ParallelCalls: s.ParallelCalls, Extra: s.Extra,
		ReasoningEffort: strings.ToLower(s.ReasoningEffort.text), ServiceTier: strings.ToLower(s.ServiceTier.text),
	}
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
		c.need(s.ServiceTier.line, "use the dearer service tier %q", settings.ServiceTier)
	}
}
