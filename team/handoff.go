package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
	"github.com/agentteam/agentteam/tools"
)

// MaxHandoffs is how often one message may be handed on. Whoever has it then must answer.
const MaxHandoffs = 8

const (
	handoffToolName = "handoff"
	// roleWidth is how much of a member's instructions says what it is for.
	roleWidth = 200
)

// A Handoff is one member's passing the conversation to another.
type Handoff struct {
	From string `json:"from"`
	To   string `json:"to"`
	Note string `json:"note,omitempty"`
}

// handoffTool returns the tool with which a member passes the conversation to one of some roles.
func handoffTool(members []*Member, roles []string) tools.Tool {
	type request struct {
		Role string `json:"role"`
		Note string `json:"note,omitempty" jsonschema:"what you have found or done that the member needs to know"`
	}
	roles = slices.Clone(roles)
	description := "Hand the conversation to a member, who answers the user in your place. It sees the user's messages and replies to ask_user, the answers so far and your note, " +
		"and nothing else of your context. This ends your turn. The roles:" + describeRoles(members, roles)
	tool := tools.New(handoffToolName, description, func(ctx context.Context, r request) (string, error) {
		if !slices.Contains(roles, r.Role) {
			return "", suggest.Unknown("role", r.Role, roles)
		}
		return "Handed to " + r.Role + ".", host.CallerOf(ctx).HandOff(memory.Handoff{To: r.Role, Note: strings.TrimSpace(r.Note)})
	})
	tool.Idempotent, tool.Changes = true, true // so that, of two in one reply, the first stands
	return tool
}

// describeRoles returns a line for each of some roles, for a tool's description.
func describeRoles(members []*Member, roles []string) string {
	var lines strings.Builder
	for _, m := range members {
		if slices.Contains(roles, m.Role) {
			lines.WriteString("\n- " + m.Role + ": " + plain.Opening(m.Instructions, roleWidth))
		}
	}
	return lines.String()
}

func handoffsLog(team memory.LogID) memory.LogID { return logid.Bookkeeping(team, "handoffs") }

// handoffsAt returns the handoffs of the request so far.
func (g *group) handoffsAt(ctx context.Context, p *place) ([]Handoff, error) {
	if !g.handsOff() {
		return nil, nil
	}
	return journal.All[Handoff](ctx, p.run.store, handoffsLog(p.log()))
}

// handoffs returns a turn's handoffs so far, and the holder that they leave.
func (s storedTurn) handoffs(ctx context.Context, store memory.Store, run string) (all []Handoff, holder string, err error) {
	if s.End != nil {
		return s.End.Handoffs, s.End.Holder, nil
	}
	return handoffsIn(ctx, store, run, s.Header)
}

// handoffsIn is [storedTurn.handoffs] for a turn that has no ending.
func handoffsIn(ctx context.Context, store memory.Store, run string, h *header) (all []Handoff, holder string, err error) {
	root := logid.Bookkeeping(memory.LogID{Run: run, Agent: logid.InTurn(h.Turn, "")}, "team")
	all, err = journal.All[Handoff](ctx, store, handoffsLog(root))
	if len(all) == 0 {
		return nil, h.Holder, err
	}
	return all, all[len(all)-1].To, err
}

// heldBy returns the member to which a request goes straight, or "" if the team works as usual.
func (g *group) heldBy(p *place) string {
	if holder := p.run.header.Holder; p.parent == nil && holder != g.writer {
		return holder
	}
	return ""
}

// origin returns the request on which the agent at p is to work.
func (p *place) origin(ctx context.Context) (memory.Origin, error) {
	g, isMember := p.parent.node.(*group)
	if !isMember {
		return memory.Origin{}, nil
	}
	handoffs, err := g.handoffsAt(ctx, p.parent)
	return memory.Origin{Turn: p.run.header.Turn, Handoffs: len(handoffs)}, err
}

// followHandoffs visits a team whose conversation has been handed on. It returns nil if it has not.
func (g *group) followHandoffs(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	handoffs, err := g.handoffsAt(ctx, p)
	if err != nil || !g.handsOff() {
		return nil, err
	}
	holder := g.heldBy(p)
	if len(handoffs) > 0 {
		holder = handoffs[len(handoffs)-1].To
	}
	speaker := cmp.Or(holder, g.writer)
	if holder == "" && g.supervisor != nil {
		if speaker, err = g.newestRound(ctx, p); err != nil {
			return nil, err
		}
	}
	outcome, err := p.outcomeOf(ctx, speaker)
	if err != nil {
		return nil, err
	}
	_, hasEnded := ended[speaker]
	switch current := outcome.Origin.Handoffs == len(handoffs); {
	case current && outcome.Handoff != nil:
		return handOn(ctx, p, len(handoffs), Handoff{From: logid.Role(speaker), To: outcome.Handoff.To, Note: outcome.Handoff.Note})
	case holder == "":
		return nil, nil
	case current && outcome.Status == memory.Done:
		return p.conclude(ctx, memory.Done, outcome.Output, nil)
	case current && hasEnded:
		return p.conclude(ctx, memory.Failed, "", shortfall([]string{holder}, ended))
	}
	return waitFor(schedule.Child{Name: holder, Again: true}), nil
}

// handOn logs the handoff that follows so many others, and starts its receiver.
func handOn(ctx context.Context, p *place, earlier int, h Handoff) (*report, error) {
	logged := 0
	j := journal.New(journal.Place{Store: p.run.store, Log: handoffsLog(p.log()), Remote: true}, func(Handoff) { logged++ })
	err := j.Update(ctx, func() (*Handoff, error) {
		if logged > earlier {
			return nil, nil
		}
		return &h, nil
	})
	if err != nil {
		return nil, err
	}
	if p.run.emit != nil {
		p.run.emit(agent.Event{Kind: HandedOff, Agent: logid.Child(p.path, h.From), Text: h.To})
	}
	return waitFor(schedule.Child{Name: h.To, Again: true}), nil
}
