package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Settings control how a model answers. What is not set is left to the provider.
//
//	llm.Settings{Temperature: new(0.0), ReasoningEffort: llm.NoReasoning, ServiceTier: "flex"}
type Settings struct {
	// Temperature is from 0 to 2. The lower it is, the less the answers vary.
	Temperature *float64 `json:"temperature,omitempty"`
	// TopP is from 0 to 1.
	TopP *float64 `json:"top_p,omitempty"`
	// Seed makes answers repeatable, as far as the provider can.
	Seed *int `json:"seed,omitempty"`
	// Stop lists texts at which a reply ends.
	Stop []string `json:"stop,omitempty"`

	// ToolChoice is [ToolsAuto], [ToolsNone], [ToolsRequired], or the name of the
	// tool to call. An agent forces a call only in its first reply to a request.
	ToolChoice string `json:"tool_choice,omitempty"`
	// ParallelCalls says whether one reply may make several calls.
	ParallelCalls *bool `json:"parallel_calls,omitempty"`
	// HostedTools are run by the provider, within a reply.
	HostedTools []HostedTool `json:"hosted_tools,omitempty"`

	// ReasoningEffort is [NoReasoning], "low", "high" or another level that the
	// model takes. It overrides the one that the model was made with.
	ReasoningEffort string `json:"reasoning_effort,omitempty"`
	// ServiceTier is the provider's name for one, such as "flex" or "priority".
	ServiceTier string `json:"service_tier,omitempty"`

	// Extra holds any other fields for the request's body, by the provider's names.
	Extra map[string]any `json:"extra,omitempty"`
}

// The tool choices that name no tool.
const (
	ToolsAuto     = "auto"
	ToolsNone     = "none"
	ToolsRequired = "required"
)

// NoReasoning is the reasoning effort that turns reasoning off.
const NoReasoning = "none"

// A HostedTool is a tool that the provider runs.
type HostedTool struct {
	Name string `json:"name"`
	// Options are further fields of the tool's definition, by the provider's names.
	Options map[string]any `json:"options,omitempty"`
}

// The hosted tools.
const (
	WebSearch  = "web_search"
	WebFetch   = "web_fetch"   // at Anthropic
	FileSearch = "file_search" // at OpenAI
)

// With returns s with each setting that over has in the place of its own. The
// fields of Extra override one by one, and an empty list overrides a full one.
func (s Settings) With(over Settings) Settings {
	s.Temperature = cmp.Or(over.Temperature, s.Temperature)
	s.TopP = cmp.Or(over.TopP, s.TopP)
	s.Seed = cmp.Or(over.Seed, s.Seed)
	s.ToolChoice = cmp.Or(over.ToolChoice, s.ToolChoice)
	s.ParallelCalls = cmp.Or(over.ParallelCalls, s.ParallelCalls)
	s.ReasoningEffort = cmp.Or(over.ReasoningEffort, s.ReasoningEffort)
	s.ServiceTier = cmp.Or(over.ServiceTier, s.ServiceTier)
	if over.Stop != nil {
		s.Stop = slices.Clone(over.Stop)
	}
	if over.HostedTools != nil {
		s.HostedTools = slices.Clone(over.HostedTools)
	}
	if len(over.Extra) > 0 {
		extra := maps.Collect(maps.All(s.Extra))
		maps.Copy(extra, over.Extra)
		s.Extra = extra
	}
	return s
}

// ForcesCall reports whether the tool choice leaves the model no way to answer in words.
func (s Settings) ForcesCall() bool {
	return s.ToolChoice != "" && s.ToolChoice != ToolsAuto && s.ToolChoice != ToolsNone
}

// ForcedTool returns the tool that the tool choice names, if it names one.
func (s Settings) ForcedTool() string {
	if s.ForcesCall() && s.ToolChoice != ToolsRequired {
		return s.ToolChoice
	}
	return ""
}

// A SettingsChecker is a [Model] that knows of settings that it would refuse.
type SettingsChecker interface {
	// CheckSettings says which setting the model refuses, or returns nil. It makes no request.
	CheckSettings(Settings) error
}

// Check says what is wrong with s for any model, or else for this one, which may be nil.
func (s Settings) Check(model Model) error {
	if err := s.checkValues(); err != nil {
		return err
	}
	if checker, ok := model.(SettingsChecker); ok {
		return checker.CheckSettings(s)
	}
	return nil
}

const maxTemperature = 2

func (s Settings) checkValues() error {
	switch {
	case !within(s.Temperature, maxTemperature):
		return fmt.Errorf("the temperature is %v, and must be from 0 to %d", *s.Temperature, maxTemperature)
	case !within(s.TopP, 1):
		return fmt.Errorf("top-p is %v, and must be from 0 to 1", *s.TopP)
	case slices.Contains(s.Stop, ""):
		return errors.New("a stop sequence is empty")
	}
	for i, tool := range s.HostedTools {
		if known := []string{WebSearch, WebFetch, FileSearch}; !slices.Contains(known, tool.Name) {
			return fmt.Errorf("unknown hosted tool %q: use %s", tool.Name, strings.Join(known, ", "))
		}
		if slices.ContainsFunc(s.HostedTools[:i], func(earlier HostedTool) bool { return earlier.Name == tool.Name }) {
			return fmt.Errorf("the hosted tool %s is listed twice", tool.Name)
		}
		if _, err := json.Marshal(tool.Options); err != nil {
			return fmt.Errorf("the options of %s: %w", tool.Name, err)
		}
	}
	if len(s.Extra) == 0 {
		return nil
	}
	if _, err := json.Marshal(s.Extra); err != nil {
		return fmt.Errorf("the extra settings: %w", err)
	}
	return nil
}

// within reports whether value is unset or from 0 to most, which NaN is not.
func within(value *float64, most float64) bool {
	return value == nil || *value >= 0 && *value <= most
}
