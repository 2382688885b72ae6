package wire

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// ownFields are the fields that Settings.Extra may not set, with what does. The
// adapter relies on them, or must leave them out of some requests.
var ownFields = map[string]string{
	"model": "the model's name", "messages": "", "input": "", "stream": "", "n": "",
	"system": "instructions", "instructions": "instructions", "tools": "tools or hosted tools",
	"max_tokens": "the output reserve", "max_completion_tokens": "the output reserve", "max_output_tokens": "the output reserve",
	"stop": "the stop setting", "stop_sequences": "the stop setting", "tool_choice": "the tool choice setting",
	"service_tier": "the service tier setting", "response_format": "an output",
}

func checkExtra(extra map[string]any) error {
	if len(extra) == 0 {
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(extra)) {
		switch instead, own := ownFields[field]; {
		case own && instead == "":
			return fmt.Errorf("the field %q cannot be an extra setting: the adapter depends on it", field)
		case own:
			return fmt.Errorf("the field %q cannot be an extra setting: use %s", field, instead)
		}
	}
	return nil
}

// AltersSampling reports whether s sets a temperature or top-p other than 1, the
// only value that a model without sampling takes.
func AltersSampling(s llm.Settings) bool {
	return s.Temperature != nil && *s.Temperature != 1 || s.TopP != nil && *s.TopP != 1
}

// settleTools leaves in p.Settings the tool choice that is to be sent.
func (p *Prompt) settleTools() {
	if p.TextOnly {
		p.Settings.ToolChoice = llm.ToolsNone
	}
	// Many servers enforce a schema with a grammar, in which no call can be written.
	mayCall := p.HasTools() && p.Settings.ToolChoice != llm.ToolsNone && (!p.AnswerDue || p.Settings.ForcesCall())
	if mayCall && !p.Rules.Has(OutputBesideTools) {
		p.Output = nil
	}
	if p.Settings.ToolChoice == llm.ToolsNone && p.Rules.Has(HideForbiddenTools) {
		p.Tools, p.Settings.HostedTools = nil, nil
	}
	// Servers refuse to be told how to use tools when there are none.
	if !p.HasTools() {
		p.Settings.ToolChoice, p.Settings.ParallelCalls = "", nil
	}
}

// HasTools reports whether the request offers any, its own or hosted.
func (p *Prompt) HasTools() bool { return len(p.Tools)+len(p.Settings.HostedTools) > 0 }
