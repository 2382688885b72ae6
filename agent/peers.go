package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// readBoard logs, as notes, the facts and results that peers have posted since the last step.
func (b *briefing) readBoard(ctx context.Context) error {
	team := b.host.Peers()
	if team == nil {
		return nil
	}
	for {
		results, facts, more, err := b.news(ctx, team)
		if err == nil && len(results)+len(facts) > 0 {
			err = b.logNews(ctx, team, results, facts)
		}
		if err != nil || !more {
			return err
		}
	}
}

func (b *briefing) logNews(ctx context.Context, team host.Peers, results []sharedctx.Post, facts []memory.Fact) error {
	var entries []memory.Entry
	known := b.log.Facts
	for _, fact := range facts {
		if !slices.Contains(known, fact) {
			known, entries = memory.WithFact(known, fact), append(entries, factEntry(fact))
		}
	}

	reader := sharedctx.Reader{Counter: b.gate.Counter, Tokens: cmp.Or(b.agent.config.Context.PeerTokens, sharedctx.ExcerptTokens(b.gate.Usable())), Knows: team.Knows}
	news, peers := reader.Read(results, b.log.Peers)
	peers.FactsRead += len(facts)

	entry := memory.Entry{Kind: memory.KindNote}
	if text := news.Text(); text != "" {
		entry = noteEntry(text)
	}
	entry.Peers = &peers
	return b.log.Append(ctx, append(entries, entry)...)
}
