package episodic

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
)

const (
	pointsPerHeading = 3
	quotePoint       = 160
)

// Digest analyses turns by rule: topic, goal, progress, decisions and open items.
// It quotes sentences and writes none. Its cues are English; in other languages
// it finds the topic, the goal, the progress and the questions.
func Digest(task string, pieces []Piece) string {
	decisionCues := []string{"decid", "agreed", "chose", "we will", "i will", "i'll", "we'll", "let's", "going with", "must", "should"}
	openCues := []string{"?", "？", "still need", "not yet", "remain", "pending", "next step", "to do"}

	goal := task
	var progress, decisions, open []string
	for _, piece := range pieces {
		m := piece.Turn[0].Message
		if piece.Turn[0].Note {
			continue
		}
		if m.Role == llm.User {
			goal = m.Text
		}
		for i, sentence := range sentences(m.Text) {
			lowered := strings.ToLower(sentence)
			has := func(cue string) bool { return strings.Contains(lowered, cue) }
			switch {
			case slices.ContainsFunc(openCues, has):
				open = append(open, sentence)
			case slices.ContainsFunc(decisionCues, has):
				decisions = append(decisions, sentence)
			case i == 0 && m.Role == llm.Assistant:
				progress = append(progress, sentence)
			}
		}
		for _, call := range m.Calls {
			if m.Text == "" {
				progress = append(progress, CallLine(call))
			}
		}
	}
	return strings.Join([]string{
		heading("Topic", []string{task}), heading("Goal", []string{goal}),
		heading("Progress", progress), heading("Decisions", decisions), heading("Open items", open),
	}, "\n")
}

// heading lists the newest points.
func heading(name string, points []string) string {
	if len(points) == 0 {
		return name + ": none noted"
	}
	points = slices.Compact(points)
	points = points[max(0, len(points)-pointsPerHeading):]
	for i, point := range points {
		points[i] = plain.Opening(point, quotePoint)
	}
	return name + ": " + strings.Join(points, " | ")
}

func sentences(text string) []string {
	ends := strings.NewReplacer(". ", ".\n", "? ", "?\n", "! ", "!\n", "。", "。\n", "？", "？\n")
	return slices.DeleteFunc(strings.Split(ends.Replace(text), "\n"), func(s string) bool { return strings.TrimSpace(s) == "" })
}
