package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// A RunInfo is what a run says of itself as it starts. Every run of a team has
// one, and so has a lone agent's session in a scope.
type RunInfo struct {
	Scope   string            `json:"scope,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Started time.Time         `json:"started"`
}

// InfoIn returns the description that an entry gives of its run. Only the first of a [RunLog] gives one.
func InfoIn(log LogID, e *Entry) *RunInfo {
	if e == nil || e.Pos != 0 || log != RunLog(log.Run) {
		return nil
	}
	var record struct{ Header, Session *RunInfo }
	if json.Unmarshal(e.Data, &record) != nil {
		return nil
	}
	return cmp.Or(record.Header, record.Session)
}

// InfoOf returns the description of a run, or nil if it has none.
func InfoOf(ctx context.Context, store Store, run string) (*RunInfo, error) {
	first, err := At(ctx, store, RunLog(run), 0)
	return InfoIn(RunLog(run), first), err
}

// Sizes of a page of runs.
const (
	DefaultPage = 50
	MaxPage     = 1000
)

// ErrRunQuery refuses a [RunQuery] that makes no sense.
var ErrRunQuery = errors.New("the runs cannot be listed")

// A RunQuery selects a page of runs. The zero value selects the newest that have no scope.
type RunQuery struct {
	Scope     string
	AllScopes bool              // instead of Scope: the runs of every scope, and those of none
	Labels    map[string]string // only runs that have all of these
	Limit     int               // at most this many; zero for [DefaultPage], and no more than [MaxPage]
	After     string            // the Next of the page before
}

// Matches reports whether q selects a run, pages aside.
func (q RunQuery) Matches(info *RunInfo) bool {
	for key, want := range q.Labels {
		if value, ok := info.Labels[key]; !ok || value != want {
			return false
		}
	}
	return q.AllScopes || q.Scope == info.Scope
}

// A RunPage is some runs, newest first.
type RunPage struct {
	IDs  []string `json:"ids"`
	Next string   `json:"next,omitempty"` // the After of the next page; empty on the last
}

// A RunStore is a [Store] that can find and delete many runs without reading the others.
//
// A store need not be one: [ListRuns] then reads the description of every run.
type RunStore interface {
	Store

	// FindRuns returns the newest runs that q matches, by their [RunInfo], among those
	// with a serial below before. It returns at most q.Limit, and ignores q.After.
	FindRuns(ctx context.Context, q RunQuery, before int64) ([]FoundRun, error)

	// DeleteRuns is Delete for each run in turn, up to the first that fails.
	DeleteRuns(ctx context.Context, runs []string) error
}

// A FoundRun is a run with its place in its store.
type FoundRun struct {
	ID     string
	Serial int64 // higher for a newer run
}

// ListRuns returns a page of the runs that have a [RunInfo]. Runs that start or
// are deleted between two pages make it skip or repeat no other.
func ListRuns(ctx context.Context, store Store, q RunQuery) (RunPage, error) {
	before, err := q.check()
	if err != nil {
		return RunPage{}, err
	}
	size := cmp.Or(q.Limit, DefaultPage)
	q.Limit = size + 1 // to tell whether another page follows
	found, err := findRuns(ctx, store, q, before)
	if err != nil {
		return RunPage{}, err
	}
	var page RunPage
	if len(found) > size {
		found, page.Next = found[:size], strconv.FormatInt(found[size-1].Serial, 10)
	}
	for _, run := range found {
		page.IDs = append(page.IDs, run.ID)
	}
	return page, nil
}

// check returns the serial below which the page starts.
func (q RunQuery) check() (before int64, err error) {
	switch {
	case q.Limit < 0 || q.Limit > MaxPage:
		return 0, fmt.Errorf("%w: a page has from 1 to %d runs, not %d", ErrRunQuery, MaxPage, q.Limit)
	case q.AllScopes && q.Scope != "":
		return 0, fmt.Errorf("%w: ask for one scope or for all, not both", ErrRunQuery)
	case q.After == "":
		return math.MaxInt64, nil
	}
	before, err = strconv.ParseInt(q.After, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: %.40q is not where a page ended", ErrRunQuery, q.After)
	}
	return before, nil
}

func findRuns(ctx context.Context, store Store, q RunQuery, before int64) ([]FoundRun, error) {
	if store, ok := store.(RunStore); ok {
		return store.FindRuns(ctx, q, before)
	}
	all, err := scanRuns(ctx, store, q)
	all = slices.DeleteFunc(all, func(run FoundRun) bool { return run.Serial >= before })
	return all[:min(len(all), q.Limit)], err
}

// scanRuns returns all the runs that q matches, with serials made from their times.
func scanRuns(ctx context.Context, store Store, q RunQuery) ([]FoundRun, error) {
	ids, err := store.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var found []FoundRun
	var serial int64
	for _, id := range slices.Backward(ids) {
		info, err := InfoOf(ctx, store, id)
		if err != nil && !errors.Is(err, ErrFormat) { // one damaged run must not hide the others
			return nil, err
		}
		if info != nil && q.Matches(info) {
			serial = max(serial+1, info.Started.UnixNano())
			found = append(found, FoundRun{id, serial})
		}
	}
	slices.Reverse(found)
	return found, nil
}

// DeleteRuns deletes runs in turn, up to the first that fails.
func DeleteRuns(ctx context.Context, store Store, runs []string) error {
	if store, ok := store.(RunStore); ok {
		return store.DeleteRuns(ctx, runs)
	}
	return deleteEach(ctx, store, runs)
}

func deleteEach(ctx context.Context, store Store, runs []string) error {
	for _, run := range runs {
		if err := store.Delete(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// ScopePrefix begins the id under which a scope keeps its own logs. That is no
// run, and the stores of this module leave it out of [Store.Runs].
const ScopePrefix = "#scope/"
