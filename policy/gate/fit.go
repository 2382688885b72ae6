package gate

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// Why a compaction was made.
const (
	reasonOverflow  = "overflow"
	reasonThreshold = "threshold"
	reasonShared    = "shared budget"
	reasonWorking   = "working tokens"
	reasonSaving    = "saving"
)

// minRoom is the least that an agent needs, besides what is pinned, to see what it does.
const minRoom = 200

// A Verdict says what has to happen before the next request.
type Verdict struct {
	Level      policy.Level  // before any compaction
	Compaction *memory.Entry // to be logged; nil if the view can go as it is
	Failure    error         // of the strategy; the compaction has made up for it
}

// Fit decides whether the view must be compacted, and prepares the compaction.
// A share above zero is a size to get under if that can be done without an
// emergency. The error is a [*policy.FitError].
func (g *Gate) Fit(v *memory.View, share int, summarise Summariser) (Verdict, error) {
	if g.Off() {
		return Verdict{Level: policy.LevelNormal}, nil
	}
	s, reason := g.situation(v, share)
	level := policy.Ledger{Budget: g.Budget, Used: policy.Segments{History: g.scale.real(s.Tokens)}}.Level()
	if reason == "" {
		return Verdict{Level: level}, nil
	}
	limit, pinned := g.limit(), g.pinned(v)
	if s.Tokens > limit && pinned+minRoom > limit {
		return Verdict{}, g.fitError(v, pinned)
	}

	d := newDraft(g, v, s, pinned)
	var failure error
	if !g.config.DisableAutoCompact && !d.dropImages() {
		var plan policy.Plan
		if plan, failure = g.plan(s); failure == nil {
			d.follow(plan, summarise)
		}
	}
	// Four fifths of the limit, unless what is pinned would leave too little under that.
	safe := max(limit*4/5, pinned+(limit-pinned)*3/5)
	if d.size() > limit || failure != nil && d.size() > safe {
		d.squeeze(safe)
		d.report.Emergency = d.report.Emergency || failure != nil
	}
	if d.size() > limit {
		return Verdict{}, g.fitError(v, pinned)
	}
	if d.report.Emergency && failure == nil && !g.config.DisableAutoCompact {
		failure = fmt.Errorf("strategy %s left the request too large", g.strategy.Name())
	}
	return Verdict{level, d.entry(reason), failure}, nil
}

func (g *Gate) fitError(v *memory.View, pinned int) *policy.FitError {
	return &policy.FitError{Model: g.Model.Name, Limit: g.scale.real(g.limit()), Pinned: g.scale.real(pinned), Used: g.Ledger(v).Used}
}

// plan asks the strategy, which may be anyone's code.
func (g *Gate) plan(s policy.Situation) (p policy.Plan, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
		if err != nil {
			err = fmt.Errorf("strategy %s: %w", g.strategy.Name(), err)
		}
	}()
	s.Turns = slices.Clone(s.Turns)
	if p, err = g.strategy.Plan(s); err != nil {
		return p, err
	}
	if min(p.Fold, p.Prune) < 0 || max(p.Fold, p.Prune) > s.Foldable {
		return p, fmt.Errorf("its cuts (fold %d, prune %d) must be between 0 and %d", p.Fold, p.Prune, s.Foldable)
	}
	return p, nil
}

// repays asks an opportunist. One that panics is given the floor, and fails there or not.
func repays(strategy policy.Strategy, s policy.Situation) (yes bool) {
	defer func() { yes = yes || recover() != nil }()
	opportunist, ok := strategy.(policy.Opportunist)
	return ok && opportunist.Repays(s)
}

func (g *Gate) threshold(limit int) int {
	return min(limit, g.scale.counted(int(g.config.CompactThreshold*float64(g.Usable()))))
}

// foldable returns the place of the second newest action, or 0.
func foldable(turns []memory.Turn) int {
	for at, actions := len(turns)-1, 0; at > 0; at-- {
		if turns[at].IsAction() {
			if actions++; actions == 2 {
				return at
			}
		}
	}
	return 0
}

// situation measures the view, and says why it needs compacting, if it does.
func (g *Gate) situation(v *memory.View, share int) (s policy.Situation, reason string) {
	fixed := g.head(v) + g.count(v.Standing)
	s = policy.Situation{Tokens: fixed, Steps: v.Totals.Steps, Price: g.Model.Price}
	for _, e := range v.Episodes {
		s.Tokens += g.count(e.Message)
		if e.Provisional {
			s.Notes += g.count(e.Message)
			s.Unsummarised += e.Tokens
		}
	}
	s.Turns, s.Foldable = g.weighAll(v), foldable(v.Turns)
	working := 0
	for _, turn := range s.Turns {
		s.Tokens += turn.Tokens
		if turn.Pinned {
			fixed += turn.Tokens
		} else if !turn.Critical {
			working += turn.Tokens
		}
	}

	limit, workingLimit := g.limit(), g.workingLimit(v)
	s.Threshold, reason = g.threshold(limit), reasonThreshold
	if share > 0 && g.scale.counted(share) < s.Threshold {
		s.Threshold, reason = g.scale.counted(share), reasonShared
	}
	room := max(0, s.Threshold-fixed)
	s.Target, s.Recent = fixed+room/2, g.config.RecentTokens
	if grown := g.grownLimit(v); grown > 0 {
		s.Recent = max(s.Recent, grown/3)
	}
	s.Recent = min(s.Recent, room/3)
	if s.Tokens > limit*95/100 {
		s.Target = fixed + room/3
	}
	if workingLimit > 0 {
		s.Target = min(s.Target, s.Tokens-working+workingLimit/2)
		s.Recent = min(s.Recent, workingLimit/2)
	}

	switch {
	case s.Tokens > limit:
		return s, reasonOverflow
	case g.config.DisableAutoCompact:
		return s, ""
	case s.Tokens > s.Threshold:
		return s, reason
	case workingLimit > 0 && working > workingLimit:
		return s, reasonWorking
	case g.config.WorkingTokens == 0 && g.grownLimit(v) == 0 && repays(g.strategy, s):
		return s, reasonSaving
	}
	return s, ""
}
