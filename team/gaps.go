package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
)

// A Gap is a piece of work that has not ended done: a member's, an item, a brief or a review.
type Gap struct {
	Path   string        `json:"path"`
	Work   string        `json:"work,omitempty"` // the item or the brief that it is, or is a part of
	Status memory.Status `json:"status"`         // a brief that reached no member is [memory.Skipped]
	Error  string        `json:"error,omitempty"`
}

// An audit finds the gaps of a run that has ended for now.
type audit struct {
	run      *run
	outcomes map[string]*memory.Outcome // without their outputs
	children map[string][]string        // the names under each path, in the order of their work
}

func newAudit(r *run, logs []string) *audit {
	a := &audit{run: r, outcomes: map[string]*memory.Outcome{}, children: map[string][]string{}}
	known := map[string]bool{"": true}
	for _, log := range logs {
		// A brief that never started has only its bookkeeping, and a team or a fan-out at work only what is below it.
		for path, _, _ := strings.Cut(logid.Path(log), "#"); !known[path]; {
			name := logid.Base(path)
			known[path] = true
			path = strings.TrimSuffix(strings.TrimSuffix(path, name), "/")
			a.children[path] = append(a.children[path], name)
		}
	}
	for _, names := range a.children {
		slices.SortFunc(names, logid.CompareNames)
	}
	return a
}

// plainlyDone stands for the outcome of most agents, so that an audit holds little for each.
var plainlyDone = &memory.Outcome{Status: memory.Done}

// note tells the audit where an agent stands.
func (a *audit) note(agent *AgentResult) {
	if agent.Status == memory.Done && agent.TurnStart == (memory.TurnStart{}) {
		a.outcomes[agent.Path] = plainlyDone
		return
	}
	a.outcomes[agent.Path] = &memory.Outcome{Status: agent.Status, Error: agent.Error, TurnStart: agent.TurnStart}
}

// gaps returns all the work that the run has not done.
func (a *audit) gaps(ctx context.Context) ([]Gap, error) {
	root := a.run.team.root
	return a.inGroup(ctx, &place{run: a.run, node: root}, root)
}

// of returns the gaps at and below a child. It names the smallest pieces that it can.
func (a *audit) of(ctx context.Context, parent *place, name, work string) (gaps []Gap, err error) {
	p := &place{run: a.run, parent: parent, name: name, path: logid.Child(parent.path, name)}
	if parent.node != nil {
		p.node = parent.node.child(name) // nil for an agent that was used as a tool
	}
	outcome := a.outcomeAt(p.path)
	if outcome.Status == memory.Omitted {
		return nil, nil
	}
	explained := false // whether the gaps below say why it is not done
	switch n := p.node.(type) {
	case *group:
		explained = a.children[p.path] != nil
		if explained {
			gaps, err = a.inGroup(ctx, p, n)
		}
	case *fanOut:
		explained = true
		gaps, err = a.inFanOut(ctx, p, n)
	case *reviewLoop:
		gaps, err = a.inReview(ctx, p)
	default:
		gaps, err = a.inBriefs(ctx, p)
	}
	if outcome.Status != memory.Done && (!explained || gaps == nil) {
		gaps = slices.Insert(gaps, 0, Gap{Path: p.path, Status: outcome.Status, Error: outcome.Error})
	}
	for i := range gaps {
		gaps[i].Work = cmp.Or(gaps[i].Work, work)
	}
	return gaps, err
}

func (a *audit) outcomeAt(path string) *memory.Outcome {
	switch outcome := a.outcomes[path]; {
	case outcome != nil:
		return outcome
	case a.children[path] != nil:
		return &memory.Outcome{Status: memory.Stopped}
	}
	return &memory.Outcome{Status: memory.Pending}
}

// ofAll returns the gaps of some children. works is nil, or says what each was for.
func (a *audit) ofAll(ctx context.Context, p *place, names, works []string) (all []Gap, err error) {
	for i, name := range names {
		work := ""
		if works != nil {
			work = works[i]
		}
		gaps, err := a.of(ctx, p, name, work)
		if err != nil {
			return nil, err
		}
		all = append(all, gaps...)
	}
	return all, nil
}

// inGroup looks at the members, the newest supervisor, whose answer replaces those of
// earlier rounds, and whoever was handed the conversation.
func (a *audit) inGroup(ctx context.Context, p *place, g *group) ([]Gap, error) {
	names := []string{g.heldBy(p)}
	if names[0] == "" {
		names = slices.Clone(g.roles)
		if g.supervisor != nil {
			round, err := g.newestRound(ctx, p)
			if err != nil {
				return nil, err
			}
			names = append(names, round)
		}
	}
	handoffs, err := g.handoffsAt(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, h := range handoffs {
		if !slices.Contains(names, h.To) {
			names = append(names, h.To)
		}
	}
	return a.ofAll(ctx, p, names, nil)
}

func (a *audit) inFanOut(ctx context.Context, p *place, f *fanOut) ([]Gap, error) {
	if a.children[p.path] == nil {
		return nil, nil // it has not begun, and may have no list
	}
	items, err := f.itemsAt(ctx, p)
	if errors.Is(err, errNoList) {
		return nil, nil // its outcome says so
	}
	if err != nil {
		return nil, err
	}
	return a.ofAll(ctx, p, itemNames(len(items)), items)
}

// inReview looks at the draft that stands, and at its review.
func (a *audit) inReview(ctx context.Context, p *place) ([]Gap, error) {
	var names []string
	for round := 1; a.outcomeAt(logid.Child(p.path, draftPrefix+strconv.Itoa(round))).Status.Answered(); round++ {
		names = []string{draftPrefix + strconv.Itoa(round), reviewPrefix + strconv.Itoa(round)}
	}
	return a.ofAll(ctx, p, names, nil)
}

// gapsNamed is how many gaps a run's error names, and workWidth how much of each one's work.
const gapsNamed, workWidth = 10, 60

// describe names the first gaps.
func (r *run) describe(gaps []Gap) string {
	var names []string
	for _, gap := range gaps[:min(len(gaps), gapsNamed)] {
		name := gap.Path
		if gap.Work != "" {
			name += fmt.Sprintf(" (%q)", plain.Opening(r.redactor().String(gap.Work), workWidth))
		}
		name += " " + verbFor(gap.Status)
		if gap.Status != memory.Failed && gap.Error != "" { // the run's error goes on to say why others failed
			name += " (" + gap.Error + ")"
		}
		names = append(names, name)
	}
	if more := len(gaps) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

func verbFor(status memory.Status) string {
	switch status {
	case memory.Failed:
		return "failed"
	case memory.Skipped:
		return "was skipped"
	default:
		return "is " + string(status)
	}
}
