package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A draft is the view as a compaction will leave it. The view itself stays as it
// is, so a summary can be asked of the prefix that the provider has cached.
type draft struct {
	*Gate
	view   *memory.View
	before policy.Situation
	pinned int

	episodes []*memory.Episode
	standing *llm.Message
	turns    []policy.Turn // the view's, place for place; one that has left has no items
	report   memory.CompactionReport
	whole    string // a summary that had to be cut
}

func newDraft(g *Gate, v *memory.View, s policy.Situation, pinned int) *draft {
	if !slices.Equal(g.indexOf, v.Episodes) { // the last draft was never logged
		g.index, g.indexOf = nil, v.Episodes
	}
	d := &draft{
		Gate: g, view: v, before: s, pinned: pinned,
		episodes: slices.Clone(v.Episodes), standing: v.StandingMessage(), turns: slices.Clone(s.Turns),
	}
	for i, turn := range d.turns {
		if turn.Turn[0].Standing {
			d.turns[i] = policy.Turn{Pinned: true}
		}
	}
	return d
}

func (d *draft) size() int {
	size := d.head(d.view) + d.count(d.standing) + d.episodeTokens(d.episodes)
	for _, turn := range d.turns {
		size += turn.Tokens
	}
	return size
}

// worthIt reports whether freeing so much justifies breaking the cached prefix.
func (d *draft) worthIt(freed int) bool {
	size := d.before.Tokens
	return freed > 0 && size > d.limit() || freed >= min(size-d.pinned, 10*max(size-d.before.Target, 1))/10 && freed > minRoom
}

// follow carries out a plan, unless it would free next to nothing.
func (d *draft) follow(p policy.Plan, summarise Summariser) {
	stubs := map[int]policy.Turn{}
	freed := d.before.Frees(p)
	for i := p.Fold; i < p.Prune; i++ {
		if turn := d.turns[i]; turn.Turn != nil && p.Touches(turn) {
			stubs[i] = d.rewritten(turn, d.stub)
			freed += turn.Tokens - stubs[i].Tokens
		}
	}
	if !d.worthIt(freed) {
		return
	}
	for i, stub := range stubs {
		d.replace(i, stub)
	}
	d.fold(p, summarise)
	d.stripImages(p.IgnoreCritical)
}

// dropImages removes the images of old turns, if that alone is enough.
func (d *draft) dropImages() bool {
	turns, report := slices.Clone(d.turns), d.report
	if d.stripImages(false); d.report.Clipped > 0 && d.size() <= d.before.Target {
		return true
	}
	d.turns, d.report = turns, report
	return false
}

func (d *draft) stripImages(ignoreCritical bool) {
	hasImages := func(item memory.Item) bool { return len(item.Message.Images) > 0 }
	for i, turn := range d.turns[:d.before.Foldable] {
		if (policy.Plan{IgnoreCritical: ignoreCritical}).Touches(turn) && slices.ContainsFunc(turn.Turn, hasImages) {
			d.replace(i, d.rewritten(turn, withoutImages))
		}
	}
}

func withoutImages(item memory.Item) *llm.Message {
	m := item.Message
	if len(m.Images) == 0 {
		return m
	}
	bare := m.Clone()
	bare.Images = nil
	bare.Text += fmt.Sprintf("\n[… %d images left out; recall handle=%d …]", len(m.Images), item.Pos)
	return bare
}

// stub shrinks a tool result to its size and its handle.
func (d *draft) stub(item memory.Item) *llm.Message {
	const short = 60
	m := item.Message
	if m.Role != llm.Tool || d.count(m) <= short {
		return m
	}
	stub := m.Clone()
	stub.Text, stub.Images = fmt.Sprintf("[… %d tokens left out; recall handle=%d …]", d.count(m), item.Pos), nil
	if m.IsError {
		stub.Text = cut.Start(m.Text, cut.Limit{Tokens: short * 3 / 4, Counter: d.Counter, Handle: item.Pos})
	}
	return stub
}

// rewritten returns a copy of turn with each message as rewrite returns it.
func (d *draft) rewritten(turn policy.Turn, rewrite func(memory.Item) *llm.Message) policy.Turn {
	items := slices.Clone(turn.Turn)
	for i, item := range items {
		if m := rewrite(item); m != item.Message {
			items[i].Message, items[i].Cut = m, true
		}
	}
	return d.weigh(d.view, items)
}

func (d *draft) replace(at int, turn policy.Turn) {
	for i, item := range turn.Turn {
		if item.Message != d.turns[at].Turn[i].Message {
			d.report.Clipped++
		}
	}
	d.turns[at] = turn
}

// entry returns the compaction to log, or nil if it would change nothing.
func (d *draft) entry(reason string) *memory.Entry {
	if d.report.Folded+d.report.Clipped == 0 && (d.before.Tokens <= d.limit() || d.size() >= d.before.Tokens) {
		return nil
	}
	c := &memory.Compaction{Report: d.report, Episodes: d.episodes, Standing: d.standing, WorkingTokens: d.grownLimit(d.view)}
	c.Report.Step, c.Report.Strategy, c.Report.Reason = d.view.Totals.Steps, d.strategy.Name(), reason
	c.Report.Before, c.Report.After = d.scale.real(d.before.Tokens), d.scale.real(d.size())
	for _, turn := range d.turns {
		if turn.Turn != nil {
			c.Turns = append(c.Turns, turn.Turn)
		}
	}
	return &memory.Entry{Kind: memory.KindCompaction, Compaction: c, Full: d.whole}
}
