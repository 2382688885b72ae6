package gate

import (
	"fmt"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// A truncation goes well under the limit, so that the next step needs none, but
// leaves the history a fair part of the room that is not pinned.
const safeShare, leastFreeShare ratio.Ratio = 0.8, 0.6

// A Verdict is what came of a draft.
type Verdict struct {
	Compaction *memory.Entry // to be logged; nil if the view goes as it is
	Failure    error         // of the strategy; the compaction has made up for it
}

// Commit is the last of a compaction's three parts. It takes a summary for each
// assignment, "" where none could be had, and returns the one entry to log. What the
// plan left too large it truncates. The error is a [*policy.FitError].
func (d *Draft) Commit(summaries []string) (Verdict, error) {
	var recent, merged string
	for i, a := range d.Assignments {
		if a.merges {
			merged = summaries[i]
		} else {
			recent = summaries[i]
		}
	}
	if recent == "" {
		// A digest by rule knows only these turns, so it cannot replace earlier summaries.
		recent, d.leaving.absorbs = d.byRule(), false
	}
	if d.report.Reason == memory.ReasonSaving && d.leaving.standIn >= policy.Summary && recent == "" {
		return Verdict{}, nil // nothing presses, so nothing leaves without its summary
	}
	d.mergeOldest(d.merging, merged)
	d.addEpisode(d.leaving, recent)
	d.mergeOldest(d.toMerge(0), "")

	limit := d.limit()
	safe := max(safeShare.Of(limit), d.pinned+leastFreeShare.Of(limit-d.pinned))
	if d.size() > limit || d.failure != nil && d.size() > safe {
		d.squeeze(safe)
		d.report.Emergency = d.report.Emergency || d.failure != nil
	}
	if d.size() > limit {
		return Verdict{}, d.fitError(d.view, d.pinned)
	}
	if d.report.Emergency && d.failure == nil && !d.config.DisableAutoCompact {
		d.failure = fmt.Errorf("strategy %s left the request too large", d.strategy.Name())
	}
	return Verdict{d.entry(), d.failure}, nil
}

// entry returns the compaction to log, or nil if it would change nothing.
func (d *Draft) entry() *memory.Entry {
	if d.report.Folded+d.report.Clipped == 0 && (d.before.Tokens <= d.limit() || d.size() >= d.before.Tokens) {
		return nil
	}
	c := &memory.Compaction{Report: d.report, Episodes: d.episodes, Standing: d.standing, Gone: d.gone}
	c.Report.Before, c.Report.After = d.scale.real(d.before.Tokens), d.scale.real(d.size())
	for _, turn := range d.turns {
		if turn.Turn != nil {
			c.Turns = append(c.Turns, withUses(turn))
		}
	}
	return &memory.Entry{Kind: memory.KindCompaction, Compaction: c, Full: d.whole}
}
