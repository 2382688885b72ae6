package memory

import (
	"context"
	"errors"
	"iter"
	"strings"
)

// Errors that every [Store] reports, for [errors.Is].
var (
	ErrConflict = errors.New("another writer has appended to the log")
	ErrBusy     = errors.New("the run is in progress elsewhere")
	ErrFormat   = errors.New("unreadable stored format")
)

// A LogID names one log of a run.
type LogID struct {
	Run   string `json:"run"`
	Agent string `json:"agent"`
}

// A Store keeps logs. Implementations are safe for concurrent use, and pass the
// suite in package storetest.
type Store interface {
	// Append adds all the entries or none. Their positions must count up from the
	// log's length; otherwise the error is [ErrConflict]. What Append has
	// acknowledged survives a crash, if the store is durable.
	Append(ctx context.Context, log LogID, entries ...Entry) error

	// Read returns the entries that q selects. An unknown log is an empty one.
	// The caller must not change what the entries point to.
	Read(ctx context.Context, log LogID, q Query) ([]Entry, error)

	// Logs returns the Agent of each log of a run, oldest first.
	Logs(ctx context.Context, run string) ([]string, error)

	// Runs returns the ids of all runs, newest first.
	Runs(ctx context.Context) ([]string, error)

	// Delete removes a run. An unknown run is no error; a locked one is [ErrBusy].
	// A store that machines share also asks [CheckUnshared].
	Delete(ctx context.Context, run string) error

	// Lock claims a run, which need not exist yet, until unlock is called or the
	// process dies. It does not wait: a claimed run is [ErrBusy].
	Lock(ctx context.Context, run string) (unlock func(), err error)
}

// A Query selects entries of a log. The zero value selects all, oldest first.
type Query struct {
	From   int      // the lowest position
	Kind   Kind     // only this kind; durable stores index it
	Terms  []string // only entries whose [Entry.Text] holds all of these, whatever the case
	Newest bool     // newest first
	Limit  int      // at most this many; zero for no limit
}

// Matches reports whether q selects e, order and limit aside.
func (q Query) Matches(e *Entry) bool {
	if e.Pos < q.From || q.Kind != "" && e.Kind != q.Kind {
		return false
	}
	if len(q.Terms) == 0 {
		return true
	}
	text := strings.ToLower(e.Text())
	for _, term := range q.Terms {
		if !strings.Contains(text, strings.ToLower(term)) {
			return false
		}
	}
	return true
}

// Entries yields a log from a position on, reading it a page at a time.
func Entries(ctx context.Context, store Store, log LogID, from int) iter.Seq2[Entry, error] {
	const page = 256
	return func(yield func(Entry, error) bool) {
		for at := from; ; at += page {
			entries, err := store.Read(ctx, log, Query{From: at, Limit: page})
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
			}
			if len(entries) < page {
				return
			}
		}
	}
}

// Last returns a log's newest entry of a kind (of any kind if it is empty), or nil.
func Last(ctx context.Context, store Store, log LogID, kind Kind) (*Entry, error) {
	entries, err := store.Read(ctx, log, Query{Kind: kind, Newest: true, Limit: 1})
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	return &entries[0], nil
}
