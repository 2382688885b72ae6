package policy

// Planner returns the strategy that a resolved c asks for, or nil for [Off].
func (c Config) Planner() Strategy {
	summary := Summary
	if c.ConversationCompaction {
		summary = Digest
	}
	switch c.Strategy {
	case Smart:
		return smart{summary}
	case Truncate:
		return foldOldest{Truncate, Plan{IgnoreCritical: true}}
	case NonDestructive:
		return foldOldest{NonDestructive, Plan{}}
	case Summarize:
		return foldOldest{Summarize, Plan{StandIn: Summary}}
	case SlidingWindow:
		return slidingWindow{c.WindowMessages}
	case PruneTools:
		return pruneTools{}
	case Conversation:
		return conversation{c.ConversationMinRatio, smart{summary}}
	}
	return c.Custom
}

// foldOldest serves the strategies that differ only in what stands in and what is spared.
type foldOldest struct {
	name string
	plan Plan
}

func (f foldOldest) Name() string { return f.name }

func (f foldOldest) Plan(s Situation) (Plan, error) { return s.FoldToTarget(f.plan), nil }

type slidingWindow struct{ messages int }

func (slidingWindow) Name() string { return SlidingWindow }

func (w slidingWindow) Plan(s Situation) (Plan, error) {
	p := Plan{IgnoreCritical: true, Fold: s.CutKeeping(w.messages, func(t Turn) int { return len(t.Turn) })}
	if s.Tokens-s.Frees(p) > s.Threshold {
		// The window's own messages are too large: it would slide at every step.
		p = s.FoldToTarget(p)
	}
	return p, nil
}

type pruneTools struct{}

func (pruneTools) Name() string { return PruneTools }

func (pruneTools) Plan(s Situation) (Plan, error) {
	return s.moveToTarget(Plan{}, func(p *Plan) *int { return &p.Prune }), nil
}

type conversation struct {
	minRatio float64
	fallback smart
}

func (conversation) Name() string { return Conversation }

func (c conversation) Plan(s Situation) (Plan, error) {
	p := s.FoldToTarget(Plan{StandIn: Digest})
	history := 0
	for _, turn := range s.Turns {
		history += turn.Tokens
	}
	if ratio(s.Frees(p)-summaryTokens, history) < c.minRatio {
		return c.fallback.Plan(s)
	}
	return p, nil
}
