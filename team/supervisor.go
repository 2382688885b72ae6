package team

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

const (
	supervisorRole = "supervisor"

	answerInstructions   = "Write the team's answer from the members' results. Say plainly what is missing, if a member has no result."
	delegateInstructions = "You lead a team. Send its members precise briefs with the delegate tool, several at once where they do not depend on each other. When you have what you need, write the team's answer."
)

// supervisorFor returns a copy of a team's supervisor, with what its process asks of it.
func supervisorFor(cfg *Config, process string) *Member {
	s := *cmp.Or(cfg.Supervisor, &Member{})
	s.Role = cmp.Or(s.Role, supervisorRole)
	if process != Supervised {
		if s.Team == nil {
			s.Instructions = cmp.Or(s.Instructions, answerInstructions)
		}
		return &s
	}
	if s.Delegates == nil {
		for _, m := range cfg.Members {
			s.Delegates = append(s.Delegates, m.Role)
		}
	}
	s.Rules = append(slices.Clip(s.Rules), delegateInstructions)
	return &s
}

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

// newestRound returns the supervisor whose answer stands, or will.
func (g *group) newestRound(ctx context.Context, p *place) (string, error) {
	rounds, err := journal.All[string](ctx, p.run.store, roundsLog(p))
	return g.roundName(max(1, len(rounds))), err
}

// roundFor returns the supervisor that is to answer from the results of some members.
func (g *group) roundFor(ctx context.Context, p *place, answered []string) (string, error) {
	inputs, err := inputsFrom(ctx, p, answered)
	if err != nil {
		return "", err
	}
	at, err := appendOnce(ctx, p.run.store, roundsLog(p), sharedctx.Fingerprint(inputs))
	return g.roundName(at + 1), err
}

// roundInProgress returns the supervisor that has just ended, or that an earlier
// process left unfinished. Until it has answered, no member is tried again: it may
// be acting on their results, and a person may have approved that.
func (g *group) roundInProgress(ctx context.Context, p *place, ended map[string]memory.Status) (string, error) {
	if g.supervisor == nil {
		return "", nil
	}
	rounds, err := journal.All[string](ctx, p.run.store, roundsLog(p))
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
