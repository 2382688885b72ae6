// Package record makes a recording of a stored run.
package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
)

// A moment is an entry of some log, with what writes it down.
type moment struct {
	time  time.Time
	write func() error
}

// Of returns the recording of a run. The times of its entries give the order of events.
func Of(ctx context.Context, store memory.Store, runID string) (*recording.Recording, error) {
	run, err := history.Open(ctx, store, runID)
	if err != nil {
		return nil, err
	}
	if run.Scope != "" {
		return nil, fmt.Errorf("the run %s had the scope %q, and a recording does not hold what a scope knew, so it could not be played back", runID, run.Scope)
	}
	names, err := store.Logs(ctx, runID)
	if err != nil {
		return nil, err
	}
	recorder := recording.NewRecorder()
	var agents []*agent
	var moments []moment
	for _, name := range names {
		isBoard := host.IsBoard(name)
		if logid.IsBookkeeping(name) && !isBoard {
			continue
		}
		id := memory.LogID{Run: runID, Agent: name}
		entries, err := store.Read(ctx, id, memory.Query{})
		if err != nil {
			return nil, fmt.Errorf("reading the log of %s: %w", name, err)
		}
		writer := recorder.Writer(runID, name, run.Redactor())
		switch {
		case isBoard:
			moments = appendMoments(moments, entries, postWriter(writer, name, entries))
		case slices.ContainsFunc(entries, func(e memory.Entry) bool { return e.Setup != nil }): // or else it has no model
			a := &agent{writer: writer, entries: entries}
			if a.decisions, err = decisionsOf(ctx, store, id); err != nil {
				return nil, err
			}
			agents, moments = append(agents, a), appendMoments(moments, entries, a.write)
		}
	}
	retried := slices.ContainsFunc(agents, (*agent).wasRetried)
	for _, a := range agents {
		a.keepsStops = retried
	}

	slices.SortStableFunc(moments, func(a, b moment) int { return a.time.Compare(b.time) })
	for _, m := range moments {
		if err := m.write(); err != nil {
			return nil, err
		}
	}
	tasks, err := tasksOf(ctx, store, run)
	if err != nil {
		return nil, err
	}
	made, err := recorder.Finish(tasks...)
	if err != nil {
		return nil, err
	}
	made.Stored, made.Session = true, run.Turn > 0
	return made, nil
}

func tasksOf(ctx context.Context, store memory.Store, run *history.Run) (tasks []string, _ error) {
	if run.Turn == 0 {
		return []string{run.Task}, nil
	}
	turns, err := team.Turns(ctx, store, run.RunID)
	for _, turn := range turns {
		tasks = append(tasks, turn.Task)
	}
	return tasks, err
}

// appendMoments keeps the entries of a log in their order, even if a clock went back.
func appendMoments(moments []moment, entries []memory.Entry, write func(pos int) error) []moment {
	var latest time.Time
	for pos, e := range entries {
		if e.Time.After(latest) {
			latest = e.Time
		}
		moments = append(moments, moment{latest, func() error { return write(pos) }})
	}
	return moments
}

func postWriter(w *recording.Writer, board string, entries []memory.Entry) func(pos int) error {
	results, facts := 0, 0
	return func(pos int) error {
		var post host.BoardEntry
		if err := json.Unmarshal(entries[pos].Data, &post); err != nil {
			return fmt.Errorf("%w: entry %d of %s: %w", memory.ErrFormat, pos, board, err)
		}
		if post.Result != nil {
			w.Results(board, results, post.Result.Author)
			results++
		}
		if post.Fact != nil {
			w.Facts(board, facts, post.Fact.Key)
			facts++
		}
		return nil
	}
}
