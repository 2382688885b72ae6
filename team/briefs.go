package team

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A sending is a brief with what came of it.
type sending struct {
	delegation // its Role is empty if it named none that its sender may send to
	step       int
	gaps       []Gap
}

// inBriefs returns the gaps of an agent's briefs, but for those that it has made good.
func (a *audit) inBriefs(ctx context.Context, p *place) (gaps []Gap, err error) {
	sent, replaces, err := a.readCalls(ctx, p)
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
		s.Replaces = replaces[callOf(name)]
		sent = append(sent, s)
	}
	slices.SortStableFunc(sent, func(a, b sending) int { return a.step - b.step })
	for _, s := range stillLost(sent) {
		gaps = append(gaps, s.gaps...)
	}
	return gaps, nil
}

func (a *audit) sendingOf(ctx context.Context, p *place, name string) (sending, error) {
	s, log := sending{delegation: delegation{Role: logid.Role(name)}, step: logid.FirstStep(name)}, p.childLog(name)
	var err error
	if s.Brief, err = host.BriefOf(ctx, a.run.store, log); err != nil {
		return s, err
	}
	if a.outcomeAt(logid.Path(log.Agent)).Status == memory.Pending {
		refusal, err := host.RefusalOf(ctx, a.run.store, log)
		if err != nil || refusal != "" {
			s.gaps = []Gap{{Path: logid.Path(log.Agent), Work: s.Brief, Status: memory.Skipped, Error: refusal}}
			return s, err
		}
	}
	s.gaps, err = a.of(ctx, p, name, s.Brief)
	return s, err
}

// callOf returns the part of a child's name that says which call started it.
func callOf(name string) string { return name[len(logid.Role(name)):] }

// readCalls returns what only a sender's own log tells. unsent are the briefs that never came as
// far as a member: calls that were cut off or malformed, that named an unknown role, or that
// a hook refused. replaces is what each of the others says that it replaces, by [callOf].
func (a *audit) readCalls(ctx context.Context, p *place) (unsent []sending, replaces map[string]string, err error) {
	w, _ := p.node.(*worker)
	if w == nil || len(w.delegates) == 0 || a.outcomeAt(p.path).Status == memory.Pending {
		return nil, nil, nil
	}
	replaces = map[string]string{}
	for _, name := range a.children[p.path] {
		replaces[callOf(name)] = ""
	}
	var calls []llm.ToolCall
	start := a.outcomeAt(p.path).TurnStart
	step := start.Totals.Steps
	for entry, err := range memory.Entries(ctx, a.run.store, p.log(), start.Pos) {
		switch m := entry.Message; {
		case err != nil:
			return nil, nil, err
		case entry.Kind != memory.KindMessage:
		case m.Role == llm.Assistant:
			step, calls = step+1, m.Calls
		case m.Role == llm.Tool:
			at := slices.IndexFunc(calls, func(c llm.ToolCall) bool { return c.ID == m.CallID && c.Name == host.DelegateTool })
			if at < 0 {
				continue
			}
			var d delegation
			_ = json.Unmarshal([]byte(calls[at].Arguments), &d) // they may be what was wrong
			call := logid.Delegated("", logid.CallKey(p.log(), step, at+1))
			if _, begun := replaces[call]; begun || !m.IsError {
				replaces[call] = d.Replaces
				continue
			}
			if !slices.Contains(w.delegates, d.Role) {
				d.Role = ""
			}
			path := logid.Child(p.path, cmp.Or(d.Role, host.DelegateTool)+call)
			gap := Gap{Path: path, Work: d.Brief, Status: memory.Skipped, Error: a.run.redactor().String(m.Text)}
			unsent = append(unsent, sending{delegation: d, step: step, gaps: []Gap{gap}})
		}
	}
	return unsent, replaces, nil
}

// stillLost returns the briefs, of those that one agent sent in order, that are lost
// and not made good. Only a brief of a later step, sent when the loss has been read,
// makes one good, and each stands in for one at most.
func stillLost(sent []sending) (lost []sending) {
	for _, s := range sent {
		if at := s.standsIn(lost); at >= 0 {
			if old := lost[at]; s.gaps != nil { // until one of them is done, all are named
				s.gaps = append(slices.DeleteFunc(old.gaps, func(g Gap) bool { return g.Work == s.Brief }), s.gaps...)
			}
			lost = slices.Delete(lost, at, at+1)
		}
		if s.gaps != nil {
			lost = append(lost, s)
		}
	}
	return lost
}

// standsIn returns the place of the lost brief whose work s takes over, or -1.
// Likeness is no sign of that: "Audit a.go" is much like "Audit b.go".
func (s sending) standsIn(lost []sending) int {
	sameRole := func(old sending) bool { return cmp.Or(old.Role, s.Role) == s.Role }
	for _, sign := range []func(old sending) bool{
		func(old sending) bool { return sameRole(old) && old.Brief == s.Brief },
		func(old sending) bool { return quotes(old.Brief, s.Replaces) },
		func(old sending) bool { return sameRole(old) && quotes(s.Brief, old.Brief) },
		// A call that was cut off has left no words to go by.
		func(old sending) bool { return old.Brief == "" && s.Replaces != "" },
	} {
		if at := slices.IndexFunc(lost, func(old sending) bool { return old.step < s.step && sign(old) }); at >= 0 {
			return at
		}
	}
	return -1
}

// quotes reports whether text has all the words of part in a row, whatever their case and punctuation.
func quotes(text, part string) bool {
	words := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), " ")
	}
	return words(part) != "" && strings.Contains(" "+words(text)+" ", " "+words(part)+" ")
}
