package scope

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/memory"
)

// A history is indexed whenever it has grown by this many entries, so that the
// first search after thousands of runs has no more to index than any other.
const indexEvery = 1024

// File adds to the history the entries of one of its run's logs, up to a length, that it does not
// have yet. A crash may add some twice, which a search shows once. Cancelling ctx does not stop it.
func (h *History) File(ctx context.Context, log memory.LogID, length int) error {
	added, err := h.point(context.WithoutCancel(ctx), log, length)
	if err != nil || len(added) == 0 {
		return err
	}
	_, keepsIndex := h.Store.(memory.IndexStore)
	if from := added[0].Pos; keepsIndex && from/indexEvery != (from+len(added))/indexEvery {
		_ = h.NewIndex().Update(ctx) // what it leaves undone, a search does, and reports
	}
	return nil
}

// point appends pointers to the entries that are not filed yet, and returns them.
func (h *History) point(ctx context.Context, log memory.LogID, length int) (added []memory.Entry, _ error) {
	marks := ledger[filed, filed]{h.Store, logid.Bookkeeping(log, "filed")}
	first, _, err := marks.read(ctx)
	if err != nil || int(first) >= length {
		return nil, err
	}
	info, err := memory.InfoOf(ctx, h.Store, log.Run)
	if err != nil {
		return nil, err
	}
	if info == nil || info.Scope != h.scope {
		return nil, fmt.Errorf("the run %s is not of the scope %q", log.Run, h.scope)
	}
	pointers := make([]memory.Entry, length-int(first))
	for i := range pointers {
		data, _ := json.Marshal(pointer{log, info.Started.UnixNano(), int(first) + i, int(first)}) // strings and numbers always encode
		pointers[i] = memory.Entry{Kind: memory.KindRecord, Time: time.Now(), Data: data}
	}
	if err := appendAll(ctx, h.Store, h.Log, pointers); err != nil {
		return nil, err
	}
	return pointers, marks.update(ctx, func(*filed) (*filed, error) { return new(filed(length)), nil })
}

// filed is how many entries of a log are in a history.
type filed int

func (n filed) ApplyTo(state *filed) { *state = n }

func appendAll(ctx context.Context, store memory.Store, log memory.LogID, entries []memory.Entry) error {
	return extend(ctx, store, log, func() ([]memory.Entry, error) {
		last, err := memory.Last(ctx, store, log, "")
		next := 0
		if last != nil {
			next = last.Pos + 1
		}
		for i := range entries {
			entries[i].Pos = next + i
		}
		return entries, err
	})
}
