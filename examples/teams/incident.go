package teams

import (
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// incident uses the shared policy: the investigators have one context budget between
// them, and a fact that one remembers reaches the others at their next step.
func incident(dir string) (team.Config, func() error, error) {
	files, err := filesIn(dir, "logs", "{*.log,*.log.[0-9]*,*.out,*.jsonl,*.ndjson,syslog*,messages}")
	if err != nil {
		return team.Config{}, nil, err
	}
	investigator := func(role, instructions string) team.Member {
		return team.Member{Role: role, Instructions: instructions, Tools: files, Rules: []string{
			"The logs are too large to read. Use grep, whose last line counts the matches, and read only around what matters.",
			"Use remember for a time or a cause that the others should know.",
			"Answer with at most five findings, each with its first occurrence and its count.",
		}}
	}
	return team.Config{
		Objective:   "Explain an incident from its logs",
		Constraints: []string{citeLines},
		Context:     policy.Config{Policy: policy.Shared},
		Members: []team.Member{
			investigator("errors", "Find the kinds of error and crash in the logs, and when each began and ended."),
			investigator("performance", "Find what became slow in the logs, and which resource ran out first."),
			investigator("changes", "Find the deploys, configuration changes, restarts and rollbacks in the logs."),
		},
		Supervisor: &team.Member{
			Tools: files, // to check what it cites
			Instructions: "Write the incident report from the findings: impact, timeline, likeliest cause, and what to check next. " +
				"Keep what the logs show apart from what you infer. Keep the citations and add none.",
		},
	}, nothingToClose, nil
}
