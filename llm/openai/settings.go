package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/internal/wire"
)

// commonSettings are the fields that both APIs have.
type commonSettings struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	Temperature   *float64        `json:"temperature,omitempty"`
	TopP          *float64        `json:"top_p,omitempty"`
	ToolChoice    json.RawMessage `json:"tool_choice,omitempty"`
	ParallelCalls *bool           `json:"parallel_tool_calls,omitempty"`
	ServiceTier   string          `json:"service_tier,omitempty"`
}

// common leaves the choice of a named tool to each API.
func (t *target) common(p *wire.Prompt) commonSettings {
	s := commonSettings{
		Model: t.sentName, Stream: !p.Rules.Has(wire.NoStream),
		ParallelCalls: p.Settings.ParallelCalls, ServiceTier: p.Settings.ServiceTier,
	}
	if wire.AltersSampling(p.Settings) || !t.gpt.isOpenAIs { // 1 is OpenAI's default, and not every server's.
		s.Temperature, s.TopP = p.Settings.Temperature, p.Settings.TopP
	}
	if choice := p.Settings.ToolChoice; choice != "" {
		s.ToolChoice = wire.JSON(choice)
	}
	return s
}

func (t *target) encodeHostedTool(tool llm.HostedTool) []byte {
	if t.openRouter {
		return wire.JSON(struct {
			Type       string         `json:"type"`
			Parameters map[string]any `json:"parameters,omitempty"`
		}{"openrouter:" + tool.Name, tool.Options})
	}
	return wire.JSONWith(map[string]string{"type": tool.Name}, tool.Options)
}

// strictDialect is what OpenAI takes in a strict schema.
var strictDialect = wire.Dialect{
	AllRequired: true,
	Bounds:      []string{"pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"},
}

type outputFormat struct {
	Type   string          `json:"type,omitempty"`
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

// formatOf asks for strictness if the schema allows it.
func formatOf(schema json.RawMessage) *outputFormat {
	if strict := strictDialect.Restate(schema); strict != nil {
		return &outputFormat{Name: "answer", Strict: true, Schema: strict}
	}
	return &outputFormat{Name: "answer", Schema: schema}
}

// restate holds back what OpenAI refuses even when it is not strict.
func (t *target) restate(schema json.RawMessage) json.RawMessage {
	if t.native && !wire.IsForObject(schema) {
		return nil
	}
	return schema
}

// adapt chooses the API that has the settings, or says which of them cannot be had.
func (t *target) adapt(s llm.Settings, rules wire.Rules) (wire.Rules, error) {
	if s.ReasoningEffort != "" {
		rules &^= wire.ReasoningOff
	}
	if s.ReasoningEffort == llm.NoReasoning {
		rules &^= wire.TryResponses
	}
	if err := errors.Join(t.checkHostedTools(s), t.checkKnownModel(s)); err != nil {
		return 0, err
	}
	needsResponses := t.api == Responses ||
		t.api == "" && (t.needsResponses(s.ReasoningEffort) || len(s.HostedTools) > 0 && !t.openRouter)
	needsChat := s.Seed != nil || len(s.Stop) > 0
	switch {
	case needsChat && needsResponses:
		return 0, errors.New("the Responses API, which it needs here, has no seed and no stop sequences")
	case needsChat && t.api == "" && rules.Has(wire.ReasoningOff):
		return 0, errors.New(`only Chat Completions has a seed, and it needs the reasoning effort "none"`)
	case needsChat:
		return rules &^ (wire.ViaResponses | wire.TryResponses), nil
	case needsResponses:
		return rules | wire.ViaResponses, nil
	}
	return rules, nil
}

func (t *target) checkHostedTools(s llm.Settings) error {
	for _, tool := range s.HostedTools {
		switch {
		case t.openRouter && tool.Name == llm.FileSearch, !t.openRouter && tool.Name == llm.WebFetch:
			return fmt.Errorf("its provider does not host %s", tool.Name)
		case t.openRouter && s.ForcedTool() == tool.Name:
			return fmt.Errorf("OpenRouter cannot be made to call %s", tool.Name)
		case !t.openRouter && t.api == Chat:
			return fmt.Errorf("%s needs the Responses API", tool.Name)
		}
	}
	return nil
}

const maxStops = 4

var (
	efforts = []string{llm.NoReasoning, "minimal", "low", "medium", "high", "xhigh", "max"}
	tiers   = []string{"auto", "default", "flex", "scale", "priority", "fast", "ultrafast"}
)

// checkKnownModel refuses what OpenAI's own models do. Of others, nothing is known.
func (t *target) checkKnownModel(s llm.Settings) error {
	gen, effort := t.gpt.generation, s.ReasoningEffort
	if gen == 0 && !t.gpt.oSeries || strings.Contains(t.name, "-chat") {
		return nil
	}
	canReason := t.gpt.oSeries || gen >= gpt5
	mustReason := t.gpt.oSeries || gen == gpt5 || t.gpt.alwaysReasons
	// Up to gpt-5.4 reasoning is off unless asked for, and on Chat the adapter turns it off.
	offByDefault := gen <= gpt54 || gen >= gpt56 && t.api == Chat
	reasons := canReason && (mustReason || effort != llm.NoReasoning && (effort != "" || !offByDefault))
	switch {
	case effort != "" && !canReason:
		return errors.New("it does not reason, and takes no reasoning effort")
	case effort != "" && !slices.Contains(efforts, effort):
		return fmt.Errorf("unknown reasoning effort %q: use one of %s", effort, strings.Join(efforts, ", "))
	case effort == llm.NoReasoning && mustReason, effort == "minimal" && gen != gpt5:
		return fmt.Errorf(`it does not take the reasoning effort %q: use "low"`, effort)
	case wire.AltersSampling(s) && mustReason:
		return errors.New("it always reasons, and so takes no temperature or top-p")
	case wire.AltersSampling(s) && reasons:
		return errors.New(`it takes a temperature or top-p only with the reasoning effort "none": set that too, or leave them out`)
	case len(s.Stop) > 0 && canReason && t.name != "o1" && t.name != "o3-mini":
		return errors.New("it takes no stop sequences")
	case len(s.Stop) > maxStops:
		return fmt.Errorf("it takes at most %d stop sequences", maxStops)
	case s.ServiceTier != "" && !slices.Contains(tiers, s.ServiceTier):
		return fmt.Errorf("unknown service tier %q: use one of %s", s.ServiceTier, strings.Join(tiers, ", "))
	}
	return nil
}
