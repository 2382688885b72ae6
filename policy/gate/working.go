package gate

import (
	"cmp"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

const (
	smartWorkingTokens = 20000
	rereadsToGrow      = 3
	actionsRemembered  = 4096
)

// rereads notices an agent that keeps fetching what was folded away, for which a
// small working memory is no saving.
type rereads struct {
	seen  map[uint64]int // an action's fingerprint, and where it was last taken
	count int
	limit int // the working limit, once it has grown
}

// SawAction is told of each call with its result, by a fingerprint of both.
func (g *Gate) SawAction(v *memory.View, fingerprint uint64) {
	r := &g.rereads
	if r.seen == nil || len(r.seen) >= actionsRemembered {
		r.seen = map[uint64]int{}
	}
	if pos, ok := r.seen[fingerprint]; ok {
		g.SawRecall(v, pos)
	}
	r.seen[fingerprint] = v.Len
}

// SawRecall is told that the agent has read the entry at pos again.
func (g *Gate) SawRecall(v *memory.View, pos int) {
	r, limit := &g.rereads, g.workingLimit(v)
	if limit == 0 || len(v.Episodes) == 0 || pos > v.Episodes[len(v.Episodes)-1].To {
		return
	}
	if r.count++; r.count >= rereadsToGrow {
		r.count, r.limit = 0, max(limit, min(limit*3/2, g.threshold(g.limit())))
	}
}

// baseWorkingLimit returns the working limit as configured, or 0 if there is none.
func (g *Gate) baseWorkingLimit() int {
	if g.config.Strategy == policy.Smart {
		return cmp.Or(g.config.WorkingTokens, smartWorkingTokens)
	}
	return g.config.WorkingTokens
}

// grownLimit returns the working limit if re-reading has been noticed, and otherwise 0.
func (g *Gate) grownLimit(v *memory.View) int { return max(g.rereads.limit, v.WorkingTokens) }

func (g *Gate) workingLimit(v *memory.View) int { return max(g.baseWorkingLimit(), g.grownLimit(v)) }
