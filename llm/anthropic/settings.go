package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

const (
	// defaultOutput caps a request that names no cap, since the API requires one.
	defaultOutput = 16384
	// windowPerOutput keeps that cap from taking most of a small window.
	windowPerOutput = 4
	// minBudget is the least that a model may be given to think in.
	minBudget = 1024
)

var (
	// budgets stand for the levels of effort, at models that know none.
	budgets = map[string]int{"low": minBudget, "medium": 4096, "high": 16384, "xhigh": 32768, "max": 65536}
	tiers   = map[string]string{"auto": "auto", "default": "standard_only", "standard_only": "standard_only"}
	// dialect is what Claude takes in an output's schema.
	dialect = wire.Dialect{}
	// hostedTypes are the versions that every model takes.
	hostedTypes = map[string]string{llm.WebSearch: "web_search_20250305", llm.WebFetch: "web_fetch_20250910"}
)

type settings struct {
	Model         string     `json:"model"`
	MaxTokens     int        `json:"max_tokens"`
	Stream        bool       `json:"stream"`
	Temperature   *float64   `json:"temperature,omitempty"`
	TopP          *float64   `json:"top_p,omitempty"`
	StopSequences []string   `json:"stop_sequences,omitempty"`
	ServiceTier   string     `json:"service_tier,omitempty"`
	ToolChoice    toolChoice `json:"tool_choice,omitzero"`
	Thinking      thinking   `json:"thinking,omitzero"`
	OutputConfig  struct {
		Effort string        `json:"effort,omitempty"`
		Format *outputFormat `json:"format,omitempty"`
	} `json:"output_config,omitzero"`
}

type toolChoice struct {
	Type            string `json:"type"`
	Name            string `json:"name,omitempty"`
	DisableParallel bool   `json:"disable_parallel_tool_use,omitempty"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type outputFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

// adapt says which of the settings the API or the model refuses.
func (a *messagesAPI) adapt(s llm.Settings, rules wire.Rules) (wire.Rules, error) {
	switch {
	case s.Seed != nil:
		return 0, errors.New("the Messages API has no seed")
	case s.ServiceTier != "" && tiers[s.ServiceTier] == "":
		return 0, fmt.Errorf(`the Messages API has no service tier %q: use "auto" or "standard_only"`, s.ServiceTier)
	}
	for _, tool := range s.HostedTools {
		if hostedTypes[tool.Name] == "" {
			return 0, fmt.Errorf("its provider does not host %s", tool.Name)
		}
	}
	return rules, a.claude.check(s)
}

func (a *messagesAPI) settings(p *wire.Prompt) settings {
	s := settings{
		Model:       a.model,
		MaxTokens:   cmp.Or(p.MaxOutput, min(cmp.Or(p.Info.MaxOutput, defaultOutput), defaultOutput, p.Info.Window/windowPerOutput)),
		Stream:      !p.Rules.Has(wire.NoStream),
		Temperature: a.sampling(p.Settings.Temperature), TopP: a.sampling(p.Settings.TopP),
		StopSequences: p.Settings.Stop, ServiceTier: tiers[p.Settings.ServiceTier], ToolChoice: choiceOf(p.Settings),
	}
	switch effort := p.Settings.ReasoningEffort; {
	case effort == "":
	case effort == llm.NoReasoning:
		s.Thinking.Type = a.claude.thinkingOff()
	case !a.claude.needsBudget():
		s.Thinking.Type, s.OutputConfig.Effort = "adaptive", effort
	case s.MaxTokens > minBudget: // The budget is part of the cap, and the answer needs the rest.
		s.Thinking = thinking{"enabled", max(min(budgets[effort], s.MaxTokens/2), minBudget)}
	default:
		p.Warn(fmt.Sprintf("%s does not think: that needs an output cap above %d tokens", a.model, minBudget))
	}
	if p.Output != nil {
		s.OutputConfig.Format = &outputFormat{"json_schema", p.Output}
	}
	return s
}

// sampling leaves out Claude's default, which some models refuse to be told.
func (a *messagesAPI) sampling(value *float64) *float64 {
	if a.claude.version > 0 && value != nil && *value == 1 {
		return nil
	}
	return value
}

func choiceOf(s llm.Settings) toolChoice {
	serial := s.ParallelCalls != nil && !*s.ParallelCalls
	switch {
	case s.ToolChoice == llm.ToolsNone:
		return toolChoice{Type: "none"}
	case s.ToolChoice == llm.ToolsRequired:
		return toolChoice{Type: "any", DisableParallel: serial}
	case s.ForcesCall():
		return toolChoice{Type: "tool", Name: s.ToolChoice, DisableParallel: serial}
	case serial:
		return toolChoice{Type: "auto", DisableParallel: true}
	}
	return toolChoice{}
}

func encodeHostedTool(tool llm.HostedTool) []byte {
	return wire.JSONWith(map[string]string{"type": hostedTypes[tool.Name], "name": tool.Name}, tool.Options)
}
