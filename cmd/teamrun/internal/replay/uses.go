package replay

import (
	"maps"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

const (
	leastPhrases = 6    // that a reply shares with a text if it uses it
	servedShare  = 0.75 // of those, which a prompt shows if it serves the use
)

// A use is the phrases that a reply takes from the one earlier text in which they first appeared.
type use struct {
	phrases []phrase
	own     bool // the model wrote that text
}

// borrowings are what the replies of a script use, and where it can be read again.
type borrowings struct {
	uses    [][]use     // of each step
	used    phraseSet   // by any
	results []reference // in order
}

// A reference is a call, with the used phrases that its result holds.
type reference struct {
	*call
	step  int
	holds phraseSet
}

// borrowings finds the uses of each step. The instructions and the task are not used, since they always stay.
func (s *script) borrowings() *borrowings {
	type origin struct{ own, pinned bool } // one for each text
	first := map[phrase]*origin{}
	meet := func(phrases phraseSet, text origin) {
		for p := range phrases {
			if first[p] == nil {
				first[p] = &text
			}
		}
	}
	meet(phrasesOf(s.system+"\n"+s.steps[0].said[0]), origin{pinned: true})

	b := &borrowings{uses: make([][]use, len(s.steps)), used: phraseSet{}}
	for i, step := range s.steps {
		for _, text := range step.said {
			meet(phrasesOf(text), origin{})
		}
		reply, taken := phrasesOf(written(step.text, step.toolCalls())), map[*origin][]phrase{}
		for p := range reply {
			taken[first[p]] = append(taken[first[p]], p)
		}
		for from, phrases := range taken {
			if from != nil && !from.pinned && len(phrases) >= leastPhrases {
				b.add(i, use{phrases, from.own})
			}
		}
		meet(reply, origin{own: true})
		for _, c := range step.calls {
			result := phrasesOf(c.result)
			meet(result, origin{})
			b.results = append(b.results, reference{c, i, result})
		}
	}
	for i := range b.results {
		b.results[i].holds = b.usedOf(b.results[i].holds)
	}
	return b
}

func (b *borrowings) add(step int, u use) {
	b.uses[step] = append(b.uses[step], u)
	for _, p := range u.phrases {
		b.used[p] = true
	}
}

// usedOf returns those of the phrases that some step uses.
func (b *borrowings) usedOf(phrases phraseSet) phraseSet {
	used := phraseSet{}
	for p := range phrases {
		if b.used[p] {
			used[p] = true
		}
	}
	return used
}

// source returns the call before a step whose result holds most of the phrases, and
// of those the shortest. It passes over some calls, and is nil if no other will do.
func (b *borrowings) source(step int, wanted []phrase, except []*call) *call {
	var best *call
	most := 0
	for _, r := range b.results {
		if r.step >= step || slices.Contains(except, r.call) {
			continue
		}
		held := len(wanted) - len(r.holds.lacks(wanted))
		if held > most || held > 0 && held == most && len(r.result) <= len(best.result) {
			best, most = r.call, held
		}
	}
	return best
}

func (set phraseSet) lacks(wanted []phrase) []phrase {
	return slices.DeleteFunc(slices.Clone(wanted), func(p phrase) bool { return set[p] })
}

// A reader tells what prompts show of a script's uses. It reads each message once.
type reader struct {
	*borrowings
	read map[*llm.Message]phraseSet
}

// check scores a prompt against the uses of a step. It also returns what the prompt
// lacks of those that it does not serve, unless the model wrote them.
func (r *reader) check(req *llm.Request, step int) (results, own Served, lacking []phrase) {
	if len(r.uses[step]) == 0 {
		return results, own, nil
	}
	shown := phraseSet{}
	for _, m := range req.Messages {
		if r.read[m] == nil {
			r.read[m] = r.usedOf(phrasesOf(written(m.Text, m.Calls)))
		}
		maps.Copy(shown, r.read[m])
	}
	for _, u := range r.uses[step] {
		tally := &results
		if u.own {
			tally = &own
		}
		tally.Uses++
		if absent := shown.lacks(u.phrases); float64(len(absent)) <= (1-servedShare)*float64(len(u.phrases)) {
			tally.Shown++
		} else if !u.own {
			lacking = append(lacking, absent...)
		}
	}
	return results, own, lacking
}
