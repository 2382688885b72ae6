package agent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

func checkSettings(cfg *Config) error {
	if err := cfg.Settings.Check(cfg.Model); err != nil {
		return err
	}
	if cfg.Model != nil && cfg.Fallback != nil {
		if err := cfg.settingsFor(cfg.Fallback.Info()).Check(cfg.Fallback); err != nil {
			return fmt.Errorf("the fallback: %w", err)
		}
	}
	var names []string
	for _, tool := range cfg.Tools {
		names = append(names, tool.Name)
	}
	for _, hosted := range cfg.Settings.HostedTools {
		if slices.Contains(names, hosted.Name) {
			return fmt.Errorf("a tool and a hosted tool are both named %q", hosted.Name)
		}
		names = append(names, hosted.Name)
	}
	switch forced := cfg.Settings.ForcedTool(); {
	case !cfg.Settings.ForcesCall(), cfg.hasOwnTool(forced) && forced != findToolsName:
	case len(names) == 0:
		return errors.New("the tool choice forces a call, and there is no tool")
	case forced != "" && !slices.Contains(names, forced):
		return suggest.Unknown("tool choice", forced, append(names, llm.ToolsAuto, llm.ToolsNone, llm.ToolsRequired))
	}
	return nil
}

// settingsFor keeps the extra fields, which are one provider's, from any other endpoint.
func (cfg *Config) settingsFor(model llm.Info) llm.Settings {
	settings := cfg.Settings
	if settings.Extra != nil && model.Endpoint != cfg.Model.Info().Endpoint {
		settings.Extra = nil
	}
	return settings
}

// request returns the request for the next step.
func (s *Session) request() *llm.Request {
	req := s.log.Prompt()
	req.MaxOutput = s.gate.Budget.OutputReserve
	req.Settings = s.agent.config.settingsFor(s.gate.Model)
	// A model that had to call a tool in every reply could never answer.
	if req.Settings.ForcesCall() && s.log.Totals.Steps > s.log.Earlier.Steps {
		req.Settings.ToolChoice = ""
	}
	// Under the schema, the rest of an answer that was cut off would have to start afresh.
	if output := s.agent.config.Output; output != nil && s.draft.text == "" {
		req.Output, req.AnswerDue = output.schema, s.answerIsDue()
	}
	return req
}

// answerIsDue reports whether the model can do without its tools. After one
// unusable answer it may still go back to them; after two, it has had its chance.
func (s *Session) answerIsDue() bool {
	if s.repairs > 1 {
		return true
	}
	isCut := func(turn memory.Turn) bool {
		return slices.ContainsFunc(turn, func(item memory.Item) bool { return item.Cut })
	}
	hasTools := len(s.agent.specs())+len(s.agent.config.Settings.HostedTools) > 0
	mayRecall := s.seat.Pool != nil || s.log.Totals.Compactions > 0 || slices.ContainsFunc(s.log.Turns, isCut)
	return !hasTools && !mayRecall
}

// summarySettings leaves out what would cut a summary short or put a call in its
// place. The rest stays as it is in the steps, whose cached prefix depends on it.
func (s *Session) summarySettings(model llm.Info, req *llm.Request) llm.Settings {
	settings := s.agent.config.settingsFor(model)
	if model.Name != s.gate.Model.Name || model.Endpoint != s.gate.Model.Endpoint {
		return llm.Settings{Extra: settings.Extra}
	}
	settings.Stop = nil
	if settings.ForcesCall() {
		settings.ToolChoice = ""
	}
	if !req.TextOnly { // It is not the agent's own prompt.
		settings.HostedTools = nil
	}
	return settings
}

// passOn tells the user what a model had to do without, once.
func (s *Session) passOn(warning string) {
	if warning != "" && warning != s.lastWarning {
		s.lastWarning = warning
		s.warn(errors.New(warning))
	}
}
