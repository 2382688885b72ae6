package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// Limits that keep the cost of a query from growing with it or with the log.
const (
	maxTerms    = 64
	maxPostings = 4096 // of one term, the newest
)

// BM25's two parameters: how soon repeats of a term stop counting, and how much length counts against a passage.
const saturation, lengthPenalty = 1.2, 0.75

// weights say how much a match of each form counts. Openings and characters repeat what words say.
var weights = map[form]float64{word: 1, filler: 1, name: 1, opening: 0.3, character: 0.3}

// commonWeight is what counts at first of a term with more postings than are read.
// In full it would put any new passage with a few such terms above an old one
// that has them too, unseen, and a rare one besides.
const commonWeight = 0.25

// A query is the terms to look for, weighed by how rare they are in one log.
type query struct {
	phrase    string // the query as typed, folded
	terms     []queryTerm
	meanWords float64 // of a passage
}

type queryTerm struct {
	term
	weight   float64
	postings []posting
}

func (x *Index) newQuery(ctx context.Context, text string) (*query, error) {
	q := &query{phrase: phraseOf(text), meanWords: max(1, float64(x.totals.words)/float64(max(1, x.totals.passages)))}
	for _, t := range queryTerms(text) {
		postings, err := newest(ctx, x, t.key, maxPostings, decodePostings)
		if err != nil {
			return nil, err
		}
		if len(postings) > 0 {
			q.terms = append(q.terms, queryTerm{t, weights[t.form] * x.rarity(postings), postings})
		}
	}
	return q, nil
}

// queryTerms returns the distinct terms of a query, without its fillers unless it has nothing else.
func queryTerms(text string) []term {
	var telling, fillers []term
	for t := range (analyser{}).terms(text) {
		list := &telling
		if t.form == filler {
			list = &fillers
		}
		if len(*list) < maxTerms && !slices.Contains(*list, t) {
			*list = append(*list, t)
		}
	}
	if len(telling) == 0 {
		return fillers
	}
	return telling
}

// rarity returns BM25's weight for a term. One whose older postings were not read is taken to be as frequent there.
func (x *Index) rarity(postings []posting) float64 {
	all, with := float64(x.totals.passages), float64(len(postings))
	if len(postings) == maxPostings {
		with *= float64(x.totals.entries) / float64(max(1, x.totals.entries-postings[0].pos))
	}
	return math.Log(1 + (max(all-with, 0)+0.5)/(with+0.5))
}

// match returns BM25's score for a term that is count times in a passage of some words.
func (q *query) match(t *queryTerm, count, words int) float64 {
	n, length := float64(count), float64(words)/q.meanWords
	return t.weight * n * (saturation + 1) / (n + saturation*(1-lengthPenalty+lengthPenalty*length))
}

// estimate scores the passages that start before a position, from the postings alone.
func (q *query) estimate(before int) map[place]float64 {
	scores := map[place]float64{}
	for i := range q.terms {
		t, share := &q.terms[i], 1.0
		if len(t.postings) == maxPostings {
			share = commonWeight
		}
		for _, p := range t.postings {
			if p.pos < before {
				scores[p.place] += share * q.match(t, p.count, p.words)
			}
		}
	}
	return scores
}

// score scores a passage from its text and what it gains from its neighbours. The more of the
// query's terms it has, the more that counts, and double if it has the query word for word.
func (q *query) score(text string, gain float64, known analyser) float64 {
	counts := map[int64]int{}
	words := known.count(text, counts)
	score, has, all := gain, 0.0, 0.0
	for i, t := range q.terms {
		score += q.match(&q.terms[i], counts[t.key], words)
		all += weights[t.form]
		if counts[t.key] > 0 {
			has += weights[t.form]
		}
	}
	score *= 1 + has/all
	if strings.Contains(phraseOf(text), q.phrase) {
		score *= 2
	}
	return score
}

func phraseOf(text string) string {
	return strings.Trim(strings.Join(strings.Fields(strings.ToLower(text)), " "), "\"`")
}

// best returns the places by falling score, and the newest first of those that score alike.
func best(scores map[place]float64) []place {
	type scored struct {
		place
		score float64
	}
	all := make([]scored, 0, len(scores))
	for p, score := range scores {
		all = append(all, scored{p, score})
	}
	slices.SortFunc(all, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(b.pos-a.pos, a.start-b.start)
	})
	places := make([]place, len(all))
	for i := range all {
		places[i] = all[i].place
	}
	return places
}
