// Package history reads a stored run back for a person: its agents, what each of
// their steps was sent, and what each compaction did. All its text is redacted.
package history

import (
	"context"
	"errors"
	"slices"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A Run is a stored run of a team or of a lone agent.
type Run struct {
	team.Result // without labels and approvals

	store    memory.Store
	redactor *redact.Redactor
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
	if r.redactor, err = r.newRedactor(ctx); err != nil {
		return nil, err
	}
	r.Labels, r.Approvals = nil, nil
	r.Task, r.Output, r.Error = r.Redact(r.Task), r.Redact(r.Output), r.Redact(r.Error)
	for i := range r.Agents {
		a := &r.Agents[i]
		a.Output, a.Error, a.Approvals = r.Redact(a.Output), r.Redact(a.Error), nil
	}
	return r, nil
}

// loadLone reads a run that no team made: one agent, and those that it called as tools.
func loadLone(ctx context.Context, store memory.Store, id string, unknown error) (*team.Result, error) {
	paths, err := store.Logs(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &team.Result{RunID: id}
	for _, path := range slices.DeleteFunc(paths, logid.IsBookkeeping) {
		outcome, err := memory.OutcomeOf(ctx, store, memory.LogID{Run: id, Agent: path})
		if err != nil {
			return nil, err
		}
		r.Agents, r.Spend = append(r.Agents, team.AgentResult{Path: path, Outcome: *outcome}), r.Spend.Add(outcome.Totals.Spend)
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

// newRedactor hides what any agent of the run was told to, since results travel between them.
func (r *Run) newRedactor(ctx context.Context) (*redact.Redactor, error) {
	var config redact.Config
	for _, a := range r.Agents {
		entries, err := r.store.Read(ctx, r.log(a.Path), memory.Query{Kind: memory.KindSetup})
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if e.Setup != nil {
				config.Patterns = append(config.Patterns, e.Setup.RedactPatterns...)
				config.Emails = config.Emails || e.Setup.RedactEmails
			}
		}
	}
	slices.Sort(config.Patterns)
	config.Patterns = slices.Compact(config.Patterns)
	return redact.New(config)
}

func (r *Run) log(path string) memory.LogID { return memory.LogID{Run: r.RunID, Agent: path} }

// Redact hides the secrets in a text of the run. Shorten a text only afterwards:
// half a secret is not recognised.
func (r *Run) Redact(text string) string {
	text = r.redactor.String(text)
	// Showing a text drops its control characters, which may join a secret that they split.
	if shown := plain.Text(text); shown != text {
		if redacted := r.redactor.String(shown); redacted != shown {
			return redacted
		}
	}
	return text
}
