package team

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/internal/longtext"
)

// A Result is where a run stands.
type Result struct {
	RunID string `json:"run_id"`
	// Status is Done, Partial, Failed or Paused. A run that a limit or a cancellation
	// stopped is Partial. [Load] gives Running for one that has not ended.
	Status memory.Status `json:"status"`
	Output string        `json:"output"`
	Error  string        `json:"error,omitempty"`
	// Missing is all the work that a partial or failed run has not done.
	Missing []Gap `json:"missing,omitempty"`

	Spend     memory.Spend      `json:"spend"`  // of all agents, across resumes
	Agents    []AgentResult     `json:"agents"` // in the team's order, each followed by those below it
	Approvals []memory.Approval `json:"approvals,omitempty"`

	// Turn is the number of a session's turn, of which all the rest speaks; zero outside a session.
	Turn int `json:"turn,omitempty"`
	// Holder is the member that the conversation was last handed to, in this turn or before.
	Holder   string    `json:"holder,omitempty"`
	Handoffs []Handoff `json:"handoffs,omitempty"`
	// Earlier has the turns that the same call finished first, because a message was waiting behind them.
	Earlier []*Result `json:"earlier,omitempty"`

	Task    string            `json:"task,omitempty"`
	Scope   string            `json:"scope,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Started time.Time         `json:"started"`
}

// An AgentResult is where one agent stands. A member that is a team, a fan-out or
// a review loop has one too, with its joint result and no spend of its own.
type AgentResult struct {
	Path string `json:"path"` // its role, after those of whatever it works within: "research/reader"
	memory.Outcome
}

// Answers returns the outputs that a user has yet to read: those of any earlier turns, and then this one's.
func (r *Result) Answers() (answers []string) {
	for _, turn := range append(slices.Clip(r.Earlier), r) {
		if turn.Output != "" {
			answers = append(answers, turn.Output)
		}
	}
	return answers
}

// Citations returns the sources that hosted tools found for any of the agents, each once and in the agents' order.
func (r *Result) Citations() (citations []llm.Citation) {
	seen := map[llm.Citation]bool{}
	for i := range r.Agents {
		for _, citation := range r.Agents[i].Citations {
			if !seen[citation] {
				seen[citation] = true
				citations = append(citations, citation)
			}
		}
	}
	return citations
}

// Agent returns the result at a path, or nil.
func (r *Result) Agent(path string) *AgentResult {
	if at := slices.IndexFunc(r.Agents, func(a AgentResult) bool { return a.Path == path }); at >= 0 {
		return &r.Agents[at]
	}
	return nil
}

// Load reads a run, or the newest turn of a session, from a store. It needs no team, and
// may be called while the run goes on.
func Load(ctx context.Context, store memory.Store, runID string) (*Result, error) {
	stored, err := readRun(ctx, store, runID)
	if err != nil {
		return nil, err
	}
	return resultOf(ctx, store, runID, stored)
}

func resultOf(ctx context.Context, store memory.Store, runID string, stored storedTurn) (*Result, error) {
	h, end := stored.Header, stored.ending()
	r := &Result{
		RunID: runID, Status: end.Status, Error: end.Error, Missing: end.Missing,
		Turn: h.Turn, Task: h.Task, Scope: h.Scope, Labels: maps.Clone(h.Labels), Started: h.Started,
	}
	var err error
	if r.Handoffs, r.Holder, err = stored.handoffs(ctx, store, runID); err != nil {
		return nil, err
	}
	agents, err := listAgents(ctx, store, runID, h)
	if err != nil {
		return nil, err
	}
	r.Agents = make([]AgentResult, 0, len(agents.paths))
	err = agents.each(ctx, r.Status, func(a *AgentResult, own []memory.Approval) {
		r.Agents = append(r.Agents, *a)
		r.Spend = r.Spend.Add(a.Totals.Spend)
		r.Approvals = append(r.Approvals, own...)
	})
	if err == nil {
		err = r.readOutputs(ctx, store, end)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// readOutputs gives the result its output, and its agents those that are long. One that several have is read once.
func (r *Result) readOutputs(ctx context.Context, store memory.Store, end *ending) (err error) {
	if r.Output, err = end.ReadOutput(ctx, store, r.RunID); err != nil {
		return err
	}
	read := map[string]string{end.OutputIn: r.Output}
	for i := range r.Agents {
		a := &r.Agents[i]
		if a.OutputIn == "" {
			continue
		}
		if _, ok := read[a.OutputIn]; !ok {
			if read[a.OutputIn], err = longtext.Read(ctx, store, r.RunID, a.OutputIn, ""); err != nil {
				return err
			}
		}
		a.Output, a.OutputIn = read[a.OutputIn], ""
	}
	return nil
}
