package search

import (
	"context"
	"math"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// MaxHits is the most that a search returns.
const MaxHits = 64

const (
	maxMatches  = 2 * MaxHits // whose neighbours are looked at
	sureMatches = MaxHits / 4 // that are read, however much others gain from their neighbours
	maxRepeats  = 2000        // passed over because their text has come already
	leastShare  = 0.05        // of the best match's own score, below which a hit is noise
)

// A Hit is a passage that a search found.
type Hit struct {
	Entry      *memory.Entry
	Start, End int    // in the entry's text
	Text       string // with the escapes of JSON undone
}

// Search returns the passages that best match a query, the best first, as of the
// last [Index.Update]. It looks at the entries before a position. A passage needs only
// some of the query's words, and one whose text comes again is returned once.
func (x *Index) Search(ctx context.Context, text string, before int) ([]Hit, error) {
	q, err := x.newQuery(ctx, text)
	if err != nil {
		return nil, err
	}
	s := &searcher{Index: x, before: before, pages: map[int][]passage{}}
	estimates := q.estimate(before)
	matches, err := s.distinct(ctx, best(estimates), 2*MaxHits)
	if err != nil {
		return nil, err
	}
	gains, err := s.spread(ctx, matches, estimates)
	if err != nil {
		return nil, err
	}
	candidates, err := s.distinct(ctx, shortlist(matches, estimates, gains), MaxHits)
	if err != nil {
		return nil, err
	}
	hits, err := s.read(ctx, candidates)
	if err != nil {
		return nil, err
	}

	scores, known := map[place]float64{}, analyser{}
	for p, hit := range hits {
		if score := q.score(hit.Text, gains[p], known); score >= leastShare*estimates[matches[0].place] {
			scores[p] = score
		}
	}
	var ranked []Hit
	for _, p := range best(scores) {
		ranked = append(ranked, hits[p])
	}
	return ranked, nil
}

// shortlist orders the matches and their neighbours by how much they are worth reading.
func shortlist(matches []passage, estimates, gains map[place]float64) []place {
	worth := map[place]float64{}
	for p, gain := range gains {
		worth[p] = estimates[p] + gain
	}
	var sure []place
	for i, match := range matches {
		worth[match.place] = estimates[match.place] + gains[match.place]
		if i < sureMatches {
			sure = append(sure, match.place)
		}
	}
	return append(sure, best(worth)...)
}

// A searcher is one search, with the pages of passages that it has read.
type searcher struct {
	*Index
	before int
	pages  map[int][]passage
}

func (s *searcher) page(ctx context.Context, n int) ([]passage, error) {
	if page, ok := s.pages[n]; ok || n < 0 || n*pageEntries >= s.totals.entries {
		return page, nil
	}
	page, err := newest(ctx, s.Index, pageKey(n), math.MaxInt, decodePassages)
	s.pages[n] = page
	return page, err
}

func findPassage(page []passage, at place) (int, bool) {
	return slices.BinarySearchFunc(page, at, passage.compare)
}

// distinct returns the passages at the first places, up to limit. Of those with the same text it takes the first.
func (s *searcher) distinct(ctx context.Context, places []place, limit int) ([]passage, error) {
	var passages []passage
	seen := map[int]bool{}
	for _, at := range places[:min(len(places), limit+maxRepeats)] {
		page, err := s.page(ctx, at.pos/pageEntries)
		if err != nil {
			return nil, err
		}
		if i, ok := findPassage(page, at); ok && !seen[page[i].sum] {
			seen[page[i].sum] = true
			passages = append(passages, page[i])
		}
		if len(passages) == limit {
			break
		}
	}
	return passages, nil
}

// read takes the text of passages from the log.
func (s *searcher) read(ctx context.Context, passages []passage) (map[place]Hit, error) {
	hits, entries := map[place]Hit{}, map[int]*memory.Entry{}
	for _, p := range passages {
		if entries[p.pos] == nil {
			e, err := memory.At(ctx, s.store, s.log, p.pos)
			if err != nil {
				return nil, err
			}
			entries[p.pos] = e
		}
		if e := entries[p.pos]; e != nil {
			hits[p.place] = Hit{e, p.start, p.end, p.in(e.Text())}
		}
	}
	return hits, nil
}
