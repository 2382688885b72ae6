package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/board"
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

	for _, result := range results {
		if result.Replaces != "" {
			peers.Excerpts = strings.Replace(peers.Excerpts, result.Replaces, "", 1)
		}
	}
	news := s.excerpts(results, peers)
	peers.Excerpts, peers.LeftOut = peers.Excerpts+news.Excerpts, max(peers.LeftOut, news.LeftOut)
	peers.ResultsRead += len(results)
	peers.FactsRead += len(facts)

	entry := memory.Entry{Kind: memory.KindNote}
	if text := news.Text(); text != "" {
		entry = noteEntry(text)
	}
	entry.Peers = &peers
	return s.log.Append(ctx, append(entries, entry)...)
}

// excerpts returns what the agent is to be told of some results, given what it has been told.
func (s *Session) excerpts(results []board.Result, told memory.Peers) (news memory.Peers) {
	counter := s.gate.Counter
	room := 0
	if told.LeftOut == 0 {
		room = cmp.Or(s.agent.config.Context.PeerTokens, min(1000, s.gate.Usable()/20)) - counter.Count(told.Excerpts)
	}
	var lines strings.Builder
	for i, result := range results {
		if result.Outdated || result.Author == s.seat.Log.Agent || s.seat.Knows(result.Author) {
			continue
		}
		if room -= counter.Message(result.Line); room < 0 {
			// Counting the rest without reading it keeps a large team's work linear.
			news.LeftOut = told.LeftOut + len(results) - i
			break
		}
		lines.WriteString(result.Line.Text)
	}
	news.Excerpts = lines.String()
	return news
}
