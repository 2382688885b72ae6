// Package board is where a team's members leave the excerpts of their results
// and, under the shared policy, their facts.
package board

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
)

// A Board only grows, so a reader's place on it is a number. It is safe for concurrent use.
type Board struct {
	Name string // of its log

	journal *journal.Journal[host.BoardEntry]
	results []sharedctx.Post
	posted  map[string]int // the place of each author's newest result
	facts   []memory.Fact
	current []memory.Fact // the newest of each key
}

// New returns the board kept at a place.
func New(place journal.Place) *Board {
	b := &Board{Name: place.Log.Agent, posted: map[string]int{}}
	b.journal = journal.New(place, func(p host.BoardEntry) {
		if p.Result != nil {
			b.add(*p.Result)
		}
		if p.Fact != nil {
			b.facts, b.current = append(b.facts, *p.Fact), memory.WithFact(b.current, *p.Fact)
		}
	})
	return b
}

func (b *Board) add(r sharedctx.Post) {
	r.Line = &llm.Message{Text: r.Excerpt + "\n"}
	if at, ok := b.posted[r.Author]; ok {
		b.results = slices.Clone(b.results) // readers may hold the old ones
		b.results[at].Outdated = true
		r.Replaces = b.results[at].Line.Text
	}
	b.posted[r.Author] = len(b.results)
	b.results = append(b.results, r)
}

// PostResult adds a result, once however often it is asked. One that differs takes
// the place of its author's last, as when a resume completes a partial result.
func (b *Board) PostResult(ctx context.Context, r sharedctx.Post) error {
	return b.journal.Update(ctx, func() (*host.BoardEntry, error) {
		if at, ok := b.posted[r.Author]; ok && b.results[at].Excerpt == r.Excerpt {
			return nil, nil
		}
		return &host.BoardEntry{Result: &r}, nil
	})
}

// PostFact adds a fact, unless admit refuses the common facts as they would then stand.
func (b *Board) PostFact(ctx context.Context, f memory.Fact, admit func([]memory.Fact) error) error {
	return b.journal.Update(ctx, func() (*host.BoardEntry, error) {
		if err := admit(memory.WithFact(b.current, f)); err != nil {
			return nil, err
		}
		return &host.BoardEntry{Fact: &f}, nil
	})
}

// News returns what was posted after a reader's place. The caller must not change it.
func (b *Board) News(ctx context.Context, place memory.Peers) (results []sharedctx.Post, facts []memory.Fact, err error) {
	err = b.journal.Read(ctx, func() {
		results, facts = b.results[min(place.ResultsRead, len(b.results)):], b.facts[min(place.FactsRead, len(b.facts)):]
	})
	return results, facts, err
}
