package agent

import (
	"context"

	"github.com/agentteam/agentteam/policy/gate"
)

// A compactor makes compactions, and writes the summaries that they and long results need.
type compactor struct {
	*state
	generator *generator
	inbox     *inbox
	meter     *meter
	events    *reporter

	summaries backoff
	share     int // that led to the compaction under way
}

// compact makes the compaction that is due, if one is: it has the gate plan it, writes
// the summaries, and logs the result.
func (c *compactor) compact(ctx context.Context, share int) error {
	level, draft, err := c.gate.Plan(&c.log.View, share)
	if err != nil {
		return err
	}
	c.events.announceLevel(level)
	if draft == nil {
		return nil
	}
	return c.carryOut(ctx, draft, share)
}

func (c *compactor) carryOut(ctx context.Context, draft *gate.Draft, share int) error {
	c.share = share
	defer func() { c.share = 0 }()
	summaries := make([]string, len(draft.Assignments))
	for i, assignment := range draft.Assignments {
		summaries[i] = c.summarise(ctx, assignment)
	}
	if err := ctx.Err(); err != nil {
		return err // and the compaction is not made without the summary that was interrupted
	}

	verdict, err := draft.Commit(summaries)
	if err != nil {
		return err
	}
	if verdict.Compaction != nil {
		verdict.Compaction.Share = share
		if err := c.log.Append(ctx, *verdict.Compaction); err != nil {
			return err
		}
	}
	c.events.announceVerdict(verdict)
	if len(summaries) == 0 {
		return nil
	}
	return c.inbox.fetchMail(ctx) // a summary takes a while
}
