package team

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A sending is a brief with what came of it.
type sending struct {
	role  string // empty if it named none that its sender may send to
	brief string
	step  int
	gaps  []Gap
}

// inBriefs returns the gaps of an agent's briefs, but for those that it has made good.
func (a *audit) inBriefs(ctx context.Context, p *place) (gaps []Gap, err error) {
	sent, err := a.unsent(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, name := range a.children[p.path] {
		if !logid.IsDelegated(name) {
			continue // a digest that failed has failed its reader
		}
		s, err := a.sendingOf(ctx, p, name)
		if err != nil {
			return nil, err
		}
		sent = append(sent, s)
	}
	slices.SortStableFunc(sent, func(a, b sending) int { return a.step - b.step })
	for _, s := range stillLost(sent) {
		gaps = append(gaps, s.gaps...)
	}
	return gaps, nil
}

func (a *audit) sendingOf(ctx context.Context, p *place, name string) (sending, error) {
	s, log := sending{role: logid.Role(name), step: logid.FirstStep(name)}, p.childLog(name)
	var err error
	if s.brief, err = host.BriefOf(ctx, a.run.store, log); err != nil {
		return s, err
	}
	if a.outcomeAt(logid.Path(log.Agent)).Status == memory.Pending {
		refusal, err := host.RefusalOf(ctx, a.run.store, log)
		if err != nil || refusal != "" {
			s.gaps = []Gap{{Path: logid.Path(log.Agent), Work: s.brief, Status: memory.Skipped, Error: refusal}}
			return s, err
		}
	}
	s.gaps, err = a.of(ctx, p, name, s.brief)
	return s, err
}

// unsent returns the briefs that never came as far as a member: calls that were cut
// off or malformed, that named an unknown role, or that a hook refused.
func (a *audit) unsent(ctx context.Context, p *place) (unsent []sending, err error) {
	w, _ := p.node.(*worker)
	if w == nil || len(w.delegates) == 0 || a.outcomeAt(p.path).Status == memory.Pending {
		return nil, nil
	}
	begun := map[string]bool{}
	for _, name := range a.children[p.path] {
		begun[name[len(logid.Role(name)):]] = true
	}
	var calls []llm.ToolCall
	start := a.outcomeAt(p.path).TurnStart
	step := start.Totals.Steps
	for entry, err := range memory.Entries(ctx, a.run.store, p.log(), start.Pos) {
		switch m := entry.Message; {
		case err != nil:
			return nil, err
		case entry.Kind != memory.KindMessage:
		case m.Role == llm.Assistant:
			step, calls = step+1, m.Calls
		case m.IsError:
			at := slices.IndexFunc(calls, func(c llm.ToolCall) bool { return c.ID == m.CallID && c.Name == host.DelegateTool })
			key := logid.CallKey(p.log(), step, at+1)
			if at < 0 || begun[logid.Delegated("", key)] {
				continue
			}
			var d delegation
			_ = json.Unmarshal([]byte(calls[at].Arguments), &d) // they may be what was wrong
			if !slices.Contains(w.delegates, d.Role) {
				d.Role = ""
			}
			path := logid.Child(p.path, logid.Delegated(cmp.Or(d.Role, host.DelegateTool), key))
			gap := Gap{Path: path, Work: d.Brief, Status: memory.Skipped, Error: a.run.redactor().String(m.Text)}
			unsent = append(unsent, sending{role: d.Role, brief: d.Brief, step: step, gaps: []Gap{gap}})
		}
	}
	return unsent, nil
}

// stillLost returns the briefs, of those that one agent sent in order, that are lost
// and not made good. A brief is made good by one to the same role in a later step,
// when its sender has read of the loss. Each stands in for one other at most: the one
// that it repeats or, if its words are new and none repeats that one, the oldest.
func stillLost(sent []sending) (lost []sending) {
	type words struct{ role, brief string }
	lastSent := map[words]int{}
	for _, s := range sent {
		lastSent[words{s.role, s.brief}] = s.step
	}
	said := map[words]bool{}
	for _, s := range sent {
		key := words{s.role, s.brief}
		read := func(old sending) bool { return cmp.Or(old.role, s.role) == s.role && old.step < s.step }
		at := slices.IndexFunc(lost, func(old sending) bool { return read(old) && old.brief == s.brief })
		if at < 0 && !said[key] {
			at = slices.IndexFunc(lost, func(old sending) bool { return read(old) && lastSent[words{old.role, old.brief}] == old.step })
		}
		said[key] = true
		if at >= 0 {
			if old := lost[at]; s.gaps != nil { // until one of them is done, all are named
				s.gaps = append(slices.DeleteFunc(old.gaps, func(g Gap) bool { return g.Work == s.brief }), s.gaps...)
			}
			lost = slices.Delete(lost, at, at+1)
		}
		if s.gaps != nil {
			lost = append(lost, s)
		}
	}
	return lost
}
