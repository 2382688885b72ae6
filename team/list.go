package team

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/memory"
)

// A Page is some of a store's runs, newest first.
type Page struct {
	Runs []*Result `json:"runs"`
	Next string    `json:"next,omitempty"` // the After of the next page; empty on the last
}

// List reads a page of runs from a store, by scope and by the labels that they began with. It
// leaves out lone agents' sessions, so a page may be short and still have a next. If some
// runs cannot be read, it returns the others with the error.
func List(ctx context.Context, store memory.Store, q memory.RunQuery) (Page, error) {
	found, err := memory.ListRuns(ctx, store, q)
	if err != nil {
		return Page{}, err
	}
	page := Page{Runs: []*Result{}, Next: found.Next}
	var unread []error
	for _, id := range found.IDs {
		switch run, err := Load(ctx, store, id); {
		case errors.Is(err, ErrUnknownRun): // a lone agent's, or deleted just now
		case err != nil:
			unread = append(unread, fmt.Errorf("the run %s: %w", id, err))
		case q.AllScopes || run.Scope == q.Scope: // or else another has just taken its id
			page.Runs = append(page.Runs, run)
		}
	}
	return page, errors.Join(unread...)
}
