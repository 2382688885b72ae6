package account

import (
	"context"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// Restore counts what the logs of a run say that it has spent and delegated. It
// leaves out the agents that calls started in the root's first steps.
func (a *Account) Restore(ctx context.Context, store memory.Store, run string, earlierSteps int) error {
	return a.restore(ctx, store, run, func(name string) bool {
		step := logid.FirstStep(name)
		return step == 0 || step > earlierSteps
	})
}

// RestoreBelow is [Account.Restore] for an account that [Account.Within] made for a log.
func (a *Account) RestoreBelow(ctx context.Context, store memory.Store, log memory.LogID) error {
	err := a.restore(ctx, store, log.Run, func(name string) bool { return name == log.Agent || strings.HasPrefix(name, log.Agent+"/") })
	delete(a.delegated, log.Agent) // it is not one of its own delegations
	return err
}

func (a *Account) restore(ctx context.Context, store memory.Store, run string, counts func(log string) bool) error {
	logs, err := store.Logs(ctx, run)
	if err != nil {
		return err
	}
	for _, name := range logs {
		if logid.IsBookkeeping(name) || !counts(name) {
			continue
		}
		outcome, err := memory.OutcomeOf(ctx, store, memory.LogID{Run: run, Agent: name})
		if err == nil {
			err = a.Count(ctx, name, outcome.Totals.Spend)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Count is [Account.Restore] for one agent, whose spending is known.
func (a *Account) Count(ctx context.Context, agent string, spent memory.Spend) error {
	if err := a.settle(ctx, agent, spent); err != nil || !logid.IsDelegated(agent) {
		return err
	}
	return a.journal.Update(ctx, func() (*posting, error) {
		if a.delegated[agent] {
			return nil, nil
		}
		return &posting{Agent: agent, Delegated: true}, nil
	})
}
