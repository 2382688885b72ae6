package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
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
	h, end := stored.Header, cmp.Or(stored.End, &ending{Status: memory.Running})
	r := &Result{RunID: runID, Status: end.Status, Output: end.Output, Error: end.Error, Missing: end.Missing, Task: h.Task, Labels: h.Labels, Started: h.Started}

	r.Turn, r.Scope = h.Turn, h.Scope
	if r.Handoffs, r.Holder, err = stored.handoffs(ctx, store, runID); err != nil {
		return nil, err
	}

	logs, err := storeFor(store, runID, h.Turn, false).Logs(ctx, runID)
	if err != nil {
		return nil, err
	}
	logs = slices.DeleteFunc(logs, logid.IsBookkeeping)
	logAt := make(map[string]string, len(logs))
	for i, name := range logs {
		logs[i] = logid.Path(name)
		logAt[logs[i]] = name
	}
	paths := inOrder(h, logs)
	r.Agents = make([]AgentResult, len(paths))
	for i, path := range paths {
		log := memory.LogID{Run: runID, Agent: cmp.Or(logAt[path], logid.InTurn(h.Turn, path))}
		outcome, err := outcomeIn(ctx, store, log, h.Turn)
		if err != nil {
			return nil, err
		}
		r.Agents[i], r.Spend = AgentResult{path, *outcome}, r.Spend.Add(outcome.Totals.Spend)
		if outcome.Status == memory.Pending && i+1 < len(paths) && strings.HasPrefix(paths[i+1], path+"/") {
			r.Agents[i].Status = memory.Running
		}
		for _, approval := range outcome.Approvals {
			if approval.Log == log { // its callers list it too
				r.Approvals = append(r.Approvals, approval)
			}
		}
	}
	r.settle()
	return r, nil
}

// inOrder sorts the paths of a run's logs, adding members that have none yet. The
// order does not depend on timing.
func inOrder(h *header, logs []string) []string {
	rank := make(map[string]int, len(h.Roster))
	paths := make([]string, 0, len(logs))
	for i, s := range h.Roster {
		rank[s.Role] = i
		if !s.OnCall && h.Holder == "" { // a holder answers without the others
			paths = append(paths, s.Role)
		}
	}
	paths = append(paths, logs...)
	slices.SortFunc(paths, func(a, b string) int {
		for top := true; ; top = false {
			x, restA, moreA := strings.Cut(a, "/")
			y, restB, moreB := strings.Cut(b, "/")
			switch {
			case x != y && top:
				return cmp.Or(rank[logid.Role(x)]-rank[logid.Role(y)], compareNames(x, y))
			case x != y:
				return compareNames(x, y)
			case !moreA || !moreB:
				return len(a) - len(b)
			}
			a, b = restA, restB
		}
	})
	return slices.Compact(paths)
}

// compareNames orders siblings by the numbers that they end in, which count items,
// rounds and steps, and then by name. Digests come last.
func compareNames(a, b string) int {
	stageA, partA := logid.DigestPlace(a)
	stageB, partB := logid.DigestPlace(b)
	if stageA+stageB > 0 {
		return cmp.Or(stageA-stageB, partA-partB)
	}
	number := func(name string) string { return name[len(strings.TrimRight(name, "0123456789.")):] }
	stepA, callA, _ := strings.Cut(number(a), ".")
	stepB, callB, _ := strings.Cut(number(b), ".")
	return cmp.Or(len(stepA)-len(stepB), strings.Compare(stepA, stepB), len(callA)-len(callB), strings.Compare(callA, callB), strings.Compare(a, b))
}

// settle gives the work that was under way the status of a run that has ended for now.
// A team, a fan-out or a review loop logs no outcome until it is over.
func (r *Result) settle() {
	if r.Status == memory.Running {
		return
	}
	status := memory.Stopped
	if r.Status == memory.Paused {
		status = memory.Paused
	}
	for i := range r.Agents {
		if a := &r.Agents[i]; a.Status == memory.Running {
			a.Status = status
		}
	}
}

// workSoFar joins the results that no larger result has taken in.
func (r *Result) workSoFar() string {
	var inputs []sharedctx.Input
	within := ""
	for i := range r.Agents {
		if a := &r.Agents[i]; a.Status.Answered() && a.Handoff == nil && !logid.IsDigest(a.Path) && (within == "" || !strings.HasPrefix(a.Path, within)) {
			inputs, within = append(inputs, sharedctx.InputOf(a.Path, &a.Outcome)), a.Path+"/"
		}
	}
	return sharedctx.Sections(inputs)
}
