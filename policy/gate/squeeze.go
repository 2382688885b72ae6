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
func (d *draft) squeeze(target int) {
	foldUntil := func(p policy.Plan, end int, size int) {
		folded := d.report.Folded
		// The episode that stands in takes room too, so this may take a few passes.
		for d.size() > size && p.Fold < end {
			over := d.size() - size
			for ; over > 0 && p.Fold < end; p.Fold++ {
				if turn := d.turns[p.Fold]; p.Touches(turn) {
					over -= turn.Tokens
				}
			}
			d.fold(p, nil)
		}
		d.report.Emergency = d.report.Emergency || d.report.Folded > folded
	}
	d.mergeOldest(nil)
	foldUntil(policy.Plan{StandIn: policy.Notes}, d.before.Foldable, target)
	hasCritical := slices.ContainsFunc(d.turns, func(t policy.Turn) bool { return t.Critical })
	if d.clip(target, false) || hasCritical && d.clip(d.limit(), false) {
		return
	}
	d.report.Emergency = true
	if d.clip(target, true) {
		return
	}
	all := policy.Plan{StandIn: policy.Notes, IgnoreCritical: true}
	foldUntil(all, d.before.Foldable, target)
	if d.clip(target, true) || d.clip(d.limit(), true) {
		return
	}
	// Even the stubs of the newest actions are too many, as after a hundred calls at once.
	foldUntil(all, len(d.turns), target)
}

// leastClip is the fewest tokens to which a text is clipped: a marker and a glimpse.
const leastClip = 50

// clip shortens the largest messages until the draft is within target. If that
// cannot be done, it changes nothing and returns false.
func (d *draft) clip(target int, critical bool) bool {
	room := target - d.size()
	if room >= 0 {
		return true
	}
	plan := policy.Plan{IgnoreCritical: critical}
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
			d.replace(i, d.rewritten(turn, func(item memory.Item) *llm.Message {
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

// clipped returns an item's message in about so many tokens. Arguments stay valid JSON.
func (d *draft) clipped(item memory.Item, tokens int) *llm.Message {
	if d.count(item.Message) <= tokens {
		return item.Message
	}
	// Reasoning cannot be shortened, and an image is all or nothing: they go first.
	m := withoutImages(item).Clone()
	if m.State != nil && m.State.Tokens > 0 {
		m.State = nil
	}
	if d.count(m) <= tokens {
		return m
	}
	m = m.Clone()
	// The cuts are made in the logged text, so that their figures and offsets are true of it.
	pictures := m.Text[len(item.Message.Text):]
	m.Text, m.Calls = item.Message.Text, slices.Clone(m.Calls)
	if item.Cut {
		if logged := d.Logged(item.Pos); logged != nil {
			m.Text, m.Calls = logged.Words(), slices.Clone(logged.Message.Calls)
		}
	}

	sizes := []int{d.Counter.Count(d.Counter.Head(m.Text, tokens))}
	frame := &llm.Message{Role: m.Role, Text: pictures, CallID: m.CallID, Calls: slices.Clone(m.Calls)}
	for i, call := range m.Calls {
		sizes = append(sizes, d.Counter.Count(call.Arguments))
		frame.Calls[i].Arguments = ""
	}
	shares := cut.Shares(sizes, max(0, tokens-d.count(frame)))
	limit := cut.Limit{Tokens: max(shares[0], leastClip), Counter: d.Counter, Handle: item.Pos}
	limit.Base, m.Text = len(m.Text), cut.StartEnd(m.Text, limit)+pictures
	for i, call := range m.Calls {
		limit.Tokens, limit.Base = max(shares[1+i], leastClip), limit.Base+len("\n"+call.Name+" ")
		m.Calls[i].Arguments = cut.Arguments(call.Arguments, limit)
		limit.Base += len(call.Arguments)
	}
	return m
}
