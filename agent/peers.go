package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// readBoard logs, as notes, the facts and results that peers have posted since the last step.
func (b *briefing) readBoard(ctx context.Context) error {
	team := b.host.Peers()
	if team == nil {
		return nil
	}
	results, facts, err := b.news(ctx, team)
	if err != nil || len(results)+len(facts) == 0 {
		return err
	}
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
