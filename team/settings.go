package team

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/tools"
)

// settingsOf lays a member's settings over its team's. A call that the team forces
// is forced only on those who can make it.
func settingsOf(team, member llm.Settings, given []tools.Tool) llm.Settings {
	settings := team.With(member)
	if member.ToolChoice == "" && settings.ForcesCall() && !canCall(settings, given) {
		settings.ToolChoice = ""
	}
	return settings
}

func canCall(settings llm.Settings, given []tools.Tool) bool {
	name := settings.ForcedTool()
	return slices.ContainsFunc(given, func(t tools.Tool) bool { return name == "" || t.Name == name }) ||
		slices.ContainsFunc(settings.HostedTools, func(t llm.HostedTool) bool { return name == "" || t.Name == name })
}

// checkToolChoice refuses a team's tool choice that no member could follow.
func checkToolChoice(cfg *Config) error {
	if cfg.Settings.ForcesCall() && !anyCanCall(cfg, cfg.Settings) {
		return fmt.Errorf("the team's tool choice is %q, and no member has such a tool", cfg.Settings.ToolChoice)
	}
	return nil
}

func anyCanCall(cfg *Config, forced llm.Settings) bool {
	can := func(m Member) bool {
		settings := forced.With(cfg.Settings).With(m.Settings)
		settings.ToolChoice = forced.ToolChoice
		if m.Team != nil {
			return anyCanCall(&m.Team.config, settings)
		}
		return canCall(settings, m.toolsIn(cfg))
	}
	return slices.ContainsFunc(cfg.Members, can) || cfg.Supervisor != nil && can(*cfg.Supervisor)
}

// asideFrom returns the settings for an agent that works beside a member, and
// whose answer is not the member's: a reviewer, or the writer of a digest.
func asideFrom(settings llm.Settings) llm.Settings {
	settings.Stop, settings.HostedTools, settings.ToolChoice = nil, nil, ""
	return settings
}
