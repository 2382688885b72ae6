package search

import (
	"context"
	"errors"
	"slices"

	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// A pointer is an entry of a role's history. It stands for an entry of a run's log and
// holds none of its text, so that deleting the run takes the text out of the history too.
type pointer struct {
	Log     memory.LogID `json:"log"`
	Started int64        `json:"started"` // of the run, whose id another may take once it is deleted
	Pos     int          `json:"pos"`
	First   int          `json:"first,omitempty"` // of the entries that were filed together
}

// A History is all that a role has done in a scope's runs, read as one log, so that
// one index serves however many runs there are. It is not safe for concurrent use.
type History struct {
	memory.Store
	Log memory.LogID

	scope, run string
	tools      Tools

	// Until the next Refresh:
	pointers map[int]pointer
	started  map[string]int64 // of each run of the scope; zero for any other
}

// Tools names an agent's own tools. A history leaves out their calls and results, and all
// facts: one tool only repeats other entries, and a fact may have been forgotten since.
type Tools struct{ Recall, Remember string }

func (t Tools) has(name string) bool { return name == t.Recall || name == t.Remember }

// NewHistory returns a role's history in a scope, as a run sees it.
func NewHistory(store memory.Store, scope, role, run string, own Tools) *History {
	h := &History{Store: store, Log: logid.OfScope(scope, "history/"+role), scope: scope, run: run, tools: own}
	h.Refresh()
	return h
}

// NewIndex returns the history's search index.
func (h *History) NewIndex() *Index { return New(h, h.Log, h.tools.Recall) }

// Refresh makes h notice the runs that have been deleted.
func (h *History) Refresh() { h.pointers, h.started = map[int]pointer{}, map[string]int64{} }

// Earlier reports whether the entry at a position is of another run, which still exists.
// Those of h's own run may be other agents', and are not for it to see.
func (h *History) Earlier(ctx context.Context, pos int) (bool, error) {
	pointers, err := h.pointersAt(ctx, pos, 1)
	if err != nil || len(pointers) == 0 || pointers[0].Log.Run == h.run {
		return false, err
	}
	return h.exists(ctx, pointers[0])
}

// At returns the entry at a position, which is empty unless it is [History.Earlier], or nil past the end.
func (h *History) At(ctx context.Context, pos int) (*memory.Entry, error) {
	e, err := memory.At(ctx, h, h.Log, pos)
	if e == nil {
		return nil, err
	}
	if earlier, err := h.Earlier(ctx, pos); !earlier {
		return &memory.Entry{Pos: pos, Kind: memory.KindRecord}, err
	}
	return e, nil
}

// RunAt returns the id of the run that the entry at a position is of.
func (h *History) RunAt(ctx context.Context, pos int) (string, error) {
	pointers, err := h.pointersAt(ctx, pos, 1)
	if len(pointers) == 0 || err != nil {
		return "", err
	}
	return pointers[0].Log.Run, nil
}

func (h *History) exists(ctx context.Context, p pointer) (bool, error) {
	started, known := h.started[p.Log.Run]
	if !known {
		info, err := memory.InfoOf(ctx, h.Store, p.Log.Run)
		if err != nil && !errors.Is(err, memory.ErrFormat) {
			return false, err
		}
		if info != nil && info.Scope == h.scope {
			started = info.Started.UnixNano()
		}
		h.started[p.Log.Run] = started
	}
	return started == p.Started, nil
}

func (h *History) pointersAt(ctx context.Context, from, limit int) ([]pointer, error) {
	if p, known := h.pointers[from]; known && limit == 1 {
		return []pointer{p}, nil
	}
	entries, err := h.Store.Read(ctx, h.Log, memory.Query{From: from, Limit: limit})
	if err != nil {
		return nil, err
	}
	pointers := make([]pointer, len(entries))
	for i := range entries {
		pointers[i], err = journal.Decode[pointer](h.Log, &entries[i])
		if err != nil {
			return nil, err
		}
	}
	if len(pointers) == 1 {
		h.pointers[from] = pointers[0]
	}
	return pointers, nil
}

// Read returns the history's entries from q.From on, up to q.Limit. One that is left out, or whose run is gone, is empty.
func (h *History) Read(ctx context.Context, _ memory.LogID, q memory.Query) ([]memory.Entry, error) {
	pointers, err := h.pointersAt(ctx, q.From, q.Limit)
	if err != nil {
		return nil, err
	}
	entries := make([]memory.Entry, 0, len(pointers))
	for len(pointers) > 0 {
		stretch := pointers[:inARow(pointers)]
		originals, err := h.follow(ctx, stretch)
		if err != nil {
			return nil, err
		}
		for i, p := range stretch {
			e := memory.Entry{Pos: q.From + len(entries), Kind: memory.KindRecord}
			if i < len(originals) && h.shows(&originals[i]) {
				e = h.moved(originals[i], p, e.Pos)
			}
			entries = append(entries, e)
		}
		pointers = pointers[len(stretch):]
	}
	return entries, nil
}

// inARow returns how many of the first pointers stand for entries that follow each other.
func inARow(pointers []pointer) (n int) {
	for next := pointers[0]; n < len(pointers) && pointers[n] == next; n++ {
		next.Pos++
	}
	return n
}

// follow reads the entries that pointers in a row stand for, if their run is there and readable.
func (h *History) follow(ctx context.Context, stretch []pointer) ([]memory.Entry, error) {
	entries, err := h.Store.Read(ctx, stretch[0].Log, memory.Query{From: stretch[0].Pos, Limit: len(stretch)})
	if errors.Is(err, memory.ErrFormat) {
		return nil, nil // one damaged run must not end recall for the whole scope
	}
	if err != nil {
		return nil, err
	}
	if exists, err := h.exists(ctx, stretch[0]); !exists {
		return nil, err
	}
	return entries, nil
}

func (h *History) shows(e *memory.Entry) bool {
	return e.Message != nil && e.Fact == nil && !h.tools.has(e.Key)
}

// moved returns an entry as it reads at a position of the history.
func (h *History) moved(e memory.Entry, p pointer, pos int) memory.Entry {
	e.Pos = pos
	if e.Reply > 0 && e.Reply >= p.First {
		e.Reply += pos - p.Pos
	} else {
		e.Reply = 0
	}
	leftOut := func(call llm.ToolCall) bool { return h.tools.has(call.Name) }
	if m := e.Message; slices.ContainsFunc(m.Calls, leftOut) {
		e.Message = &llm.Message{Role: m.Role, Text: e.Words(), Calls: slices.DeleteFunc(slices.Clone(m.Calls), leftOut)}
		e.Full = ""
		if e.Text() == "" {
			return memory.Entry{Pos: pos, Kind: memory.KindRecord}
		}
	}
	return e
}

// AppendIndex implements [memory.IndexStore], if the store under the history does.
func (h *History) AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte) error {
	if store, ok := h.Store.(memory.IndexStore); ok {
		return store.AppendIndex(ctx, log, from, blocks)
	}
	return errShelf
}

// ReadIndex implements [memory.IndexStore], if the store under the history does.
func (h *History) ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error) {
	if store, ok := h.Store.(memory.IndexStore); ok {
		return store.ReadIndex(ctx, log, key, before, limit)
	}
	return nil, errShelf
}
