package episodic

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/memory"
)

// A candidate is a name that competes for a place in an episode.
type candidate struct {
	memory.Name
	trace, tokens int
	score         float64
	kept          bool
	implied       bool // a note or a longer name holds it, so it takes no room
}

// halfLife is the age, in log entries, at which a name counts for half.
const halfLife = 100

// candidates returns e's names in the order in which they were met, scored by use
// and recency for their size. It moves what e.Again says of them into their
// weights, and leaves there the names of earlier episodes.
func candidates(e *memory.Episode, later []*memory.Episode) (all []candidate, byText map[string]*candidate) {
	count := 0
	for _, trace := range e.Traces {
		count += len(trace.Names)
	}
	all, byText = make([]candidate, 0, count), make(map[string]*candidate, count)
	for i, trace := range e.Traces {
		for _, name := range trace.Names {
			all = append(all, candidate{Name: name, trace: i, tokens: guessName(name.Text)})
			byText[name.Text] = &all[len(all)-1]
		}
	}
	var earlier []memory.Name
	for _, name := range e.Again {
		if c := byText[name.Text]; c != nil {
			c.Weight, c.Last = c.Weight+name.Weight, max(c.Last, name.Last)
		} else {
			earlier = append(earlier, name)
		}
	}
	e.Again = earlier

	now := e.To
	for _, next := range later {
		now = next.To
	}
	score := func(c *candidate, weight, last int) {
		c.score = float64(min(weight, maxWeight)) / (1 + float64(max(0, now-last))/halfLife) / float64(utf8.RuneCountInString(c.Text)+8)
	}
	for i := range all {
		score(&all[i], all[i].Weight, all[i].Last)
	}
	for _, next := range later {
		for _, name := range next.Again {
			if c := byText[name.Text]; c != nil {
				score(c, c.Weight+name.Weight, name.Last)
			}
		}
	}
	return all, byText
}

// ranked returns the candidates best first, unless all of them fit room anyway.
func ranked(all []candidate, room int) []*candidate {
	order := make([]*candidate, len(all))
	for i := range all {
		order[i], room = &all[i], room-all[i].tokens
	}
	if room < 0 {
		slices.SortFunc(order, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	}
	return order
}

// choose marks the best candidates that there is room for.
func choose(order []*candidate, byText map[string]*candidate, traces []memory.Trace, room int) {
	for _, c := range order {
		c.implied = strings.Contains(traces[c.trace].Note, c.Text)
		c.kept = c.implied
	}
	imply := func(part string) {
		if c := byText[part]; c != nil && !c.implied {
			if c.kept {
				room += c.tokens
			}
			c.kept, c.implied = true, true
		}
	}
	for _, c := range order {
		if room <= 0 {
			return
		}
		if c.kept {
			continue
		}
		c.kept, room = true, room-c.tokens
		for at := range len(c.Text) { // a path or a dotted name shows its beginnings and its ends
			if c.Text[at] == '.' || c.Text[at] == '/' {
				imply(c.Text[:at])
				imply(c.Text[at+1:])
			}
		}
	}
}

// guessName estimates a name's tokens by its parts, which is much cheaper than counting
// them. It goes by characters, so that no script gets fewer names into the same room.
func guessName(name string) int {
	quarters, digits := 4+utf8.RuneCountInString(name)/5, 0
	for at := 1; at < len(name); at++ {
		switch c := name[at]; {
		case '0' <= c && c <= '9':
			if digits%3 == 0 {
				quarters += 6
			}
			digits++
			continue
		case c < '0' || c == '_' || c <= 'Z' && name[at-1] >= 'a':
			quarters += 4
		}
		digits = 0
	}
	return (quarters + 2) / 4
}
