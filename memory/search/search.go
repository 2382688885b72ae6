package search

import (
	"cmp"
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
	maxRepeats  = 2000        // passed over because their text has come already, or may not be shown
	leastShare  = 0.05        // of the best match's own score, below which a hit is noise
)

// A Hit is a passage that a search found.
type Hit struct {
	Index      *Index // of its log
	Entry      *memory.Entry
	Start, End int    // in the entry's text
	Text       string // with the escapes of JSON undone

	score float64
}

// A Source is the part of a log that a search looks at.
type Source struct {
	*Index
	Before int // the position at which it ends
	// Shows reports whether the entry at a position may be found. If it is nil, all may.
	Shows func(ctx context.Context, pos int) (bool, error)
}

// Across returns the passages that best match a query, the best first, as of each
// source's last [Index.Update]. A passage needs only some of the query's words, and one
// whose text comes again is returned once, from the first source that has it.
func Across(ctx context.Context, text string, sources ...Source) ([]Hit, error) {
	q, err := newQuery(ctx, text, sources)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	var floor float64
	for _, source := range sources {
		s := &searcher{Source: source, pages: map[int][]passage{}}
		found, top, err := s.rank(ctx, q)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(hit Hit) bool {
			return slices.ContainsFunc(hits, func(have Hit) bool { return have.Text == hit.Text })
		})
		hits, floor = append(hits, found...), max(floor, leastShare*top)
	}
	hits = slices.DeleteFunc(hits, func(hit Hit) bool { return hit.score < floor })
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(len(hits), MaxHits)], nil
}

// rank returns the best passages of one source in order, and the own score of its best match.
func (s *searcher) rank(ctx context.Context, q *query) (ranked []Hit, top float64, err error) {
	estimates := q.estimate(s.Source)
	matches, err := s.distinct(ctx, best(estimates), maxMatches)
	if err != nil || len(matches) == 0 {
		return nil, 0, err
	}
	gains, err := s.spread(ctx, matches, estimates)
	if err != nil {
		return nil, 0, err
	}
	candidates, err := s.distinct(ctx, shortlist(matches, estimates, gains), MaxHits)
	if err != nil {
		return nil, 0, err
	}
	hits, err := s.read(ctx, candidates)
	if err != nil {
		return nil, 0, err
	}

	scores, known := map[place]float64{}, analyser{}
	for p, hit := range hits {
		scores[p] = q.score(hit.Text, gains[p], known)
	}
	for _, p := range best(scores) {
		hit := hits[p]
		hit.score = scores[p]
		ranked = append(ranked, hit)
	}
	return ranked, estimates[matches[0].place], nil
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
	Source
	pages map[int][]passage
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
		i, wanted := findPassage(page, at)
		wanted = wanted && !seen[page[i].sum]
		if wanted && s.Shows != nil {
			wanted, err = s.Shows(ctx, at.pos)
		}
		if err != nil {
			return nil, err
		}
		if wanted {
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
			hits[p.place] = Hit{Index: s.Index, Entry: e, Start: p.start, End: p.end, Text: p.in(e.Text())}
		}
	}
	return hits, nil
}
