package agent

import (
	"context"

	"github.com/agentteam/agentteam/memory/episodic"
	"github.com/agentteam/agentteam/policy/gate"
)

// compact makes the compaction that is due, if one is: it has the gate plan it, writes
// the summaries, and logs the result.
func (s *Session) compact(ctx context.Context, share int) error {
	level, draft, err := s.gate.Plan(&s.log.View, share)
	if err != nil {
		return err
	}
	s.announceLevel(level)
	if draft == nil {
		return nil
	}

	summaries := make([]string, len(draft.Assignments))
	for i, assignment := range draft.Assignments {
		summaries[i] = s.summarise(ctx, assignment)
	}
	if err := ctx.Err(); err != nil {
		return err // and the compaction is not made without the summary that was interrupted
	}

	verdict, err := draft.Commit(summaries)
	if err != nil {
		return err
	}
	if verdict.Compaction != nil {
		if err := s.log.Append(ctx, *verdict.Compaction); err != nil {
			return err
		}
	}
	s.announceVerdict(verdict)
	if len(summaries) == 0 {
		return nil
	}
	return s.fetchMail(ctx) // a summary takes a while
}

// effectOf says what the calls of a tool do, for the record that outlives them.
func (s *Session) effectOf(name string) episodic.Effect {
	switch tool := s.agent.tool(name); {
	case tool != nil && tool.MayChange():
		return episodic.Changes
	case tool != nil && tool.Idempotent, s.agent.config.hasOwnTool(name):
		return episodic.Reads
	}
	return episodic.Unknown
}

// noteRecalled is told of each entry of the agent's own log that a recall reads.
func (s *Session) noteRecalled(pos int) {
	if gate.PutAside(&s.log.View, pos) {
		s.broughtBack = append(s.broughtBack, pos)
	}
}
