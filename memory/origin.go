package memory

import "github.com/agentteam/agentteam/llm"

// An Origin says which of a team's requests a member is working on. It is zero
// for a lone agent, and in a team's run that is no session until a handoff.
type Origin struct {
	Turn     int `json:"turn,omitempty"`     // of the session, from 1
	Handoffs int `json:"handoffs,omitempty"` // that came before, in this turn
}

// A Handoff passes a conversation to another member of a team.
type Handoff struct {
	To   string `json:"to"`
	Note string `json:"note,omitempty"`
}

// A TurnStart is where a log stood when a turn of a team's session reached it.
type TurnStart struct {
	Pos    int    `json:"pos"`
	Totals Totals `json:"totals"`
}

// StartOf returns where a turn began in the log or, if it has not, where it would.
func (v *View) StartOf(turn int) TurnStart {
	if v.Origin.Turn == turn {
		return v.TurnStart
	}
	return TurnStart{Pos: v.Len, Totals: v.Totals}
}

// takeUp notes that the entry begins work on a team's request.
func (v *View) takeUp(e *Entry) {
	if e.Origin.Turn != v.Origin.Turn && e.Kind != KindTask {
		v.TurnStart = TurnStart{Pos: e.Pos, Totals: v.Totals}
		v.Peers = Peers{FactsRead: v.Peers.FactsRead} // each turn has its own results
	}
	v.Origin = *e.Origin
}

// Since returns what has been added to some earlier totals.
func (t Totals) Since(earlier Totals) Totals {
	s, r := earlier.Spend, earlier.Reasons
	t.Spend.Usage = t.Spend.Usage.Add(llm.Usage{Input: -s.Input, Cached: -s.Cached, CacheWrite: -s.CacheWrite, Output: -s.Output})
	t.Spend.Cost -= s.Cost
	t.Steps -= earlier.Steps
	t.Compactions -= earlier.Compactions
	t.Refetches -= earlier.Refetches
	t.Reasons.Overflow -= r.Overflow
	t.Reasons.Threshold -= r.Threshold
	t.Reasons.Shared -= r.Shared
	t.Reasons.Working -= r.Working
	t.Reasons.Saving -= r.Saving
	return t
}
