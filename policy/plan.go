package policy

// Usual sizes, in tokens, for weighing a plan before it is carried out.
const (
	stubTokens    = 30  // what a dropped part leaves in its place, or a folded turn in the record
	summaryTokens = 400 // a model's summary
)

// A Plan says what leaves the prompt: the turns before a cut, single parts, or both.
// A turn whose parts all go is folded into an episode. In any other, a part that
// goes leaves a stub with a handle in its place.
type Plan struct {
	Fold    int     // turns before this index leave the prompt
	StandIn StandIn // what takes their place
	Prune   int     // before this index, results that stay shrink to a stub with a handle

	// Parts overrides the cuts, in any turn before [Situation.Foldable].
	Parts map[PartID]Fate

	// IgnoreCritical folds and prunes turns that are marked critical too.
	IgnoreCritical bool
}

// A Fate is what becomes of a part.
type Fate int

// The fates.
const (
	Keep Fate = iota
	Drop
	// Dedupe keeps only the lines of a result that set it apart from the later result most like it.
	Dedupe
)

// A StandIn is what the prompt shows in place of folded turns.
type StandIn int

// The stand-ins.
const (
	// Marker says only how much left the prompt, and how to recall it.
	Marker StandIn = iota
	// Notes is the runtime's own record: a line for each call, and the paths and ids met.
	Notes
	// Summary adds a model's summary to the notes.
	Summary
	// Digest is like Summary, but gives topic, goal, progress, decisions and open items.
	Digest
)

// Touches reports whether p applies to a turn that is before its cut.
func (p Plan) Touches(t Turn) bool {
	switch {
	case t.Pinned, t.Critical && !p.IgnoreCritical:
		return false
	case t.Dialogue && p.StandIn != Marker:
		return t.IsAction()
	}
	return true
}

// FateOf returns what p does with a part of a turn that it touches.
func (p Plan) FateOf(id PartID) Fate {
	if fate, ok := p.Parts[id]; ok {
		return fate
	}
	if id.Turn < p.Fold || id.Turn < p.Prune && id.Kind == Result {
		return Drop
	}
	return Keep
}

// Folds reports whether the turn at an index leaves the prompt altogether.
func (p Plan) Folds(at int, t Turn) bool {
	_, folds := p.effectOn(at, &t)
	return folds
}

// Frees returns about how many tokens leave the prompt under p.
func (s Situation) Frees(p Plan) int {
	freed := 0
	for at := range s.Turns {
		freed += s.freesAt(p, at)
	}
	return freed
}

func (s Situation) freesAt(p Plan, at int) int {
	freed, _ := p.effectOn(at, &s.Turns[at])
	return freed
}

// effectOn returns how many tokens of the turn at an index leave the prompt, and whether the turn itself does.
func (p Plan) effectOn(at int, t *Turn) (freed int, folds bool) {
	if !p.Touches(*t) {
		return 0, false
	}
	folds = true
	for i := range t.Parts {
		part := &t.Parts[i]
		fate := p.FateOf(part.ID)
		folds = folds && fate == Drop
		switch fate {
		case Drop:
			freed += max(0, part.Tokens-stubTokens)
		case Dedupe:
			freed += max(0, part.Repeated-stubTokens)
		case Keep:
		}
	}
	if len(t.Parts) == 0 {
		folds = at < p.Fold
	}
	if folds && (!t.Dialogue || p.StandIn == Marker) {
		return t.Tokens, true
	}
	return freed, false
}

// FoldToTarget returns p with its cut moved on as far as it takes to reach the target.
func (s Situation) FoldToTarget(p Plan) Plan {
	return s.moveToTarget(p, func(p *Plan) *int { return &p.Fold })
}

// moveToTarget moves one of p's cuts on until the request is within the target.
func (s Situation) moveToTarget(p Plan, cutOf func(*Plan) *int) Plan {
	cut := cutOf(&p)
	for tokens := s.Tokens - s.Frees(p); tokens > s.Target && *cut < s.Foldable; {
		at := *cut
		tokens += s.freesAt(p, at)
		*cut++
		tokens -= s.freesAt(p, at)
	}
	return p
}

// CutKeeping returns the largest cut that keeps turns that weigh at least amount.
func (s Situation) CutKeeping(amount int, weigh func(Turn) int) int {
	cut := len(s.Turns)
	for ; cut > 0 && amount > 0; cut-- {
		amount -= weigh(s.Turns[cut-1])
	}
	return min(cut, s.Foldable)
}
