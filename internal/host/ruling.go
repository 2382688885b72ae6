package host

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A Ruling is a person's decision as it is stored. Rulings have a log of their own, so that
// one can be made at any time, by any process.
type Ruling struct {
	Matter string `json:"call"` // from [MatterOf]
	Decision
	Withdrawn bool `json:"withdrawn,omitempty"` // by the agent, before anyone had decided
}

// A Decision converts to and from that of package agent.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"`
	Answer  string `json:"answer,omitempty"`
	Always  bool   `json:"always,omitempty"`
}

// RulingsOf returns the log of the rulings on an agent's calls.
func RulingsOf(log memory.LogID) memory.LogID { return logid.Bookkeeping(log, "decisions") }

// AllowancesOf returns the log of the tools that a run may call without approval.
func AllowancesOf(run string) memory.LogID {
	return logid.Bookkeeping(memory.LogID{Run: run}, "allowed")
}

// CallOf identifies what a person was shown, so that a decision covers nothing else.
func CallOf(a memory.Approval) string {
	shown := string([]rune(a.Tool + " " + a.Arguments)) // as a store would return it
	return fmt.Sprintf("%s %x", a.Key, sha256.Sum256([]byte(shown)))
}

// MatterOf is [CallOf] for a call, and tells each of its questions from the others.
func MatterOf(a memory.Approval) string {
	if a.Question == "" {
		return CallOf(a)
	}
	return fmt.Sprintf("%s %d %x", CallOf(a), a.Number, sha256.Sum256([]byte(a.Question)))
}

// Place returns the step and the number of the ruling's call, as in "3.1", and whether it is on a question of that call.
func (r Ruling) Place() (place string, onQuestion bool) {
	place, hashes, _ := strings.Cut(r.Matter[strings.LastIndexByte(r.Matter, '@')+1:], " ")
	return place, strings.Contains(hashes, " ")
}
