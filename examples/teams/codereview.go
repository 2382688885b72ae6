package teams

import "github.com/agentteam/agentteam/team"

// codeReview runs three readers side by side. Each has its own context, so the
// supervisor sees their findings and only the code that it looks up itself.
func codeReview(dir string) (team.Config, func() error, error) {
	files, err := filesIn(dir, "source files", sourceFiles)
	if err != nil {
		return team.Config{}, nil, err
	}
	reader := func(role, instructions string) team.Member {
		return team.Member{Role: role, Instructions: instructions, Tools: files, Rules: []string{
			"Find candidates with grep, then read around each to confirm it. Leave tests and vendored code for last.",
			"Answer with at most five findings, worst first, each with its consequence and its fix. If there are none, say so.",
		}}
	}
	return team.Config{
		Objective:   "Review the source code in this folder",
		Constraints: []string{citeLines},
		Members: []team.Member{
			reader("security", "Look in the code for injection, secrets, missing checks on input or access, and weak cryptography."),
			reader("reliability", "Look in the code for lost errors, crashes, leaks, races and missing timeouts."),
			reader("maintainability", "Look in the code for unfinished work, duplication, dead or deprecated parts, and misleading names."),
		},
		Supervisor: &team.Member{
			Tools: files, // to check what it cites
			Instructions: "Write the review from the readers' findings: at most ten, worst first, with duplicates merged. " +
				"Keep their citations and add none. Name any reader that has no result.",
		},
	}, nothingToClose, nil
}
