package runs

import (
	"context"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/team"
)

// A checkpoint is all that a numbering needs of the marks before a turn of a session. So
// whoever watches a late turn reads no more than for an early one.
type checkpoint struct {
	Count    int                `json:"count"`
	Cursors  map[string]*cursor `json:"cursors"`
	Patterns []string           `json:"patterns,omitempty"`
	Emails   bool               `json:"emails,omitempty"`
}

// checkpointFor returns the checkpoint that the next mark is to have, or nil. One that has many
// logs waits for as many marks, so that checkpoints never take more room than the marks do.
func (n *numbering) checkpointFor(next *mark) *checkpoint {
	if next.Turn == 0 || n.stage != team.RunFinished {
		return nil
	}
	c := &checkpoint{Count: n.count, Cursors: map[string]*cursor{}, Patterns: n.rules.Patterns, Emails: n.rules.Emails}
	for name, cursor := range n.cursors {
		if !closedBefore(next.Turn, name) {
			c.Cursors[name] = cursor
		}
	}
	if n.count-n.checkpointAt < len(c.Cursors) {
		return nil
	}
	return c
}

// closedBefore reports whether a log is an earlier turn's own, to which nothing is added any more.
func closedBefore(turn int, log string) bool {
	own := logid.TurnOf(log)
	return own > 0 && own < turn
}

// restore goes on from a mark's checkpoint.
func (n *numbering) restore(k *mark) {
	n.count, n.cursors = k.Before.Count, k.Before.Cursors
	n.checkpointAt, n.checkpointTurn = k.Before.Count, k.Turn
	n.addRules(k.Before.Patterns, k.Before.Emails)
}

// load reads the saved marks from the newest checkpoint on, or all if there is none.
func (n *numbering) load(ctx context.Context) error {
	var newestFirst []mark
	for k, err := range journal.Backward[mark](ctx, n.store, marksOf(n.runID)) {
		if err != nil {
			return err
		}
		newestFirst = append(newestFirst, k)
		if k.Before != nil {
			break
		}
	}
	for _, k := range slices.Backward(newestFirst) {
		n.apply(&k)
	}
	return nil
}
