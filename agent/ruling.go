package agent

import (
	"context"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// rule saves r unless the call has a ruling already, and returns the one that stands.
func rule(ctx context.Context, store memory.Store, approval memory.Approval, r host.Ruling) (host.Ruling, error) {
	r.Matter = host.MatterOf(approval)
	var standing host.Ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err != nil {
		return standing, err
	}
	err = rulings.Update(ctx, func() (*host.Ruling, error) {
		if standing.Matter != "" {
			return nil, nil
		}
		return &r, nil
	})
	return standing, err
}

// rulingsOn returns an agent's rulings, and keeps the one on an approval in standing. Those
// from before the call's step are left unread, so that a long session does not slow it.
func rulingsOn(ctx context.Context, store memory.Store, approval memory.Approval, standing *host.Ruling) (*journal.Journal[host.Ruling], error) {
	matter, step := host.MatterOf(approval), logid.StepOf(approval.Log, approval.Key)
	rulings := journal.New(journal.Place{Store: store, Log: host.RulingsOf(approval.Log), Remote: true}, func(saved host.Ruling) {
		if saved.Matter == matter {
			*standing = saved
		}
	})
	return rulings, rulings.SkipOld(ctx, func(saved host.Ruling) bool { return logid.StepOf(approval.Log, saved.Matter) < step })
}

// rulingOn returns what a person has decided or answered, or nil.
func rulingOn(ctx context.Context, store memory.Store, approval memory.Approval) (*Decision, error) {
	var standing host.Ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err == nil {
		err = rulings.Read(ctx, func() {})
	}
	if standing.Matter == "" {
		return nil, err
	}
	return new(Decision(standing.Decision)), err
}
