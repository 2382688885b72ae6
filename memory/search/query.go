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

// phraseBonus multiplies the score of a passage that has the query word for word.
const phraseBonus = 2

// A query is the terms to look for, weighed by how rare they are in the logs that are searched.
type query struct {
	phrase    string // the query as typed, folded
	terms     []queryTerm
	meanWords float64 // of a passage
}

type queryTerm struct {
	term
	weight   float64
	postings map[*Index][]posting
}

// newQuery weighs terms in all the sources together, so that the scores of their passages compare.
func newQuery(ctx context.Context, text string, sources []Source) (*query, error) {
	var passages, words float64
	for _, s := range sources {
		passages, words = passages+float64(s.totals.passages), words+float64(s.totals.words)
	}
	q := &query{phrase: phraseOf(text), meanWords: max(1, words/max(1, passages))}
	for _, t := range queryTerms(text) {
		found, with := map[*Index][]posting{}, 0.0
		for _, s := range sources {
			postings, err := newest(ctx, s.Index, t.key, maxPostings, decodePostings)
			if err != nil {
				return nil, err
			}
			found[s.Index] = postings
			with += s.frequency(postings)
		}
		if with > 0 {
			q.terms = append(q.terms, queryTerm{t, weights[t.form] * rarity(with, passages), found})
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

// frequency returns how many passages have a term. One whose older postings were not read is taken to be as frequent there.
func (x *Index) frequency(postings []posting) float64 {
	with := float64(len(postings))
	if len(postings) == maxPostings {
		with *= float64(x.totals.entries) / float64(max(1, x.totals.entries-postings[0].pos))
	}
	return with
}

// rarity returns BM25's weight for a term that some of all passages have.
func rarity(with, all float64) float64 { return math.Log(1 + (max(all-with, 0)+0.5)/(with+0.5)) }

// match returns BM25's score for a term that is count times in a passage of some words.
func (q *query) match(t *queryTerm, count, words int) float64 {
	n, length := float64(count), float64(words)/q.meanWords
	return t.weight * n * (saturation + 1) / (n + saturation*(1-lengthPenalty+lengthPenalty*length))
}

// estimate scores the passages of a source, from the postings alone.
func (q *query) estimate(s Source) map[place]float64 {
	most := 0
	for _, t := range q.terms {
		most = max(most, len(t.postings[s.Index]))
	}
	scores := make(map[place]float64, most)
	for i := range q.terms {
		t, share := &q.terms[i], 1.0
		if len(t.postings[s.Index]) == maxPostings {
			share = commonWeight
		}
		for _, p := range t.postings[s.Index] {
			if p.pos < s.Before {
				scores[p.place] += share * q.match(t, p.count, p.words)
			}
		}
	}
	return scores
}

// score scores a passage from its text and what it gains from its neighbours. The more of the
// query's terms it has, the more that counts, and more again if it has the query word for word.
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
		score *= phraseBonus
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
