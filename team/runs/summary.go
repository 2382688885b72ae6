package runs

import (
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
)

// TeamLabel is the label that holds the name of a run's team, as people know it.
const TeamLabel = "team"

// A Summary is a run as scripts and clients see it: what teamrun prints with --json,
// and what a server answers with. They depend on these names.
type Summary struct {
	RunID     string        `json:"run_id"`
	Status    memory.Status `json:"status"`
	Output    string        `json:"output"`
	Error     string        `json:"error,omitempty"`
	Missing   []Gap         `json:"missing,omitempty"`
	Usage     Usage         `json:"usage"`
	Agents    []Agent       `json:"agents"`
	Approvals []Approval    `json:"approvals,omitempty"`
	Team      string        `json:"team,omitempty"`
	Scope     string        `json:"scope,omitempty"`
	Started   time.Time     `json:"started,omitzero"`

	Turn     int            `json:"turn,omitempty"`
	Holder   string         `json:"holder,omitempty"`
	Handoffs []team.Handoff `json:"handoffs,omitempty"`
	Earlier  []Summary      `json:"earlier,omitempty"` // the turns that were finished on the way to this one
}

// An Agent is where one agent of a run stands.
type Agent struct {
	Role               string          `json:"role"`
	Status             memory.Status   `json:"status"`
	Output             string          `json:"output"`
	Error              string          `json:"error"`
	Steps              int             `json:"steps"`
	Compactions        int             `json:"compactions"`
	CompactionReasons  []history.Cause `json:"compaction_reasons,omitempty"`
	FetchedAgain       int             `json:"fetched_again"`
	EmergencyTruncated bool            `json:"emergency_truncated"`
	Citations          []llm.Citation  `json:"citations,omitempty"`
	Usage              Usage           `json:"usage"`
}

// Usage is what model calls used.
type Usage struct {
	Input  int      `json:"input_tokens"`
	Cached int      `json:"cached_tokens"`
	Output int      `json:"output_tokens"`
	Cost   *float64 `json:"cost_usd"` // nil for an unknown price
}

// An Approval is a call that waits for a decision, or for the answer to its question.
type Approval struct {
	Key       string `json:"key"`
	Role      string `json:"role"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Preview   string `json:"preview,omitempty"`
	Question  string `json:"question,omitempty"`
	Number    int    `json:"number,omitempty"` // of the question, among those of its call
	WaitsFor  string `json:"waits_for,omitempty"`
}

// A Gap is a piece of work that has not ended done.
type Gap struct {
	Role   string        `json:"role"`
	Work   string        `json:"work,omitempty"`
	Status memory.Status `json:"status"`
	Error  string        `json:"error,omitempty"`
}

// Summarise returns the summary of a result.
func Summarise(run *team.Result) Summary {
	s := Summary{
		RunID: run.RunID, Status: run.Status, Output: run.Output, Error: run.Error, Usage: usageOf(run.Spend),
		Agents: make([]Agent, len(run.Agents)), Team: run.Labels[TeamLabel], Scope: run.Scope, Started: run.Started,
		Turn: run.Turn, Holder: run.Holder, Handoffs: run.Handoffs,
	}
	for _, turn := range run.Earlier {
		s.Earlier = append(s.Earlier, Summarise(turn))
	}
	for i, a := range run.Agents {
		s.Agents[i] = Agent{
			Role: a.Path, Status: a.Status, Output: a.Output, Error: a.Error, Steps: a.Totals.Steps,
			Compactions: a.Totals.Compactions, CompactionReasons: history.Causes(a.Totals), FetchedAgain: a.Totals.Refetches,
			EmergencyTruncated: a.Totals.EmergencyTruncated, Usage: usageOf(a.Totals.Spend), Citations: a.Citations,
		}
	}
	for _, gap := range run.Missing {
		s.Missing = append(s.Missing, Gap{Role: gap.Path, Work: gap.Work, Status: gap.Status, Error: gap.Error})
	}
	for _, a := range run.Approvals {
		s.Approvals = append(s.Approvals, approvalOf(a))
	}
	return s
}

func approvalOf(a memory.Approval) Approval {
	return Approval{
		Key: KeyOf(a), Role: logid.Path(a.Log.Agent), Tool: a.Tool, Arguments: a.Arguments,
		Preview: a.Preview, Question: a.Question, Number: a.Number, WaitsFor: a.WaitsFor,
	}
}

func usageOf(s memory.Spend) Usage {
	usage := Usage{Input: s.Input, Cached: s.Cached, Output: s.Output}
	if !s.Unpriced {
		usage.Cost = &s.Cost
	}
	return usage
}

// KeyOf returns an approval's key without the run's id, which goes without saying.
func KeyOf(a memory.Approval) string { return withoutRun(a.Log, a.Key) }

func withoutRun(log memory.LogID, callKey string) string {
	return strings.TrimPrefix(callKey, log.Run+"/")
}
