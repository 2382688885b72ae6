package search

import (
	"context"
	"math"
)

// A passage gains from the matches around it, since an answer often lacks the
// words of the question before it, and a function's body those of its name.
const (
	shareOnward, shareBack = 0.5, 0.3 // of a match's score, for the passage just after it and just before it
	halvingWords           = 50       // in between, at which that share is half
	fullWords              = 12       // a passage with fewer, such as "ok", gains less
	maxNeighbours          = 8        // on each side
)

// spread returns what the passages near the matches gain from them.
func (s *searcher) spread(ctx context.Context, matches []passage, scores map[place]float64) (map[place]float64, error) {
	gains := map[place]float64{}
	for _, match := range matches {
		for step, share := range map[int]float64{1: shareOnward, -1: shareBack} {
			near, err := s.neighbours(ctx, match.place, step)
			if err != nil {
				return nil, err
			}
			between := 0
			for _, p := range near {
				nearness := math.Exp2(-float64(between) / halvingWords)
				gains[p.place] += share * scores[match.place] * nearness * min(1, float64(p.words)/fullWords)
				between += p.words
			}
		}
	}
	return gains, nil
}

// neighbours returns the passages after a place, or with a step of -1 before it, the nearest first.
func (s *searcher) neighbours(ctx context.Context, of place, step int) ([]passage, error) {
	var near []passage
	for _, n := range []int{of.pos / pageEntries, of.pos/pageEntries + step} {
		page, err := s.page(ctx, n)
		if err != nil {
			return nil, err
		}
		i, found := findPassage(page, of)
		if found || step < 0 {
			i += step
		}
		for ; 0 <= i && i < len(page) && page[i].pos < s.Before; i += step {
			near = append(near, page[i])
			if len(near) == maxNeighbours {
				return near, nil
			}
		}
	}
	return near, nil
}
