package team

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A supervisor answers from one set of results. When a resume has made up for a
// failure, the answer is written afresh in another round, by "supervisor@2". The
// rounds are logged as fingerprints of those results.

func roundsLog(p *place) memory.LogID { return logid.Bookkeeping(p.log(), "rounds") }

func (g *group) roundName(n int) string {
	if n == 1 {
		return g.supervisor.role
	}
	return g.supervisor.role + "@" + strconv.Itoa(n)
}

// roundFor returns the supervisor that is to answer from the results of some members.
func (g *group) roundFor(ctx context.Context, p *place, answered []string) (string, error) {
	inputs, err := inputsFrom(ctx, p, answered)
	if err != nil {
		return "", err
	}
	results := fingerprint(inputs)

	var rounds []string
	place := journal.Place{Store: p.run.team.store, Log: roundsLog(p), Remote: true}
	err = journal.New(place, func(seen string) { rounds = append(rounds, seen) }).Update(ctx, func() (*string, error) {
		if slices.Contains(rounds, results) {
			return nil, nil
		}
		return &results, nil
	})
	return g.roundName(slices.Index(rounds, results) + 1), err
}

// roundInProgress returns the supervisor that has just ended, or that an earlier
// process left unfinished. Until it has answered, no member is tried again: it may
// be acting on their results, and a person may have approved that.
func (g *group) roundInProgress(ctx context.Context, p *place, ended map[string]memory.Status) (string, error) {
	if g.supervisor == nil {
		return "", nil
	}
	rounds, err := journal.All[string](ctx, p.run.team.store, roundsLog(p))
	if err != nil || len(rounds) == 0 {
		return "", err
	}
	name := g.roundName(len(rounds))
	if _, ok := ended[name]; ok {
		return name, nil
	}
	outcome, err := p.outcomeOf(ctx, name)
	if err != nil || outcome.Status.Answered() || outcome.Status == memory.Failed {
		return "", err
	}
	return name, nil
}

// withStoredMembers adds to ended the members that an earlier process saw to.
func (g *group) withStoredMembers(ctx context.Context, p *place, ended map[string]memory.Status) (map[string]memory.Status, error) {
	all := make(map[string]memory.Status, len(g.roles)+1)
	maps.Copy(all, ended)
	for _, role := range g.roles {
		if _, ok := all[role]; !ok {
			outcome, err := p.outcomeOf(ctx, role)
			if err != nil {
				return nil, err
			}
			all[role] = outcome.Status
		}
	}
	return all, nil
}
