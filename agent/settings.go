package agent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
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
