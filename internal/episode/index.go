package episode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/memory"
)

// A candidate is a name that competes for a place in an episode's index.
type candidate struct {
	memory.Name
	trace, order int
	score        float64
}

// halfLife is the age, in log entries, at which a name counts for half.
const halfLife = 100

// rank returns e's names, best first. It moves what e.Again says of them into
// their weights, and leaves there the names of earlier episodes.
func rank(e *memory.Episode, later []*memory.Episode) []candidate {
	var ranked []candidate
	at := map[string]int{}
	for i, trace := range e.Traces {
		for _, name := range trace.Names {
			if _, twice := at[name.Text]; !twice {
				at[name.Text] = len(ranked)
				ranked = append(ranked, candidate{Name: name, trace: i, order: len(ranked)})
			}
		}
	}
	var earlier []memory.Name
	for _, name := range e.Again {
		if i, ok := at[name.Text]; ok {
			ranked[i].Weight, ranked[i].Last = ranked[i].Weight+name.Weight, max(ranked[i].Last, name.Last)
		} else {
			earlier = append(earlier, name)
		}
	}
	e.Again = earlier

	now := e.To
	for _, next := range later {
		now = next.To
	}
	score := func(name memory.Name) float64 {
		return float64(min(name.Weight, maxWeight)) / (1 + float64(max(0, now-name.Last))/halfLife) / float64(len(name.Text)+8)
	}
	for i := range ranked {
		ranked[i].score = score(ranked[i].Name)
	}
	for _, next := range later {
		for _, name := range next.Again {
			if i, ok := at[name.Text]; ok {
				name.Weight += ranked[i].Weight
				ranked[i].score = score(name)
			}
		}
	}
	slices.SortFunc(ranked, func(a, b candidate) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return a.order - b.order
	})
	return ranked
}

// keepNames gives each trace its names among the best, in the order in which they
// were met, and removes the traces that have nothing left to say. It returns the
// names that need no room of their own, since a note or a longer name holds them.
func keepNames(e *memory.Episode, ranked []candidate, room int) (implied map[string]bool) {
	implied = make(map[string]bool, len(ranked))
	paid := make(map[string]int, len(ranked))
	kept := make([]*candidate, len(ranked))
	for i := range ranked {
		name := &ranked[i]
		if strings.Contains(e.Traces[name.trace].Note, name.Text) {
			implied[name.Text] = true
		}
		if !implied[name.Text] {
			if room <= 0 {
				continue
			}
			paid[name.Text] = guessName(name.Text)
			room -= paid[name.Text]
			eachPart(name.Text, func(part string) {
				if !implied[part] {
					implied[part], room = true, room+paid[part]
				}
			})
		}
		kept[name.order] = name
	}

	for i := range e.Traces {
		e.Traces[i].Names = nil
	}
	for _, name := range kept {
		if name != nil {
			e.Traces[name.trace].Names = append(e.Traces[name.trace].Names, name.Name)
		}
	}
	e.Traces = slices.DeleteFunc(e.Traces, func(t memory.Trace) bool { return t.Note == "" && t.Names == nil })
	return implied
}

// eachPart visits the beginnings and ends of a path or a dotted name.
func eachPart(name string, visit func(string)) {
	for at := range len(name) {
		if name[at] == '.' || name[at] == '/' {
			visit(name[:at])
			visit(name[at+1:])
		}
	}
}

// guessName estimates a name's tokens by its parts, which is much cheaper than counting them.
func guessName(name string) int {
	quarters, digits := 4+len(name)/5, 0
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
