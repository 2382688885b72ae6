package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// readBoard logs, as notes, the facts and results that peers have posted since the last step.
func (s *Session) readBoard(ctx context.Context) error {
	if s.seat.Board == nil {
		return nil
	}
	peers := s.log.Peers
	results, facts, err := s.seat.Board.News(ctx, peers)
	if err != nil || len(results)+len(facts) == 0 {
		return err
	}
	var entries []memory.Entry
	known := s.log.Facts
	for _, fact := range facts {
		if !slices.Contains(known, fact) {
			known, entries = memory.WithFact(known, fact), append(entries, factEntry(fact))
		}
	}

	var news memory.Peers
	room := cmp.Or(s.agent.config.Context.PeerTokens, min(2000, s.gate.Usable()/20)) - s.gate.Counter.Count(peers.Excerpts)
	for i, result := range results {
		if result.Author == s.seat.Log.Agent || s.seat.Knows(result.Author) {
			continue
		}
		if room -= s.gate.Counter.Count(result.Excerpt) + 1; room < 0 || peers.LeftOut > 0 {
			// Counting the rest without reading it keeps a large team's work linear.
			peers.LeftOut += len(results) - i
			news.LeftOut = peers.LeftOut
			break
		}
		news.Excerpts += result.Excerpt + "\n"
	}
	peers.Excerpts += news.Excerpts
	peers.ResultsRead += len(results)
	peers.FactsRead += len(facts)

	entry := memory.Entry{Kind: memory.KindNote}
	if text := news.Text(); text != "" {
		entry = noteEntry(text)
	}
	entry.Peers = &peers
	return s.log.Append(ctx, append(entries, entry)...)
}
