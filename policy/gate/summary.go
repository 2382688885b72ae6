package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

// A Summariser returns a model's complete summary, or "" if there is none to be had.
type Summariser func(Assignment) string

// An Assignment is a summary to be written.
type Assignment struct {
	// Material is what to summarise, and Form how.
	Material  []*llm.Message
	Form      string
	MaxTokens int

	// Prefix, if set, is a start of the agent's own prompt that holds the
	// material, and Scope says which part of it that is.
	Prefix *llm.Request
	Scope  string
}

const (
	pointsForm = "Write 3-5 short points: results, decisions, failed attempts, and what is still open."
	digestForm = "Write five lines that start with Topic:, Goal:, Progress:, Decisions: and Open items:."
)

func summaryCap(room int) int { return min(maxSummaryTokens, room/2) }

// summariseTurns returns a summary of some turns and of the episodes from one on.
func (d *draft) summariseTurns(from int, turns []memory.Turn, p policy.Plan, summarise Summariser) string {
	a := Assignment{Form: pointsForm, MaxTokens: summaryCap(d.episodeRoom()), Prefix: d.view.PromptUpTo(p.Fold), Scope: "all the work above"}
	if from > 0 {
		a.Scope = fmt.Sprintf("the work above that comes after the record ending at #%d", d.episodes[from-1].To)
	}
	for _, e := range d.episodes[from:] {
		a.Material = append(a.Material, episodic.Gist(e))
	}
	for _, turn := range turns {
		for _, item := range turn {
			a.Material = append(a.Material, item.Message)
		}
	}

	byRule := ""
	if p.StandIn == policy.Digest {
		a.Form = digestForm
		if d.config.ConversationAnalyzer != policy.LLMOnly {
			byRule = episodic.Digest(d.view.Task.Text, turns)
			a.Form += " Correct and complete this draft:\n" + byRule + "\n"
		}
		if d.config.ConversationAnalyzer == policy.RuleBased {
			summarise = nil
		}
	}
	if summary := ask(summarise, a); summary != "" || byRule == "" {
		return summary
	}
	// A digest by rule knows only these turns, so it cannot replace earlier summaries.
	return episodic.Join(append(slices.Clone(d.episodes[from:]), &memory.Episode{Summary: byRule})...).Summary
}

// summariseEpisodes returns one summary for the oldest episodes.
func (d *draft) summariseEpisodes(upTo int, summarise Summariser) string {
	a := Assignment{Form: pointsForm, MaxTokens: summaryCap(d.episodeRoom())}
	for _, e := range d.episodes[:upTo] {
		a.Material = append(a.Material, episodic.Gist(e))
	}
	if old := d.view.Episodes; upTo <= len(old) && slices.Equal(old[:upTo], d.episodes[:upTo]) {
		a.Prefix, a.Scope = d.view.PromptUpTo(0), fmt.Sprintf("the records above, up to #%d", old[upTo-1].To)
	}
	return ask(summarise, a)
}

func ask(summarise Summariser, a Assignment) string {
	if summarise == nil || a.MaxTokens < minSummaryTokens {
		return ""
	}
	return summarise(a)
}
