package policy

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// How many idle steps a part of a usual size is worth its place for.
const (
	wordsPatience  = 3 // the model's reasoning is soon overtaken, and a summary keeps its gist
	callPatience   = 5
	resultPatience = 12
	inUsePatience  = 72 // a result that the model has quoted, edited from or fetched again
	notePatience   = 60 // from the runtime or the user

	usualPartTokens = 500
	// A smaller part says no more than its line in the record would.
	slightTokens = 50
	// A result of which later ones repeat this share is superseded: only its own lines
	// stay, and for a shorter time.
	supersededShare    = 1.0 / 3
	supersededPatience = 0.4
	// The runtime's notes are summarised from this size on.
	maxNotesTokens = 3000
)

// smart keeps what the agent is working with. Each part of the history stays until it
// has lain unused for longer than its kind deserves, or until the room is needed.
type smart struct{ summary StandIn }

func (smart) Name() string { return Smart }

func (m smart) Plan(s Situation) (Plan, error) {
	p, _ := m.plan(s)
	return p, nil
}

// A candidate is a part that has not had its time yet, and goes only to make room.
type candidate struct {
	id        PartID
	unread    bool
	claim     claim
	staleness float64 // the share of its patience that is used up
}

// A claim is how strong a reason there is to keep a part.
type claim int

const (
	unused claim = iota
	inUse
	newest
)

// plan also returns the trade that the plan makes, if nothing forces it.
func (m smart) plan(s Situation) (Plan, trade) {
	p := Plan{StandIn: Notes, Parts: make(map[PartID]Fate, 3*s.Foldable)} // most turns have words, a call and a result
	recent := s.CutKeeping(s.Recent, func(t Turn) int { return t.Tokens })
	var kept []candidate
	forced := s.Tokens > s.Target
	for at, turn := range s.Turns[:s.Foldable] {
		if !p.Touches(turn) {
			continue
		}
		for _, part := range turn.Parts {
			c := candidate{id: part.ID, unread: part.Unread(), staleness: part.Idle / patience(part, turn)}
			switch {
			case at >= recent:
				c.claim = newest
			case c.staleness >= 1:
				p.Parts[part.ID] = Drop
				continue
			case superseded(part):
				p.Parts[part.ID] = Dedupe
			case isInUse(part):
				c.claim = inUse
			}
			if forced {
				kept = append(kept, c)
			}
		}
	}

	var best trade
	if forced {
		makeRoom(s, p, kept)
	} else if !s.Rewrites {
		var from int
		from, best = bestStart(s, p)
		maps.DeleteFunc(p.Parts, func(id PartID, _ Fate) bool { return id.Turn < from })
	}
	if losesMeaning(s, p) || s.Notes > maxNotesTokens {
		p.StandIn = m.summary
	}
	return p, best
}

func superseded(part Part) bool {
	return part.Repeated > 0 && float64(part.Repeated) >= supersededShare*float64(part.Tokens)
}

func isInUse(part Part) bool { return part.ID.Kind == Result && (part.Quoted || part.Refetched) }

// patience returns for how many idle steps a part is worth its place. A small part
// gets longer: it is cheap to carry, and fetching it again takes a whole step all the same.
func patience(part Part, turn Turn) float64 {
	own := float64(part.Tokens)
	steps := float64(resultPatience)
	switch {
	case !turn.IsAction():
		return notePatience
	case part.ID.Kind == Words:
		steps = wordsPatience
	case part.ID.Kind == Call:
		steps = callPatience
	case isInUse(part):
		steps = inUsePatience
	}
	if superseded(part) {
		own, steps = own-float64(part.Repeated), steps*supersededPatience
	}
	switch {
	case own < slightTokens:
		return min(steps, wordsPatience)
	case part.Refetched, part.Unread():
		return steps // it was fetched for something, and its size says nothing of that
	}
	return steps * math.Sqrt(usualPartTokens/(own+2*slightTokens))
}

// makeRoom has p drop further parts, those with the weakest claim first, until it
// reaches the target. Of what the model is using or has yet to use, no more goes than puts
// the next compaction some steps off, and the newest turns go only if it would come at once.
func makeRoom(s Situation, p Plan, kept []candidate) {
	const notAtOnce = 0.9 // of the threshold
	slices.SortStableFunc(kept, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.claim, b.claim), cmp.Compare(b.staleness, a.staleness))
	})
	tokens := s.Tokens - s.Frees(p)
	someStepsOff := s.Target + max(0, min(s.Threshold, s.Tokens)-s.Target)/2
	for _, c := range kept {
		switch {
		case tokens <= s.Target, c.claim != unused && tokens <= someStepsOff, c.claim == newest && tokens <= int(notAtOnce*float64(s.Threshold)):
			return
		case c.unread && tokens <= someStepsOff:
			continue
		}
		tokens += s.freesAt(p, c.id.Turn)
		p.Parts[c.id] = Drop
		tokens -= s.freesAt(p, c.id.Turn)
	}
}

// losesMeaning reports whether p drops something that only a summary can keep: anyone's
// words, or a result that the model has not acted on.
func losesMeaning(s Situation, p Plan) bool {
	for _, turn := range s.Turns[:s.Foldable] {
		for _, part := range turn.Parts {
			said := part.ID.Kind == Words && (part.Tokens > stubTokens || !turn.IsAction())
			if (said || part.Unread()) && p.FateOf(part.ID) == Drop {
				return true
			}
		}
	}
	return false
}
