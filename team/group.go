package team

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/runlog"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A group is the node of a team: its members as their needs allow, then its supervisor.
type group struct {
	shared    sharedctx.SharedContext
	charge    string // what the outer team asks of it
	context   policy.Config
	client    *llm.Client
	failFast  bool
	branches  bool            // some member has a When
	typed     bool            // its answer is JSON
	writer    string          // the member whose result is its answer, unless several make that up
	receivers map[string]bool // the roles that may be handed the conversation

	members    map[string]*member
	supervisor *member
	everyone   []*member        // in the order of the config, and then the supervisor
	children   []schedule.Child // the members that are not on call
	roles      []string         // their roles
	finals     []string         // those that no other needs
	dependants map[string][]string
	sharers    []sharer
}

type member struct {
	role    string
	onCall  bool
	needs   []string
	needed  map[string]bool // the same, to look up
	after   []string        // its needs, and the source of its items
	when    Condition
	timeout time.Duration // zero for none
	node    node
}

func (g *group) plan(cfg *Config) {
	g.dependants = map[string][]string{}
	for _, m := range cfg.Members {
		g.branches = g.branches || m.When != nil
		if !m.OnCall {
			g.children, g.roles = append(g.children, schedule.Child{Name: m.Role, Needs: slices.Clone(m.after())}), append(g.roles, m.Role)
		}
		for _, role := range m.after() {
			g.dependants[role] = append(g.dependants[role], m.Role)
		}
	}
	g.finals = slices.DeleteFunc(slices.Clone(g.roles), func(role string) bool { return g.dependants[role] != nil })
}

func (g *group) member(name string) *member {
	if g.supervisor != nil && logid.Role(name) == g.supervisor.role {
		return g.supervisor
	}
	return g.members[name]
}

func (g *group) child(name string) node {
	if m := g.member(name); m != nil {
		return m.node
	}
	return nil
}

func (g *group) visit(ctx context.Context, p *place, ended map[string]memory.Status) (*report, error) {
	if rep, err := g.followHandoffs(ctx, p, ended); rep != nil || err != nil {
		return rep, err
	}
	round, err := g.roundInProgress(ctx, p, ended)
	if err != nil {
		return nil, err
	}
	switch {
	case round != "":
		ended, err = g.withStoredMembers(ctx, p, ended)
	case len(ended) < len(g.children):
		return waitFor(g.children...), nil
	default:
		err = g.logSkipped(ctx, p, ended)
	}
	if err != nil {
		return nil, err
	}
	missing := shortfall(g.roles, ended)
	answered := slices.DeleteFunc(slices.Clone(g.roles), func(role string) bool { return !ended[role].Answered() })
	if len(answered) == 0 && missing != nil {
		return p.conclude(ctx, memory.Failed, "", missing)
	}

	from, _, err := g.standIns(ctx, p, g.finals)
	if err != nil {
		return nil, err
	}
	if g.supervisor != nil {
		if round == "" {
			if round, err = g.roundFor(ctx, p, answered); err != nil {
				return nil, err
			}
		}
		if _, ok := ended[round]; !ok {
			return waitFor(schedule.Child{Name: round}), nil
		}
		from, missing = []string{round}, shortfall(append(slices.Clip(g.roles), round), ended)
	}
	if slices.ContainsFunc(from, func(name string) bool { return !ended[name].Answered() }) {
		from = answered // whoever was to write the answer did not, so the work stands as it is
	}
	if len(from) == 0 && missing != nil {
		return p.conclude(ctx, memory.Failed, "", missing)
	}
	output, err := answerFrom(ctx, p, from)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		return p.conclude(ctx, memory.Partial, output, missing)
	}
	return p.conclude(ctx, memory.Done, output, nil)
}

func (g *group) logSkipped(ctx context.Context, p *place, ended map[string]memory.Status) error {
	for _, child := range g.children {
		if ended[child.Name] != memory.Skipped {
			continue
		}
		unmet := slices.DeleteFunc(slices.Clone(child.Needs), func(role string) bool { return ended[role].Answered() })
		outcome := memory.Outcome{Status: memory.Skipped, Error: shortfall(unmet, ended).Error()}
		if err := p.run.logOutcome(ctx, p.childLog(child.Name), &outcome); err != nil {
			return err
		}
	}
	return nil
}

// answerFrom returns one child's result, or several under their names.
func answerFrom(ctx context.Context, p *place, names []string) (string, error) {
	inputs, err := inputsFrom(ctx, p, names)
	if len(inputs) == 1 {
		return inputs[0].Text, err
	}
	return sharedctx.Sections(inputs), err
}

// inputsFrom returns the results of children. Those that have none come first, to
// be seen however many there are.
func inputsFrom(ctx context.Context, p *place, names []string) ([]sharedctx.Input, error) {
	var missing, results []sharedctx.Input
	for _, name := range names {
		outcome, err := p.outcomeOf(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case outcome.Status.Answered():
			results = append(results, sharedctx.InputOf(name, outcome))
		default:
			missing = append(missing, sharedctx.InputOf(name, outcome))
		}
	}
	return append(missing, results...), nil
}

func (g *group) briefFor(ctx context.Context, p *place, name string) (sharedctx.Brief, error) {
	brief, err := p.brief(ctx)
	if err != nil {
		return brief, err
	}
	brief = brief.With(g.charge)
	switch handoffs, err := g.handoffsAt(ctx, p); {
	case err != nil:
		return brief, err
	case len(handoffs) > 0:
		last := handoffs[len(handoffs)-1]
		asked, err := p.run.questionsFor(ctx, logid.Child(p.path, name), p.run.header.Turn)
		return brief.HandedOver(last.From, last.Note, asked...), err
	case g.heldBy(p) != "":
		return brief, nil
	}
	m := g.member(name)
	needs := m.needs
	if m == g.supervisor {
		needs = g.roles
	}
	if needs, _, err = g.standIns(ctx, p, needs); err != nil {
		return brief, err
	}
	inputs, err := inputsFrom(ctx, p, needs)
	brief.Inputs = append(inputs, brief.Inputs...)
	return brief, err
}

func failedFast(path string, err error) error {
	return fmt.Errorf("%w: %s: %w", runlog.ErrFailFast, path, err)
}
