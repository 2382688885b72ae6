package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
)

// learnSecrets reads every log, since a secret that one holds with its label may
// recur without it in any other. The stored secrets would do only for a run that
// was made with today's rules.
func (r *Run) learnSecrets(ctx context.Context) error {
	rules, err := r.rules(ctx)
	if err != nil {
		return err
	}
	r.redactor = rules.Sharing(new(redact.Known))
	r.redactor.Learn(r.Task)
	for _, a := range r.Agents {
		for e, err := range memory.Entries(ctx, r.store, r.log(a.Path), 0) {
			if err != nil {
				return fmt.Errorf("reading the log of %s: %w", a.Path, err)
			}
			secrets.Learn(r.redactor, &e)
		}
	}
	return nil
}

// rules hide what any agent of the run was told to, since results travel between them.
func (r *Run) rules(ctx context.Context) (*redact.Redactor, error) {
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

// Redactor returns the rules of all the run's agents, with every secret that its logs hold.
func (r *Run) Redactor() *redact.Redactor { return r.redactor }
