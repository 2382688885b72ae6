package gate

import (
	"cmp"
	"slices"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/policy/internal/overlap"
)

// A Draft is the view as a compaction will leave it. The view itself stays as it
// is, so a summary can be asked of the prefix that the provider has cached.
type Draft struct {
	// Assignments are the summaries that the compaction wants.
	Assignments []Assignment

	*ruler
	view    *memory.View
	before  policy.Situation
	pinned  int
	failure error // of the strategy

	episodes []*memory.Episode
	standing *llm.Message
	turns    []policy.Turn // the view's, place for place; one that has left has no items
	gone     []memory.Gone
	report   memory.CompactionReport
	whole    string // a summary that had to be cut

	leaving departure // what the plan took out, until an episode stands in for it
	merging int       // how many of the oldest episodes are to become one
}

// A departure is what one plan takes out of the prompt.
type departure struct {
	standIn  policy.StandIn
	pieces   []episodic.Piece
	tokens   int
	unread   []llm.ToolCall // whose results the model has not acted on
	answered bool           // they hold the answer to a request
	absorbs  bool           // their summary covers the earlier episodes too
}

func newDraft(r *ruler, v *memory.View, s policy.Situation, pinned int, reason string) *Draft {
	if !slices.Equal(r.indexOf, v.Episodes) { // the last draft was never logged
		r.index, r.indexOf = nil, v.Episodes
	}
	d := &Draft{
		ruler: r, view: v, before: s, pinned: pinned,
		episodes: slices.Clone(v.Episodes), standing: v.Standing, turns: slices.Clone(s.Turns), gone: slices.Clip(v.Gone),
		report: memory.CompactionReport{Step: v.Totals.Steps, Strategy: r.strategy.Name(), Reason: reason},
	}
	for i, turn := range d.turns {
		if turn.Turn[0].Standing {
			d.turns[i], d.before.Rewrites = vacant, true
		}
	}
	if d.before.Rewrites || d.standing == nil {
		d.standing = v.StandingMessage()
	}
	d.before.Rewrites = d.before.Rewrites || d.toMerge(usualSummaryTokens) > 0
	return d
}

// vacant takes the place of a turn that has left. No plan touches it.
var vacant = policy.Turn{Pinned: true}

func (d *Draft) size() int {
	size := d.head(d.view) + d.count(d.standing) + d.episodeTokens(d.episodes)
	for _, turn := range d.turns {
		size += turn.Tokens
	}
	return size
}

// worthIt reports whether freeing so much justifies breaking the cached prefix.
func (d *Draft) worthIt(freed int) bool {
	const leastFreed ratio.Ratio = 0.1
	size := d.before.Tokens
	if size > d.limit() {
		return freed > 0
	}
	return freed > minRoom && freed >= min(leastFreed.Of(size-d.pinned), size-d.before.Target)
}

// follow carries out a strategy's plan, unless it would free next to nothing.
func (d *Draft) follow(p policy.Plan) {
	if !d.worthIt(d.before.Frees(p)) {
		return
	}
	d.leaving = d.takeOut(p)
	d.dedupe(p)
	if d.size() > d.before.Target {
		d.stripImages(p.IgnoreCritical)
	}
	d.assign()
}

// takeOut folds the turns and shortens the parts that p drops.
func (d *Draft) takeOut(p policy.Plan) departure {
	out := departure{standIn: p.StandIn}
	for at, turn := range d.turns {
		if !p.Touches(turn) {
			continue
		}
		folds := p.Folds(at, turn)
		kept := vacant
		if !folds {
			kept = d.rewritten(turn, func(i int, _ memory.Item) *llm.Message { return d.withoutDropped(p, turn, at, i) })
		}
		if !folds && kept.Tokens == turn.Tokens {
			continue
		}
		piece := episodic.Piece{Turn: turn.Turn, Rest: kept.Turn, Answers: answers(d.view.Turns, at)}
		for _, part := range turn.Parts {
			if part.ID.Kind != policy.Result || p.FateOf(part.ID) != policy.Drop {
				continue
			}
			call := turn.Turn[0].Message.Calls[part.ID.Call]
			d.noteGone(call, turn.Turn[1+part.ID.Call])
			if part.Unread() {
				out.unread = append(out.unread, call)
			}
		}
		out.pieces, out.tokens = append(out.pieces, piece), out.tokens+turn.Tokens-kept.Tokens
		if folds {
			out.answered = out.answered || piece.Answers
			d.report.Folded += len(turn.Turn)
		}
		d.replace(at, kept)
	}
	return out
}

// dedupe takes from the results that p names the lines that a later result still shows.
func (d *Draft) dedupe(p policy.Plan) {
	oldest := len(d.turns)
	for id, fate := range p.Parts {
		if fate == policy.Dedupe {
			oldest = min(oldest, id.Turn)
		}
	}
	later := map[overlap.Hash]*llm.ToolCall{} // the newest call whose result has a pair of lines
	var lines []overlap.Line
	for at, turn := range slices.Backward(d.turns) {
		if at < oldest {
			break
		}
		shorter := map[int]*llm.Message{}
		for i := len(turn.Turn) - 1; i > 0; i-- {
			result := turn.Turn[i]
			lines = overlap.AppendLines(lines[:0], result.Message.Text)
			if p.Touches(turn) && p.FateOf(policy.PartID{Turn: at, Kind: policy.Result, Call: i - 1}) == policy.Dedupe {
				shorter[i] = d.ownLines(result, lines, later)
			}
			for _, line := range lines {
				later[line.Pair] = cmp.Or(later[line.Pair], &turn.Turn[0].Message.Calls[i-1])
			}
		}
		if len(shorter) > 0 {
			d.replace(at, d.rewritten(turn, func(i int, _ memory.Item) *llm.Message { return shorter[i] }))
		}
	}
}

// dropImages removes the images of old turns, if that alone is enough.
func (d *Draft) dropImages() bool {
	if d.report.Reason == memory.ReasonSaving {
		return false
	}
	turns, report := slices.Clone(d.turns), d.report
	d.stripImages(false)
	if d.report.Clipped > 0 && d.size() <= d.before.Target {
		return true
	}
	d.turns, d.report = turns, report
	return false
}

// stripImages removes the images of old turns, but not the user's own.
func (d *Draft) stripImages(ignoreCritical bool) {
	plan := policy.Plan{StandIn: policy.Notes, IgnoreCritical: ignoreCritical}
	for at, turn := range d.turns[:d.before.Foldable] {
		if plan.Touches(turn) {
			d.replace(at, d.rewritten(turn, func(_ int, item memory.Item) *llm.Message { return d.withoutImages(item) }))
		}
	}
}

// rewritten returns turn with each message as rewrite returns it. Nil leaves one as it is.
func (d *Draft) rewritten(turn policy.Turn, rewrite func(i int, item memory.Item) *llm.Message) policy.Turn {
	items := slices.Clone(turn.Turn)
	for i, item := range items {
		if m := rewrite(i, item); m != nil && m != item.Message {
			items[i].Message, items[i].Cut = m, true
		}
	}
	changed := d.weigh(d.view, items)
	changed.Dialogue, changed.Parts = turn.Dialogue, turn.Parts
	return changed
}

func (d *Draft) replace(at int, turn policy.Turn) {
	for i, item := range turn.Turn {
		if item.Message != d.turns[at].Turn[i].Message {
			d.report.Clipped++
		}
	}
	d.turns[at] = turn
}
