package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A Decision answers a [memory.Approval]. The zero value denies it.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"` // the model reads it if the call is denied
}

// A ruling is a decision as it is stored. Rulings have a log of their own, so that
// one can be made at any time, by any process.
type ruling struct {
	Call string `json:"call"`
	Decision
}

// callOf identifies what a person was shown, so that a decision covers nothing else.
func callOf(a memory.Approval) string {
	shown := string([]rune(a.Tool + " " + a.Arguments)) // as a store would return it
	return fmt.Sprintf("%s %x", a.Key, sha256.Sum256([]byte(shown)))
}

func rulingsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "decisions") }

// Decide saves a decision, which takes effect when the run goes on. A call is
// decided once: a different second decision is an error.
func Decide(ctx context.Context, store memory.Store, approval memory.Approval, d Decision) error {
	var earlier *ruling
	rulings := journal.New(journal.Place{Store: store, Log: rulingsOf(approval.Log), Remote: true}, func(r ruling) {
		if r.Call == callOf(approval) {
			earlier = &r
		}
	})
	return rulings.Update(ctx, func() (*ruling, error) {
		switch {
		case approval.Key == "":
			return nil, errors.New("the approval names no call")
		case earlier == nil:
			return &ruling{callOf(approval), d}, nil
		case earlier.Approve != d.Approve:
			return nil, fmt.Errorf("the call %s has already been decided the other way", approval.Key)
		}
		return nil, nil
	})
}

// Decide saves a decision on one of the session's approvals. Resume goes on from it.
func (s *Session) Decide(ctx context.Context, approval memory.Approval, d Decision) error {
	return Decide(ctx, s.seat.Store, approval, d)
}

// checkApproval reports whether a call has been decided, and fails its job if it was denied.
func (s *Session) checkApproval(ctx context.Context, j *job, waiting *pause) (decided bool, err error) {
	rulings, err := journal.All[ruling](ctx, s.seat.Store, rulingsOf(s.seat.Log))
	if err != nil {
		return false, err
	}
	approval := memory.Approval{Log: s.seat.Log, Key: j.call.Key, Tool: j.call.Name, Arguments: string(j.call.Arguments)}
	call := callOf(approval)
	at := slices.IndexFunc(rulings, func(r ruling) bool { return r.Call == call })
	switch {
	case at < 0:
		waiting.approvals = append(waiting.approvals, approval)
		s.announce(Event{Kind: ApprovalNeeded, Tool: approval.Tool, Text: approval.Arguments, Approval: &approval})
	case rulings[at].Approve:
	case rulings[at].Reason == "":
		j.err = errors.New("a person denied this call")
	default:
		j.err = errors.New("a person denied this call: " + rulings[at].Reason)
	}
	return at >= 0, nil
}
