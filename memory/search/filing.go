package search

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A history is indexed whenever it has grown by this many entries, so that the
// first search after thousands of runs has no more to index than any other.
const indexEvery = 1024

// File adds to the history the entries of one of its run's logs, up to a length, that it does not
// have yet. A crash may add some twice, which a search shows once. Cancelling ctx does not stop it.
func (h *History) File(ctx context.Context, log memory.LogID, length int) error {
	from, to, err := h.point(context.WithoutCancel(ctx), log, length)
	if err != nil {
		return err
	}
	if _, keepsIndex := h.Store.(memory.IndexStore); keepsIndex && from/indexEvery != to/indexEvery {
		_ = h.NewIndex().Update(ctx) // what it leaves undone, a search does, and reports
	}
	return nil
}

// point appends pointers to the entries that are not filed yet, and returns where in the history they begin and end.
func (h *History) point(ctx context.Context, log memory.LogID, length int) (from, to int, _ error) {
	marks := journal.Ledger[filed, filed]{Store: h.Store, Log: logid.Bookkeeping(log, "filed")}
	mark, err := marks.Read(ctx)
	first := int(mark)
	if err != nil || first >= length {
		return 0, 0, err
	}
	info, err := memory.InfoOf(ctx, h.Store, log.Run)
	if err != nil {
		return 0, 0, err
	}
	if info == nil || info.Scope != h.scope {
		return 0, 0, fmt.Errorf("the run %s is not of the scope %q", log.Run, h.scope)
	}
	pointers := make([]pointer, length-first)
	for i := range pointers {
		pointers[i] = pointer{Log: log, Started: info.Started.UnixNano(), Pos: first + i, First: first}
	}
	from, err = journal.AppendAll(ctx, h.Store, h.Log, pointers)
	if err != nil {
		return 0, 0, err
	}
	return from, from + len(pointers), marks.Post(ctx, filed(length))
}

// filed is how many entries of a log are in a history.
type filed int

func (n filed) ApplyTo(state *filed) { *state = n }
