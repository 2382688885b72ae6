package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/schedule"
)

// A Condition says whether a member is to run. If it fails, so does the member.
type Condition func(ctx context.Context, step Step) (bool, error)

// If returns the condition that test holds for the result of a role, which the member
// must need. It does not hold if that role was left out.
func If[T any](role string, test func(T) bool) Condition {
	return func(_ context.Context, step Step) (bool, error) {
		if slices.Contains(step.Omitted, role) {
			return false, nil
		}
		result, err := ResultOf[T](step, role)
		return err == nil && test(result), err
	}
}

// checkConditions refuses a When on a member that runs whenever another asks it to.
func checkConditions(cfg *Config) error {
	asked := map[string]bool{}
	for _, m := range cfg.everyone() {
		for _, role := range slices.Concat(m.Delegates, m.Handoffs) {
			asked[role] = true
		}
	}
	for _, m := range cfg.everyone() {
		switch {
		case m.When == nil:
		case m == cfg.Supervisor:
			return errors.New("the supervisor always runs, so it takes no condition")
		case asked[m.Role]:
			return fmt.Errorf("%s runs when it is sent a brief or handed the conversation, so it takes no condition", m.Role)
		}
	}
	return nil
}

// branch returns the report of a member that does not run, or nil if p does. The
// choice is logged, so that a resume takes the same branch whatever has changed.
func (p *place) branch(ctx context.Context) (*report, error) {
	if p.parent == nil {
		return nil, nil
	}
	g, isMember := p.parent.node.(*group)
	if !isMember || !g.branches {
		return nil, nil
	}
	m := g.member(p.name)
	if f, ok := m.node.(*fanOut); ok && f.from != "" {
		source, err := p.parent.outcomeOf(ctx, f.from)
		if err != nil {
			return nil, err
		}
		if source.Status == memory.Omitted {
			return p.omit(ctx)
		}
	}
	if m.when == nil {
		return nil, nil
	}

	choiceLog := logid.Bookkeeping(memory.LogID{Run: p.run.id, Agent: logid.InTurn(p.run.header.Turn, p.path)}, "when")
	choices, err := journal.All[bool](ctx, p.run.store, choiceLog)
	if err != nil {
		return nil, err
	}
	if len(choices) == 0 {
		step, err := p.step(ctx)
		if err != nil {
			return nil, err
		}
		runs, err := callWithin(ctx, m.timeout, step, m.when)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			return p.conclude(ctx, memory.Failed, "", fmt.Errorf("its condition failed: %w", err))
		}
		if err := journal.Append(ctx, p.run.store, choiceLog, runs); err != nil {
			return nil, err
		}
		choices = append(choices, runs)
	}
	if choices[0] {
		return nil, nil
	}
	return p.omit(ctx)
}

// omit logs that a member is left out, once.
func (p *place) omit(ctx context.Context) (*report, error) {
	outcome, err := p.parent.outcomeOf(ctx, p.name)
	if err != nil {
		return nil, err
	}
	if outcome.Status == memory.Omitted {
		return &report{Report: schedule.Report{Status: memory.Omitted}}, nil
	}
	return p.conclude(ctx, memory.Omitted, "", nil)
}

// standIns divides some members into those that are there and those that were left out. If
// all were left out, those that they need stand in for them, so that a sequence closes up.
func (g *group) standIns(ctx context.Context, p *place, roles []string) (present, omitted []string, _ error) {
	if !g.branches {
		return roles, nil, nil
	}
	for _, role := range roles {
		outcome, err := p.outcomeOf(ctx, role)
		switch {
		case err != nil:
			return nil, nil, err
		case outcome.Status == memory.Omitted:
			omitted = append(omitted, role)
		default:
			present = append(present, role)
		}
	}
	if present != nil {
		return present, omitted, nil
	}
	seen := map[string]bool{}
	for _, role := range omitted {
		earlier, err := g.standInsFor(ctx, p, role)
		if err != nil {
			return nil, nil, err
		}
		for _, standIn := range earlier {
			if !seen[standIn] {
				seen[standIn] = true
				present = append(present, standIn)
			}
		}
	}
	return present, omitted, nil
}

// standInsFor returns the members whose results one that was left out would have had. They
// are remembered, or each link of a chain that was left out would read all those before it.
func (g *group) standInsFor(ctx context.Context, p *place, role string) ([]string, error) {
	path := logid.Child(p.path, role)
	if known, ok := p.run.standIns.lookUp(path); ok {
		return known, nil
	}
	found, _, err := g.standIns(ctx, p, g.members[role].after)
	return p.run.standIns.get(path, func() ([]string, error) { return found, err })
}
