package teams

import "github.com/agentteam/agentteam/team"

// dataAnalyst shows tools of one's own, and results that are shaped as tables.
func dataAnalyst(dir string) (team.Config, func() error, error) {
	db, err := openDatabase(dir)
	if err != nil {
		return team.Config{}, nil, err
	}
	analyst := func(role, instructions string) team.Member {
		return team.Member{Role: role, Instructions: instructions, Tools: db.tools(), Rules: []string{
			"Read a table's columns before you query it. Let SQL do the sums: do not fetch rows to add them up.",
			"Answer with at most five findings.",
		}}
	}
	return team.Config{
		Objective:   "Answer a question from a SQLite database",
		Constraints: []string{"Give the SQL behind each figure. State no figure that a query has not returned."},
		Members: []team.Member{
			analyst("analyst", "Answer the question with totals, comparisons between groups, and trends."),
			analyst("quality", "Look for what would make an answer wrong: missing values, duplicates, impossible values and broken references."),
		},
		Supervisor: &team.Member{
			Instructions: "Give the answer first, then the figures with their SQL, then how the flaws in the data affect them.",
		},
	}, db.pool.Close, nil
}
