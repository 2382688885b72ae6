package gate

import (
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A ruler sizes the parts of a view with one counter, and keeps what it has measured.
// Its sizes are that counter's; scale corrects them to the provider's.
type ruler struct {
	*Gate
	counter *tokens.Counter
	scale   calibration

	turns []policy.Turn // the view's, as last weighed
	era   [2]int        // the compaction and the user message after which that was
	usage *usage        // nil until a strategy needs it
}

// limit returns the most that a prompt may count.
func (r *ruler) limit() int { return r.scale.counted(r.room()) }

// count is like Counter.Message, but a message may be missing.
func (r *ruler) count(m *llm.Message) int {
	if m == nil {
		return 0
	}
	return r.counter.Message(m)
}

func (r *ruler) episodeTokens(episodes []*memory.Episode) int {
	size := 0
	for _, e := range episodes {
		size += r.count(e.Message)
	}
	return size
}

// head returns the size of what comes before the episodes.
func (r *ruler) head(v *memory.View) int {
	return tokens.ReplyFraming + r.counter.Tools(v.Setup.Tools) + r.count(v.System) + r.count(v.Task)
}

// total returns the size of the view's request.
func (r *ruler) total(v *memory.View) int {
	size, turns := r.head(v)+r.count(v.Standing)+r.episodeTokens(v.Episodes), r.weighAll(v)
	for at := range turns {
		size += turns[at].Tokens
	}
	return size
}

func isPinned(v *memory.View, turn memory.Turn) bool {
	return turn[0].Standing || turn[0].Pos == v.Request
}

// pinnedIn returns the size of what no compaction may touch.
func (r *ruler) pinnedIn(v *memory.View) int {
	size := r.head(v) + r.count(v.StandingMessage())
	for _, turn := range v.Turns {
		if turn[0].Pos == v.Request {
			size += r.count(turn[0].Message)
		}
	}
	return size
}

func (r *ruler) weigh(v *memory.View, turn memory.Turn) policy.Turn {
	weighed := policy.Turn{Turn: turn, Pinned: isPinned(v, turn), Critical: turn[0].Critical}
	for _, result := range turn[1:] {
		weighed.Critical = weighed.Critical || result.Critical
		weighed.ResultTokens += r.count(result.Message)
	}
	weighed.Tokens = r.count(turn[0].Message) + weighed.ResultTokens
	return weighed
}

// weighAll returns the view's turns with their sizes. Between compactions only the
// newest action can change, so what came before it is not weighed again.
func (r *ruler) weighAll(v *memory.View) []policy.Turn {
	known := len(r.turns) - 1
	for known > 0 && !r.turns[known].IsAction() {
		known--
	}
	if era := [2]int{v.Totals.Compactions, v.Request}; era != r.era {
		r.era, known = era, 0
	}
	r.turns = r.turns[:max(known, 0)]
	for _, turn := range v.Turns[len(r.turns):] {
		r.turns = append(r.turns, r.weigh(v, turn))
	}
	return r.turns
}
