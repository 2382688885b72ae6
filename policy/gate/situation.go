package gate

import (
	"slices"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

const (
	floorTokens    = 32000
	dialogueTokens = 20000 // of the user's words
	answerTokens   = 100   // to which an old answer is shortened

	// In a small window, those first two are at most these shares of the usable budget.
	floorShare, dialogueShare ratio.Ratio = 0.5, 0.2

	// A forced compaction leaves the history a share of the room under the threshold. Near
	// the limit it leaves less, so that the next is further off.
	targetShare, nearTargetShare ratio.Ratio = 0.5, 1.0 / 3
	nearLimit                    ratio.Ratio = 0.95
	recentShare                  ratio.Ratio = 1.0 / 3 // of that room, the most that the newest turns may claim
)

// situation measures the view, and says which limit it has passed, if any.
// A share above zero takes the place of the usable budget.
func (r *ruler) situation(v *memory.View, share int) (s policy.Situation, reason string) {
	s = policy.Situation{
		Turns: r.weighAll(v), Foldable: foldable(v.Turns),
		Steps: v.Totals.Steps, Price: r.Model.Price, Compactions: v.Totals.Compactions, Spent: v.Totals.Spend.Usage,
	}
	if v.Request > 0 {
		r.markDialogue(v, s.Turns)
	}
	summarised := settled(v.Episodes)
	s.Notes = r.episodeTokens(v.Episodes[summarised:])
	if summarised > 0 {
		s.LastSummary = v.Episodes[summarised-1].SummaryTokens
	}
	fixed, working := r.head(v)+r.count(v.Standing), 0
	s.Tokens = fixed + r.episodeTokens(v.Episodes)
	episodes := v.Episodes
	for at := range s.Turns {
		turn := &s.Turns[at]
		for turn.Episodes = 0; len(episodes) > 0 && episodes[0].Place <= turn.Turn[0].Pos; episodes = episodes[1:] {
			turn.Episodes += r.count(episodes[0].Message)
		}
		s.Tokens += turn.Tokens
		switch {
		case turn.Pinned:
			fixed += turn.Tokens
		case !turn.Critical && !turn.Dialogue:
			working += turn.Tokens
		}
	}

	limit, usable := r.limit(), r.scale.counted(r.Usable())
	s.Threshold, reason = min(limit, int(r.config.CompactThreshold*float64(usable))), memory.ReasonThreshold
	if own := r.scale.counted(share); share > 0 && own < s.Threshold {
		s.Threshold, usable, reason = own, own, memory.ReasonShared
	}
	s.Floor = min(r.scale.counted(floorTokens), floorShare.Of(usable))
	room := max(0, s.Threshold-fixed)
	s.Target, s.Recent = fixed+targetShare.Of(room), min(r.config.RecentTokens, recentShare.Of(room))
	if s.Tokens > nearLimit.Of(limit) {
		s.Target = fixed + nearTargetShare.Of(room)
	}
	workingLimit := r.config.WorkingTokens
	if workingLimit > 0 {
		s.Target = min(s.Target, s.Tokens-working+targetShare.Of(workingLimit))
		s.Recent = min(s.Recent, targetShare.Of(workingLimit))
	}

	switch {
	case s.Tokens > limit:
		return s, memory.ReasonOverflow
	case r.config.DisableAutoCompact:
	case s.Tokens > s.Threshold:
		return s, reason
	case workingLimit > 0 && working > workingLimit:
		return s, memory.ReasonWorking
	}
	s.Target = s.Tokens
	return s, ""
}

// foldable returns the place of the second newest action, or 0.
func foldable(turns []memory.Turn) int {
	actions := 0
	for at, turn := range slices.Backward(turns) {
		if turn.IsAction() {
			actions++
		}
		if actions == 2 {
			return at
		}
	}
	return 0
}

// answers reports whether a turn ended a request: it made no call, and the user spoke next.
func answers(turns []memory.Turn, at int) bool {
	if !turns[at].IsAction() || len(turns[at][0].Message.Calls) > 0 {
		return false
	}
	next := slices.IndexFunc(turns[at+1:], func(t memory.Turn) bool { return !t[0].Standing })
	return next >= 0 && isUsers(turns[at+1+next])
}

func isUsers(turn memory.Turn) bool { return turn[0].Message.Role == llm.User && !turn[0].Note }

// markDialogue marks the newest of the user's messages, as many as there is room
// for and all that await an answer, and the answers that they follow.
func (g *Gate) markDialogue(v *memory.View, turns []policy.Turn) {
	room := min(dialogueTokens, dialogueShare.Of(g.Usable()))
	answerRoom, answered := room/2, false
	for at := range slices.Backward(turns) {
		turn := &turns[at]
		switch {
		case isUsers(turn.Turn):
			room -= turn.Tokens
			turn.Dialogue = room >= 0 || !answered
		case answers(v.Turns, at):
			answerRoom -= min(turn.Tokens, answerTokens)
			turn.Dialogue, answered = room >= 0 && answerRoom >= 0, true
		}
	}
}
