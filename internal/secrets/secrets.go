// Package secrets keeps the secrets that a run has come across, so that each is
// hidden in all that any of its agents shows, in any process and after a resume.
package secrets

import (
	"context"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
)

// A Run is the secrets of one run. They are stored in a log of their own, beside
// the logs that they came from, so that a resume need not read those again.
type Run struct {
	redact.Known

	store   memory.Store
	remote  bool
	private bool
	journal *journal.Journal[[]string]
}

// Of returns a run's secrets, which [Run.Sync] loads. remote says that other
// processes work on the run at the same time.
func Of(store memory.Store, run string, remote bool) *Run {
	r := &Run{store: store, remote: remote}
	place := journal.Place{Store: store, Log: logid.Bookkeeping(memory.LogID{Run: run}, "secrets"), Remote: true}
	r.journal = journal.New(place, func(found []string) { r.Add(found...) })
	return r
}

// Private is [Of] for a store in memory that nothing else can reach. Nobody will read
// the secrets there, so entries are searched only once something is to be shown.
func Private(store *memory.InMemory, run string) *Run {
	r := Of(store, run, false)
	r.private = true
	return r
}

// Sync reads the secrets that other processes have stored.
func (r *Run) Sync(ctx context.Context) error { return r.journal.Read(ctx, func() {}) }

// Open opens an agent's log. The secrets that rules find in an entry are known to
// the whole run before the entry is saved, and so before anyone can repeat them.
func (r *Run) Open(ctx context.Context, id memory.LogID, rules *redact.Redactor) (*memory.Log, error) {
	store := r.watch(rules)
	log, err := memory.Open(ctx, store, id)
	if err != nil || log.Task == nil {
		return log, err
	}
	// An earlier release, or other rules, may have written it.
	for _, m := range log.Prompt().Messages {
		Learn(store.rules, &memory.Entry{Message: m})
	}
	return log, nil
}

// Reopen is Open for a log that was last appended to under the same rules, whose secrets are so stored already.
func (r *Run) Reopen(log *memory.Log, rules *redact.Redactor) *memory.Log {
	log.Use(r.watch(rules))
	return log
}

func (r *Run) watch(rules *redact.Redactor) watched {
	return watched{r.store, r, rules.OrDefault().Sharing(&r.Known)} // its peers redact even if it does not
}

// Learn shows rules every text of an entry.
func Learn(rules *redact.Redactor, e *memory.Entry) { eachText(e, rules.Learn) }

func eachText(e *memory.Entry, visit func(string)) {
	visit(e.Full)
	if e.Message != nil {
		if e.Full == "" {
			visit(e.Message.Text)
		}
		for _, call := range e.Message.Calls {
			visit(call.Arguments)
		}
	}
	if e.Fact != nil {
		visit(e.Fact.Key + "=" + e.Fact.Value)
	}
	if e.Setup != nil {
		visit(e.Setup.Instructions + "\n" + e.Setup.Rules + "\n" + e.Setup.Skills)
	}
}

// watched is a store as one agent's log sees it.
type watched struct {
	memory.Store
	run   *Run
	rules *redact.Redactor
}

func (w watched) Append(ctx context.Context, log memory.LogID, entries ...memory.Entry) error {
	learn := w.rules.Learn
	if w.run.private {
		learn = w.rules.LearnLater
	}
	for i := range entries {
		eachText(&entries[i], learn)
	}
	if err := w.run.save(ctx); err != nil {
		return err
	}
	return w.Store.Append(ctx, log, entries...)
}

func (r *Run) save(ctx context.Context) error {
	if !r.remote && len(r.Unsaved()) == 0 {
		return nil
	}
	return r.journal.Update(ctx, func() (*[]string, error) {
		if found := r.Unsaved(); len(found) > 0 {
			return &found, nil
		}
		return nil, nil
	})
}
