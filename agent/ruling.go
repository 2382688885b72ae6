package agent

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A ruling is a decision as it is stored. Rulings have a log of their own, so that
// one can be made at any time, by any process.
type ruling struct {
	Call string `json:"call"`
	Decision
	Withdrawn bool `json:"withdrawn,omitempty"` // by the agent, before anyone had decided
}

// callOf identifies what a person was shown, so that a decision covers nothing else.
func callOf(a memory.Approval) string {
	shown := string([]rune(a.Tool + " " + a.Arguments)) // as a store would return it
	return fmt.Sprintf("%s %x", a.Key, sha256.Sum256([]byte(shown)))
}

// matterOf is [callOf] for a call, and tells each of its questions from the others.
func matterOf(a memory.Approval) string {
	if a.Question == "" {
		return callOf(a)
	}
	return fmt.Sprintf("%s %d %x", callOf(a), a.Number, sha256.Sum256([]byte(a.Question)))
}

func rulingsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "decisions") }

// rule saves r unless the call has a ruling already, and returns the one that stands.
func rule(ctx context.Context, store memory.Store, approval memory.Approval, r ruling) (ruling, error) {
	r.Call = matterOf(approval)
	var standing ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err != nil {
		return standing, err
	}
	err = rulings.Update(ctx, func() (*ruling, error) {
		if standing.Call != "" {
			return nil, nil
		}
		return &r, nil
	})
	return standing, err
}

// rulingsOn returns an agent's rulings, and keeps the one on an approval in standing. Those
// from before the call's step are left unread, so that a long session does not slow it.
func rulingsOn(ctx context.Context, store memory.Store, approval memory.Approval, standing *ruling) (*journal.Journal[ruling], error) {
	matter, step := matterOf(approval), logid.StepOf(approval.Log, approval.Key)
	rulings := journal.New(journal.Place{Store: store, Log: rulingsOf(approval.Log), Remote: true}, func(saved ruling) {
		if saved.Call == matter {
			*standing = saved
		}
	})
	return rulings, rulings.SkipOld(ctx, func(saved ruling) bool { return logid.StepOf(approval.Log, saved.Call) < step })
}

// rulingOn returns what a person has decided or answered, or nil.
func rulingOn(ctx context.Context, store memory.Store, approval memory.Approval) (*Decision, error) {
	var standing ruling
	rulings, err := rulingsOn(ctx, store, approval, &standing)
	if err == nil {
		err = rulings.Read(ctx, func() {})
	}
	if standing.Call == "" {
		return nil, err
	}
	return &standing.Decision, err
}
