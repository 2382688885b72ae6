package agent

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A preamble keeps what every prompt starts with up to date: instructions, tools and facts.
type preamble struct {
	*state

	offered *toolset // to the model, at its last step
}

func (p *preamble) setup(loaded []*llm.ToolSpec) *memory.Setup {
	setup := p.agent.prompt
	setup.Model, setup.OutputReserve, setup.Tools = p.gate.Model, p.gate.Budget.OutputReserve, p.toolSpecs(loaded)
	return &setup
}

// logSetup logs the setup, if it is not the one in the log.
func (p *preamble) logSetup(ctx context.Context) error {
	old := p.log.Setup
	setup := p.setup(old.Tools)
	setup.Resized = setup.SamePrompt(old)
	facts, err := p.factEntries(slices.DeleteFunc(slices.Clone(setup.Facts), func(f memory.Fact) bool { return slices.Contains(old.Facts, f) }))
	if err != nil || setup.Resized && facts == nil && setup.Model.Window == old.Model.Window && setup.OutputReserve == old.OutputReserve {
		return err
	}
	return p.log.Append(ctx, append(facts, memory.Entry{Kind: memory.KindSetup, Setup: setup})...)
}

// offerCurrentTools logs a new setup if the tools are not those that the model was last offered.
func (p *preamble) offerCurrentTools(ctx context.Context) error {
	set := p.agent.followSources(ctx)
	if set == p.offered {
		return nil
	}
	p.offered = set
	return p.logSetup(ctx)
}
