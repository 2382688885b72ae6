package teams

import "github.com/agentteam/agentteam/team"

// research is supervised: nobody works until the supervisor sends a brief, and it may
// send as many rounds of them as the question needs.
func research(dir string) (team.Config, func() error, error) {
	files, err := filesIn(dir, "documents", "*.{md,markdown,txt,rst,adoc,org,tex,html}")
	if err != nil {
		return team.Config{}, nil, err
	}
	researcher := func(role, instructions string) team.Member {
		return team.Member{Role: role, Instructions: instructions, Tools: files, Rules: []string{
			"Grep for the brief's words and their synonyms, then read the passages.",
			"Answer with at most five points. If the documents do not say, say so.",
		}}
	}
	return team.Config{
		Objective:   "Answer a question from the documents in this folder, and from nothing else",
		Constraints: []string{citeLines},
		Process:     team.Supervised,
		Members: []team.Member{
			researcher("reader", "Find the passages of the documents that answer the brief most directly."),
			researcher("figures", "Find the numbers, dates and costs in the documents that bear on the brief."),
			researcher("sceptic", "Find the caveats, risks and contradictions in the documents that bear on the brief."),
		},
		Supervisor: &team.Member{
			Tools: files, // to check what it cites
			Instructions: "Split the question into briefs. Send a second round only for a gap or a conflict. " +
				"Give the answer first, then the evidence with its citations, then what the documents leave open.",
		},
	}, nothingToClose, nil
}
