package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/memory"
)

// An Approver decides on a call, or answers a tool's question, while the run waits. If it
// fails, the call waits for [Decide]; [ErrPaused] says so without a warning in the log.
type Approver func(ctx context.Context, approval memory.Approval) (Decision, error)

// Consult puts one agent's approvals to the approver, in the order in which their calls
// would run, and gives each decision to save. It returns how many were saved, and what went wrong.
func (approver Approver) Consult(ctx context.Context, waiting []memory.Approval, save func(context.Context, memory.Approval, Decision) error) (saved int, _ error) {
	var failures []error
	allowed := map[string]bool{}
	for _, approval := range waiting {
		if allowed[approval.Tool] && approval.Question == "" || ctx.Err() != nil {
			continue
		}
		err := host.Recovered(func() error {
			decision, err := approver(ctx, approval)
			if err != nil {
				return err
			}
			allowed[approval.Tool] = allowed[approval.Tool] || decision.Approve && decision.Always
			return save(ctx, approval, decision)
		})
		switch {
		case err == nil:
			saved++
		case ctx.Err() != nil, errors.Is(err, ErrPaused):
		case errors.Is(err, ErrNotWaiting): // another decision has allowed its tool meanwhile
		default:
			failures = append(failures, err)
		}
	}
	return saved, errors.Join(failures...)
}

// workAttended runs the loop, and again for as long as the approver lets it go on.
func (s *Session) workAttended(ctx context.Context, emit func(Event)) (*Result, error) {
	approver := s.agent.config.Approver
	asked := map[memory.Approval]bool{}
	for {
		result, err := s.loop.work(ctx, emit)
		if approver == nil || result.Status != memory.Paused {
			return result, err
		}
		var fresh []memory.Approval
		for _, approval := range result.Approvals {
			if !asked[approval] {
				asked[approval] = true
				fresh = append(fresh, approval)
			}
		}
		saved, failure := approver.Consult(s.loop.inbox.labelled(ctx), fresh, s.Decide)
		if failure != nil {
			s.loop.events.warn(fmt.Errorf("an approval stays undecided: %w", failure))
		}
		if saved == 0 {
			return result, err
		}
	}
}
