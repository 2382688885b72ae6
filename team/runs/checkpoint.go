package runs

import (
	"context"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A checkpoint is all that a numbering needs of the marks before a turn of a session. So
// whoever watches a late turn reads no more than for an early one.
type checkpoint struct {
	Count    int                `json:"count"`
	Turn     int                `json:"turn"`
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
	all := checkpoint{Turn: next.Turn, Cursors: n.cursors}
	open := maps.Clone(n.cursors)
	maps.DeleteFunc(open, func(log string, _ *cursor) bool { return all.closes(log) })
	if n.count-n.checkpoint.Count < len(open) {
		return nil
	}
	return &checkpoint{Count: n.count, Turn: next.Turn, Cursors: open, Patterns: n.rules.Patterns, Emails: n.rules.Emails}
}

// closes reports whether a log had come to its end by the checkpoint, which so has no cursor
// for it: it is an earlier turn's own, or was started by a member's call that has its result.
func (c *checkpoint) closes(log string) bool {
	if turn := logid.TurnOf(log); turn > 0 {
		return turn < c.Turn
	}
	member := memory.LogID{Agent: logid.Root(log)}
	key, caller := logid.StartedBy(member, log), c.Cursors[member.Agent]
	if key == "" || caller == nil || logid.StepOf(member, key) > caller.Step {
		return false
	}
	for _, open := range caller.Calls {
		if open.Key == withoutRun(member, key) {
			return false
		}
	}
	return true
}

func (n *numbering) restore(c *checkpoint) {
	n.checkpoint, n.count, n.cursors = *c, c.Count, map[string]*cursor{}
	for log, cursor := range c.Cursors {
		n.cursors[log] = cursor.clone()
	}
	n.addRules(c.Patterns, c.Emails)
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
