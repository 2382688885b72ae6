package storetest

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/memory"
)

type labels = map[string]string

// start stores the first entry of a team's run.
func (s suite) start(run, scope string, with labels) {
	s.Helper()
	data, err := json.Marshal(map[string]memory.RunInfo{"header": {Scope: scope, Labels: with, Started: time.Now()}})
	s.is("encoding a header", err, nil)
	s.append(memory.RunLog(run), memory.Entry{Kind: memory.KindRecord, Data: data})
}

// lists checks that q selects want, and returns where the next page starts.
func (s suite) lists(q memory.RunQuery, want ...string) (next string) {
	s.Helper()
	page, err := memory.ListRuns(s.ctx, s.store, q)
	if err != nil || !slices.Equal(page.IDs, want) {
		s.Fatalf("ListRuns(%.80v) = %q, %v; want %q", q, page.IDs, err, want)
	}
	return page.Next
}

func (s suite) listRuns() {
	long := strings.Repeat("é", 9000)
	s.start("a1", "ann", labels{"kind": "bug", "by": "x"})
	s.start("b1", "bob", labels{"kind": "bug"})
	s.start("none", "", labels{"kind": "bug", "empty": ""})
	s.start("a2", "ann", labels{"kind": "idea", "by": "x", "long": long})
	s.start("a3", "ann", labels{"kind": "bug"})
	s.start("A", "Ann", nil)
	s.append(someLog, said(0, "a session with no description"))

	s.lists(memory.RunQuery{}, "none")
	s.lists(memory.RunQuery{AllScopes: true}, "A", "a3", "a2", "none", "b1", "a1")
	s.lists(memory.RunQuery{Scope: "ann"}, "a3", "a2", "a1")
	s.lists(memory.RunQuery{Scope: "an"})
	s.lists(memory.RunQuery{Scope: "ann", Labels: labels{"kind": "bug"}}, "a3", "a1")
	s.lists(memory.RunQuery{Scope: "ann", Labels: labels{"kind": "bug", "by": "x"}}, "a1")
	s.lists(memory.RunQuery{Scope: "ann", Labels: labels{"long": long}}, "a2")
	s.lists(memory.RunQuery{Labels: labels{"kind": "bug"}}, "none")
	s.lists(memory.RunQuery{AllScopes: true, Labels: labels{"kind": "bug"}}, "a3", "none", "b1", "a1")
	s.lists(memory.RunQuery{AllScopes: true, Labels: labels{"empty": ""}}, "none")

	next := s.lists(memory.RunQuery{Scope: "ann", Limit: 2}, "a3", "a2")
	s.start("a4", "ann", nil)
	s.is("deleting the last run of a page", s.store.Delete(s.ctx, "a2"), nil)
	if last := s.lists(memory.RunQuery{Scope: "ann", Limit: 1, After: next}, "a1"); last != "" {
		s.Errorf("the last page is followed by %q", last)
	}

	s.start("a2", "bob", nil)
	s.lists(memory.RunQuery{Scope: "ann"}, "a4", "a3", "a1")
	s.lists(memory.RunQuery{Scope: "bob"}, "a2", "b1")

	for _, q := range []memory.RunQuery{{Limit: -1}, {Limit: memory.MaxPage + 1}, {After: "x"}, {Scope: "ann", AllScopes: true}} {
		_, err := memory.ListRuns(s.ctx, s.store, q)
		s.is("a query that makes no sense", err, memory.ErrRunQuery)
	}
}

func (s suite) deleteRuns() {
	for _, run := range []string{"a", "b", "c", "d"} {
		s.start(run, "", nil)
	}
	unlock := s.mustLock("c")
	s.is("deleting up to a locked run", memory.DeleteRuns(s.ctx, s.store, []string{"a", "unknown", "c", "d"}), memory.ErrBusy)
	s.hasRuns("d", "c", "b")
	unlock()
	s.is("deleting", memory.DeleteRuns(s.ctx, s.store, []string{"c", "d"}), nil)
	s.lists(memory.RunQuery{}, "b")
}
