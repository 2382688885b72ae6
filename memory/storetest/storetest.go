// Package storetest is the test suite that every [memory.Store] must pass.
package storetest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// Run tests a store against the contract of [memory.Store]. It calls open for
// each subtest; open returns an empty store, and closes it in t.Cleanup.
func Run(t *testing.T, open func(t *testing.T) memory.Store) {
	for _, c := range []struct {
		name string
		test func(suite)
	}{
		{"Empty", suite.empty},
		{"EntriesSurvive", suite.entriesSurvive},
		{"NamesSurvive", suite.namesSurvive},
		{"Conflicts", suite.conflicts},
		{"SlicesAreCopied", suite.slicesAreCopied},
		{"Queries", suite.queries},
		{"Order", suite.order},
		{"Index", suite.index},
		{"ListRuns", suite.listRuns},
		{"DeleteRuns", suite.deleteRuns},
		{"Delete", suite.delete},
		{"Lock", suite.lock},
		{"ManyLocks", suite.manyLocks},
		{"Cancelled", suite.cancelled},
		{"RacingWriters", suite.racingWriters},
		{"RacingLocks", suite.racingLocks},
		{"ReadersSeeWholeAppends", suite.readersSeeWholeAppends},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(suite{t, open(t), t.Context()}) })
	}
}

// A suite is one subtest with its store.
type suite struct {
	*testing.T
	store memory.Store
	ctx   context.Context
}

var someLog = memory.LogID{Run: "run", Agent: "agent"}

func said(pos int, text string) memory.Entry {
	return memory.Entry{
		Pos: pos, Kind: memory.KindMessage, Time: time.Unix(1_800_000_000, 123_456_789).UTC(),
		Message: &llm.Message{Role: llm.User, Text: text},
	}
}

// is checks that err is want, which may be nil.
func (s suite) is(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("%s: got error %v, want %v", what, err, want)
	}
}

func (s suite) append(log memory.LogID, entries ...memory.Entry) {
	s.Helper()
	s.is("Append", s.store.Append(s.ctx, log, entries...), nil)
}

func (s suite) mustLock(run string) (unlock func()) {
	s.Helper()
	unlock, err := s.store.Lock(s.ctx, run)
	s.is("Lock", err, nil)
	return unlock
}

// reads checks that q selects want.
func (s suite) reads(log memory.LogID, q memory.Query, want ...memory.Entry) {
	s.Helper()
	got, err := s.store.Read(s.ctx, log, q)
	s.is("Read", err, nil)
	if len(got) != len(want) {
		s.Fatalf("Read(%q, %#v) returned %d entries, want %d", log, q, len(got), len(want))
	}
	for i := range got {
		if g, w := s.encode(got[i]), s.encode(want[i]); g != w {
			s.Fatalf("Read(%q, %#v)[%d]:\n got %.400s\nwant %.400s", log, q, i, g, w)
		}
	}
}

func (s suite) encode(e memory.Entry) string {
	s.Helper()
	data, err := memory.Encode(e)
	s.is("Encode", err, nil)
	return string(data)
}

func (s suite) hasRuns(want ...string) {
	s.Helper()
	if got, err := s.store.Runs(s.ctx); err != nil || !slices.Equal(got, want) {
		s.Fatalf("Runs = %q, %v; want %q", got, err, want)
	}
}

func (s suite) hasLogs(run string, want ...string) {
	s.Helper()
	if got, err := s.store.Logs(s.ctx, run); err != nil || !slices.Equal(got, want) {
		s.Fatalf("Logs(%q) = %q, %v; want %q", run, got, err, want)
	}
}
