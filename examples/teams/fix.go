package teams

import (
	"slices"

	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools/builtin"
)

// fix changes the folder, so a person approves each edit and each command. Only the
// fixer can edit, and its reviewer reads the files rather than trust its report.
func fix(dir string) (team.Config, func() error, error) {
	files, err := filesIn(dir, "source files", sourceFiles)
	if err != nil {
		return team.Config{}, nil, err
	}
	shell, err := builtin.Named(dir, "shell")
	if err != nil {
		return team.Config{}, nil, err
	}
	writers, err := builtin.Named(dir, "edit_file", "write_file")
	if err != nil {
		return team.Config{}, nil, err
	}
	return team.Config{
		Objective: "Make a failing test pass by mending its cause",
		Constraints: []string{
			"Use the shell only to run tests, in short commands, since a person must read each one. Read, search and edit with the other tools.",
			"Never weaken, skip or delete a test to make it pass. If the test itself is wrong, say why.",
		},
		Members: []team.Member{
			{
				Role: "investigator", Tools: slices.Concat(files, shell),
				Instructions: "Run the tests, and trace the failure to its cause in the code. Change nothing. " +
					"Answer with the command that shows the failure, what it printed, and the cause. If no test fails, say so.",
				Rules: []string{citeLines},
			},
			{
				Role: "fixer", Needs: []string{"investigator"}, Tools: slices.Concat(files, writers, shell),
				Instructions: "Make the smallest change that mends the cause, and run the tests again. " +
					"Answer with the cause, each change as path:line with its old and new text, and the tests' command and result.",
				Rules: []string{
					"Read a file before you edit it. The edits of an earlier draft are already in the files.",
					"If the tests still fail, or you could not run them, say so first.",
				},
				Review: &team.Review{
					Tools: files, Rounds: 2,
					Instructions: "Read the changed code and its test. Approve only if the change is in the files, mends the cause " +
						"for other inputs too, leaves the test as strict as it was, and is reported with a passing test run.",
				},
			},
		},
	}, nothingToClose, nil
}
