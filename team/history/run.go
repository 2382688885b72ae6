// Package history reads a stored run back for a person: its agents, what each of
// their steps was sent, and what each compaction did. All its text is redacted.
//
// It serves teamrun and package report, and changes with them: it is not for programs to depend on.
package history

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/internal/longtext"
)

// A Run is a stored run of a team or of a lone agent.
type Run struct {
	team.Result // without labels and approvals
	// Turns are those of a session. Its agents and its spend are then those of all turns.
	Turns []team.Turn `json:"turns,omitempty"`

	store    memory.Store
	redactor *redact.Redactor
	sittings []Span // none for a lone agent
}

// Open reads where a run stands. It may be called while the run goes on. The error
// for an id that the store does not have is [team.ErrUnknownRun].
func Open(ctx context.Context, store memory.Store, id string) (*Run, error) {
	result, err := team.Load(ctx, store, id)
	if errors.Is(err, team.ErrUnknownRun) {
		result, err = loadLone(ctx, store, id, err)
	}
	if err != nil {
		return nil, err
	}
	r := &Run{Result: *result, store: store}
	if r.Turn > 0 {
		if err := r.readSession(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.learnSecrets(ctx); err != nil {
		return nil, err
	}
	if err := r.readSittings(ctx); err != nil {
		return nil, err
	}
	r.Labels, r.Approvals = nil, nil
	r.Task, r.Output, r.Error = r.Redact(r.Task), r.Redact(r.Output), r.Redact(r.Error)
	for i := range r.Agents {
		a := &r.Agents[i]
		a.Output, a.Error, a.Approvals = r.Redact(a.Output), r.Redact(a.Error), nil
		a.Citations = r.redactCitations(a.Citations)
		a.Handoff = nil // the run has its note
	}
	r.Handoffs = r.redactNotes(r.Handoffs)
	for i := range r.Turns {
		t := &r.Turns[i]
		t.Task, t.Output, t.Error, t.Handoffs = r.Redact(t.Task), r.Redact(t.Output), r.Redact(t.Error), r.redactNotes(t.Handoffs)
	}
	for i := range r.Missing {
		gap := &r.Missing[i]
		gap.Work, gap.Error = r.Redact(gap.Work), r.Redact(gap.Error)
	}
	return r, nil
}

// loadLone reads a run that no team made: one agent, and those that it called as tools.
func loadLone(ctx context.Context, store memory.Store, id string, unknown error) (*team.Result, error) {
	r := &team.Result{RunID: id}
	if err := readAgents(ctx, store, r); err != nil {
		return nil, err
	}
	if len(r.Agents) == 0 {
		return nil, unknown
	}
	root := r.Agents[0]
	r.Status, r.Output, r.Error = root.Status, root.Output, root.Error
	task, err := memory.Last(ctx, store, memory.LogID{Run: id, Agent: root.Path}, memory.KindTask)
	if task != nil {
		r.Task, r.Started = task.Text(), task.Time
	}
	return r, err
}

// readAgents gives a result every agent's log in its run, and their spend. A long output is left in the store.
func readAgents(ctx context.Context, store memory.Store, r *team.Result) error {
	paths, err := store.Logs(ctx, r.RunID)
	if err != nil {
		return err
	}
	r.Agents, r.Spend = nil, memory.Spend{}
	for _, path := range slices.DeleteFunc(paths, logid.IsBookkeeping) {
		outcome, err := memory.OutcomeOf(ctx, store, memory.LogID{Run: r.RunID, Agent: path})
		if err != nil {
			return err
		}
		r.Agents, r.Spend = append(r.Agents, team.AgentResult{Path: path, Outcome: *outcome}), r.Spend.Add(outcome.Totals.Spend)
	}
	return nil
}

// Spend returns what a loaded run has spent: for a session, in all of its turns.
func Spend(ctx context.Context, store memory.Store, run *team.Result) (memory.Spend, error) {
	if run.Turn <= 1 {
		return run.Spend, nil
	}
	all := team.Result{RunID: run.RunID}
	err := readAgents(ctx, store, &all)
	return all.Spend, err
}

// readSession widens the run from its newest turn to all of them.
func (r *Run) readSession(ctx context.Context) (err error) {
	if r.Turns, err = team.Turns(ctx, r.store, r.RunID); err != nil {
		return err
	}
	r.Started = r.Turns[0].Started
	rank := map[string]int{} // as the newest turn has them
	for i, a := range r.Agents {
		rank[logid.Role(logid.Root(a.Path))] = i
	}
	if err := readAgents(ctx, r.store, &r.Result); err != nil {
		return err
	}
	inTurn := logid.Order(rank)
	slices.SortFunc(r.Agents, func(a, b team.AgentResult) int {
		return cmp.Or(logid.TurnOf(a.Path)-logid.TurnOf(b.Path), inTurn(logid.Path(a.Path), logid.Path(b.Path)))
	})
	for i := range r.Agents {
		whole, err := longtext.Whole(ctx, r.store, r.RunID, &r.Agents[i].Outcome)
		if err != nil {
			return err
		}
		r.Agents[i].Outcome = *whole
	}
	return nil
}

func (r *Run) redactNotes(handoffs []team.Handoff) []team.Handoff {
	for i := range handoffs {
		handoffs[i].Note = r.Redact(handoffs[i].Note)
	}
	return handoffs
}

func (r *Run) redactCitations(citations []llm.Citation) (redacted []llm.Citation) {
	for _, c := range citations {
		redacted = append(redacted, llm.Citation{URL: r.Redact(c.URL), Title: r.Redact(c.Title), Quote: r.Redact(c.Quote), Text: r.Redact(c.Text)})
	}
	return redacted
}

func (r *Run) log(path string) memory.LogID { return memory.LogID{Run: r.RunID, Agent: path} }
