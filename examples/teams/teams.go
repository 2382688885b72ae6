// Package teams holds the example teams that teamrun runs. They use only the
// library's public packages, so any of them is a starting point for a team of your own.
package teams

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

// An Example is a team that works on a folder.
type Example struct {
	Name        string
	Description string
	Task        string // for a user who gives none
	NeedsLLM    bool   // the offline model's rules cannot do its work

	// Build returns the team for dir, without a model or a store, or says why dir has
	// nothing for it. Call cleanup when the last run has ended.
	Build func(dir string) (cfg team.Config, cleanup func() error, err error)
}

// All returns the examples.
func All() []Example {
	return []Example{
		{
			Name: "code-review", Description: "Three readers review source code, and a supervisor ranks what they find",
			Task: "Review the code and report what matters most.", Build: codeReview,
		},
		{
			Name: "incident", Description: "Three investigators search large logs within one shared context budget",
			Task: "Explain what went wrong, when it began, and what changed before it.", Build: incident,
		},
		{
			Name: "research", Description: "A supervisor sends researchers into a folder of documents",
			Task: "What was decided, why, and what are the costs and risks?", Build: research,
		},
		{
			Name: "data-analyst", Description: "Two analysts query a SQLite file, read-only",
			Task: "Describe the data: the main totals, the largest groups, and any flaws.", Build: dataAnalyst,
		},
		{
			Name: "fix", Description: "One member finds why a test fails, another mends the code, and a third reviews the change",
			Task: "A test fails. Find the cause and fix it.", Build: fix, NeedsLLM: true,
		},
	}
}

// Find returns the example of a name. Names ignore case, outer spaces and the
// difference between - and _.
func Find(name string) (Example, bool) {
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	all := All()
	if at := slices.IndexFunc(all, func(e Example) bool { return e.Name == name }); at >= 0 {
		return all[at], true
	}
	return Example{}, false
}

const sourceFiles = "*.{go,py,js,jsx,ts,tsx,java,kt,cs,rb,php,rs,c,h,cc,cpp,swift,scala,sh}"

// citeLines is the constraint of every team that reads files.
const citeLines = "Cite each claim as path:line, with the line quoted. Cite only lines that a tool has shown."

// filesIn returns the tools that read dir, if they can see a file there that matches glob.
func filesIn(dir, what, glob string) ([]tools.Tool, error) {
	files, err := builtin.Named(dir, "list_files", "grep", "read_file")
	if err != nil {
		return nil, err
	}
	arguments, err := json.Marshal(map[string]string{"pattern": glob})
	if err != nil {
		return nil, err
	}
	listing, err := files[0].Run(context.Background(), tools.Call{Arguments: arguments})
	if err != nil {
		return nil, err
	}
	if !strings.Contains(listing.Text, "\t") { // each file is listed as path, tab, size
		return nil, fmt.Errorf("%s has no %s (%s), or git ignores them; name a folder that has some", dir, what, glob)
	}
	return files, nil
}

func nothingToClose() error { return nil }
