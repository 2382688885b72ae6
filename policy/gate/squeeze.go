package gate

import (
	"slices"

	"github.com/agentteam/agentteam/internal/cut"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// squeeze brings the draft down to target with no model, by ever harsher means.
// Clipping the newest actions is the only cure for their size, so it alone is no emergency.
func (d *Draft) squeeze(target int) {
	d.mergeOldest(d.toMerge(0), "")
	spare := policy.Plan{StandIn: policy.Notes}
	d.foldUntil(spare, d.before.Foldable, target)
	spared := slices.ContainsFunc(d.turns, func(t policy.Turn) bool { return !t.Pinned && !spare.Touches(t) })
	if d.clip(spare, target) || spared && d.clip(spare, d.limit()) {
		return
	}

	d.report.Emergency = true
	for i := range d.turns {
		d.turns[i].Dialogue = false
	}
	all := policy.Plan{StandIn: policy.Notes, IgnoreCritical: true}
	if d.clip(all, target) {
		return
	}
	d.foldUntil(all, d.before.Foldable, target)
	if d.clip(all, target) || d.clip(all, d.limit()) {
		return
	}
	// Even the stubs of the newest actions are too many, as after a hundred calls at once.
	d.foldUntil(all, len(d.turns), target)
}

// foldUntil moves p's cut on, up to end, until the draft is within size.
func (d *Draft) foldUntil(p policy.Plan, end, size int) {
	folded := d.report.Folded
	// The episode that stands in takes room too, so this may take a few passes.
	for d.size() > size && p.Fold < end {
		for over := d.size() - size; over > 0 && p.Fold < end; p.Fold++ {
			if turn := d.turns[p.Fold]; p.Touches(turn) {
				over -= turn.Tokens
			}
		}
		d.addEpisode(d.takeOut(p), "")
		d.mergeOldest(d.toMerge(0), "")
	}
	d.report.Emergency = d.report.Emergency || d.report.Folded > folded
}

// clip shortens the largest messages that plan touches until the draft is within target. If that
// cannot be done, it changes nothing and returns false.
func (d *Draft) clip(plan policy.Plan, target int) bool {
	room := target - d.size()
	if room >= 0 {
		return true
	}
	var sizes []int
	for _, turn := range d.turns {
		if plan.Touches(turn) {
			room += turn.Tokens
			for _, item := range turn.Turn {
				sizes = append(sizes, d.count(item.Message))
			}
		}
	}
	turns, report := slices.Clone(d.turns), d.report
	shares := cut.Shares(sizes, max(room, 0))
	for i, turn := range d.turns {
		if plan.Touches(turn) {
			d.replace(i, d.rewritten(turn, func(_ int, item memory.Item) *llm.Message {
				share := shares[0]
				shares = shares[1:]
				return d.clipped(item, share)
			}))
		}
	}
	if d.size() > target {
		d.turns, d.report = turns, report
		return false
	}
	return true
}
