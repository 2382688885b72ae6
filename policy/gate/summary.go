package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
)

// An Assignment is a summary to be written: the second of a compaction's three parts.
type Assignment struct {
	// Material is what to summarise, and Form how.
	Material  []*llm.Message
	Form      string
	MaxTokens int

	// Prefix, if set, is a start of the agent's own prompt that holds the
	// material, and Scope says which part of it that is.
	Prefix *llm.Request
	Scope  string

	merges bool // it is of old episodes, not of what leaves now
}

const (
	pointsForm = "Write short points that let you finish the task without it: what each source says that bears on the task, " +
		"with exact figures, names and errors; what you decided and changed; what failed, and why; what is still open. " +
		"Copy exactly any lines that you are about to edit or quote."
	digestForm = "Write five lines that start with Topic:, Goal:, Progress:, Decisions: and Open items:."
	usersForm  = " Begin with the user's standing rules, word for word, and the requests that are still open."
	mergeForm  = "Join them into one list of short points. Keep the user's standing rules word for word, open requests, " +
		"and every finding and decision that the task may yet need, with exact figures and names. Leave out what later work has overtaken."
)

const (
	minSummaryTokens   = 100 // with less room than this, none is asked for
	usualSummaryTokens = 1000
	maxSummaryTokens   = 4000
	maxUnreadNamed     = 20 // calls

	compression        ratio.Ratio = 1.0 / 6 // a summary's size, against what it stands for
	mergedSummaryShare ratio.Ratio = 1.0 / 3 // of the episodes' room
	// Old summaries that come to less than this share of their room are joined with no model.
	worthRewriting ratio.Ratio = 0.75
)

// assign sets the summaries to be written, and how many old episodes make room for the new one.
func (d *Draft) assign() {
	out := d.leaving
	if len(out.pieces) == 0 || out.standIn < policy.Summary {
		return
	}
	room := d.episodeRoom()
	size := min(max(compression.Of(out.tokens), usualSummaryTokens), maxSummaryTokens, room/2)
	if size < minSummaryTokens || out.standIn == policy.Digest && d.config.ConversationAnalyzer == policy.RuleBased {
		return
	}
	d.leaving.absorbs = room < 3*usualSummaryTokens && len(d.episodes) > 0 // there is room for only one
	d.Assignments = []Assignment{d.summaryOfLeaving(size)}
	if d.leaving.absorbs {
		return
	}
	d.merging = d.toMerge(size)
	size = min(maxSummaryTokens, mergedSummaryShare.Of(room))
	if d.merging > 0 && d.counter.Count(episodic.Join(d.episodes[:d.merging]...).Summary) > worthRewriting.Of(size) {
		merge := Assignment{Form: mergeForm, MaxTokens: size, Prefix: d.view.PromptUpTo(d.turnsAmongEpisodes()), Scope: "the records of earlier work above", merges: true}
		merge.Material = d.gists(d.episodes[:d.merging])
		d.Assignments = append(d.Assignments, merge)
	}
}

func (d *Draft) summaryOfLeaving(size int) Assignment {
	out := d.leaving
	replaced := d.episodes[d.replacedBy(out):]
	a := Assignment{Form: pointsForm, MaxTokens: size, Prefix: d.view.PromptUpTo(d.cachedTurns()), Scope: d.scope(replaced), Material: d.gists(replaced)}
	for _, piece := range out.pieces {
		for _, item := range piece.Turn {
			a.Material = append(a.Material, item.Message)
		}
	}
	if out.standIn == policy.Digest {
		a.Form = digestForm
		if draft := d.byRule(); draft != "" {
			a.Form += " Correct and complete this draft:\n" + draft + "\n"
		}
	}
	if len(replaced) > 0 && d.view.Request > 0 || slices.ContainsFunc(out.pieces, func(p episodic.Piece) bool { return isUsers(p.Turn) }) {
		a.Form += usersForm
	}
	if n := len(out.unread); n > 0 && n <= maxUnreadNamed {
		a.Form += "\nYou have not yet used the results of these calls, so take most care over them:\n"
		for _, call := range out.unread {
			a.Form += "- " + episodic.CallLine(call) + "\n"
		}
	}
	return a
}

func (d *Draft) gists(episodes []*memory.Episode) (messages []*llm.Message) {
	for _, e := range episodes {
		messages = append(messages, d.names().Gist(e))
	}
	return messages
}

// cachedTurns returns how many turns the last request held. A summary that sees
// them all does not call open what has since been done.
func (d *Draft) cachedTurns() int {
	for at, turn := range slices.Backward(d.view.Turns) {
		if turn.IsAction() && at > 0 && turn[0].Pos > d.view.Request {
			return at
		}
	}
	return len(d.view.Turns)
}

func (d *Draft) turnsAmongEpisodes() int {
	place, turns := d.episodes[len(d.episodes)-1].Place, 0
	for turns < len(d.view.Turns) && d.view.Turns[turns][0].Pos < place {
		turns++
	}
	return turns
}

// scope says which of the turns in the prompt are to be summarised, by what a model can see of them.
func (d *Draft) scope(replaced []*memory.Episode) string {
	pieces := d.leaving.pieces
	steps := "your steps above, up to " + episodic.Mention(pieces[len(pieces)-1].Turn[0].Message)
	switch {
	case len(d.episodes) == 0:
		return steps
	case len(replaced) == len(d.episodes):
		return "the records of earlier work and " + steps
	case len(replaced) > 0:
		return fmt.Sprintf("the records of earlier work from the one that starts at #%d on, and %s", replaced[0].From, steps)
	}
	return steps + ", without repeating what the records of earlier work say"
}

// byRule returns a digest made without a model, if the plan and the settings allow one.
func (d *Draft) byRule() string {
	if d.leaving.standIn != policy.Digest || d.config.ConversationAnalyzer == policy.LLMOnly || len(d.leaving.pieces) == 0 {
		return ""
	}
	return episodic.Digest(d.view.Task.Text, d.leaving.pieces)
}
