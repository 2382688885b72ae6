package memory

import "github.com/agentteam/agentteam/llm"

// A Spend is what model calls used.
type Spend struct {
	llm.Usage
	Cost     float64 `json:"cost_usd,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"` // some call had no known price, so Cost is too low
}

// Add returns the sum of s and t.
func (s Spend) Add(t Spend) Spend {
	return Spend{s.Usage.Add(t.Usage), s.Cost + t.Cost, s.Unpriced || t.Unpriced}
}

// Totals sum up a log.
type Totals struct {
	Spend              Spend `json:"spend"`
	Steps              int   `json:"steps"`
	Compactions        int   `json:"compactions"`
	EmergencyTruncated bool  `json:"emergency_truncated,omitempty"`

	Reasons   Reasons `json:"reasons,omitzero"`    // of the compactions
	Refetches int     `json:"refetches,omitempty"` // results that were put aside and then fetched again
}

// A Status says where an agent, a team or a run stands.
type Status string

// The statuses.
const (
	Pending Status = "pending" // not started
	Running Status = "running" // started and not ended: at work, or its process died
	Done    Status = "done"
	Partial Status = "partial" // there is an answer, but some of the work is missing
	Failed  Status = "failed"
	Skipped Status = "skipped" // something it needs has failed
	Omitted Status = "omitted" // its condition left it out, so nothing is missing
	Paused  Status = "paused"  // it waits for an approval or for other agents
	Stopped Status = "stopped" // cancelled, or halted by a limit on the whole run
)

// Answered reports whether work with this status has a result that others can use.
func (s Status) Answered() bool { return s == Done || s == Partial }

// An Outcome says how work on a log ended. More entries may follow it.
type Outcome struct {
	Status    Status     `json:"status"`
	Output    string     `json:"output,omitempty"`
	Error     string     `json:"error,omitempty"`
	Totals    Totals     `json:"totals"`
	Approvals []Approval `json:"approvals,omitempty"`
	WaitsFor  string     `json:"waits_for,omitempty"` // if it is paused for someone other than its user

	// OutputIn is set only in a store, and in the place of Output. It names the log in which a team
	// keeps a long output that no one model wrote, such as a fan-out's. A team's Result has it whole.
	OutputIn string `json:"output_in,omitempty"`

	// Citations are the sources from hosted tools that the replies to the newest request draw on.
	Citations []llm.Citation `json:"citations,omitempty"`

	// In a team: the request that it is of, and the handoff that took the place of an answer.
	Origin    Origin    `json:"origin,omitzero"`
	TurnStart TurnStart `json:"turn_start,omitzero"`
	Handoff   *Handoff  `json:"handoff,omitempty"`
}

// An Approval is a tool call that waits for a person's decision, or for the answer to its question.
type Approval struct {
	Log       LogID  `json:"log"`
	Key       string `json:"key"` // the call's key
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"` // exactly what the tool would be given

	// Preview is the tool's account of what the call would do, such as a diff, if it gives one.
	Preview string `json:"preview,omitempty"`

	// Question is set if the tool has asked one, and Number counts the call's questions from 1.
	Question string `json:"question,omitempty"`
	Number   int    `json:"number,omitempty"`
	// WaitsFor is whom the tool names to decide or answer, if that is not the user.
	WaitsFor string `json:"waits_for,omitempty"`
}

// Need says what the call waits for, in words that follow its agent's name.
func (a Approval) Need() string {
	if a.Question != "" {
		return "waits for the answer to a question"
	}
	return "waits for approval to call " + a.Tool
}
