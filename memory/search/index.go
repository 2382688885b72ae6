// Package search finds the passages that best answer a query, in a log or in a role's
// earlier runs. It serves package agent, and is not for programs to depend on.
//
// A log is indexed when it is searched, from where the last search left off, so
// appending to it costs nothing more. The index is blocks of bytes under numbers,
// which is all that a store must keep: every store ranks and excerpts alike.
package search

import (
	"context"
	"errors"
	"hash/crc32"
	"math"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// Sizes of the part of an index that is not saved yet.
const (
	// Less is quicker to index again, in another process, than to save.
	worthSavingBytes, worthSavingEntries = 64 << 10, 256
	// More would keep a store's other writers waiting.
	mostPendingBytes, mostPendingKeys = 2 << 20, 30_000
)

// An Index searches one log. It is not safe for concurrent use, but any number
// of them, in any processes, may search the same log.
type Index struct {
	// Reads, if set, reports whether a tool can be repeated without changing anything.
	Reads func(tool string) bool

	store      memory.Store
	log        memory.LogID
	searchTool string

	shelf shelf // has the blocks of the first saved entries
	saved int

	pending      map[int64][]byte // the blocks of the entries after those
	pendingBytes int              // of their text
	totals       totals           // of both
}

// New returns the index of a log. The calls and results of searchTool stay out of
// it, since they would match their own queries.
func New(store memory.Store, log memory.LogID, searchTool string) *Index {
	x := &Index{store: store, log: log, searchTool: searchTool, pending: map[int64][]byte{}}
	x.shelf, _ = store.(shelf)
	return x
}

// Update indexes what the log has gained.
func (x *Index) Update(ctx context.Context) error {
	if x.shelf != nil {
		if err := x.catchUp(ctx); !errors.Is(err, errShelf) || ctx.Err() != nil {
			return err
		}
	}
	// The store keeps no index, or may not write one. It can always be made again from the log.
	x.shelf = privateShelf{}
	x.startFrom(totals{})
	return x.catchUp(ctx)
}

var errShelf = errors.New("the store cannot keep the search index")

func (x *Index) catchUp(ctx context.Context) error {
	if err := x.adoptSaved(ctx); err != nil {
		return err
	}
	for {
		if err := x.fill(ctx); err != nil {
			return err
		}
		if x.pendingBytes < worthSavingBytes && x.totals.entries-x.saved < worthSavingEntries && !x.full() {
			return nil
		}
		if err := x.save(ctx); err != nil {
			return err
		}
	}
}

// fill indexes further entries, until the log ends or it is time to save.
func (x *Index) fill(ctx context.Context) error {
	known, counts := analyser{}, map[int64]int{}
	for e, err := range memory.Entries(ctx, x.store, x.log, x.totals.entries) {
		if err != nil || x.full() {
			return err
		}
		x.add(&e, known, counts)
	}
	return nil
}

func (x *Index) full() bool {
	return x.pendingBytes >= mostPendingBytes || len(x.pending) >= mostPendingKeys
}

// adoptSaved goes on from the end of what the shelf holds, if that is not where this index left it.
func (x *Index) adoptSaved(ctx context.Context) error {
	blocks, err := x.shelf.ReadIndex(ctx, x.log, totalsKey, math.MaxInt, 1)
	if err != nil {
		return errors.Join(errShelf, err)
	}
	var saved totals
	if len(blocks) > 0 {
		saved = decodeTotals(blocks[0].Data)
	}
	if saved.entries != x.saved {
		x.startFrom(saved)
	}
	return nil
}

func (x *Index) startFrom(saved totals) {
	x.saved, x.totals, x.pending, x.pendingBytes = saved.entries, saved, map[int64][]byte{}, 0
}

// save shelves what is pending. If another process was first, the index goes on from the end of its part.
func (x *Index) save(ctx context.Context) error {
	from := x.saved
	x.pending[totalsKey] = x.totals.encode()
	err := x.shelf.AppendIndex(ctx, x.log, from, x.pending)
	if err != nil && !errors.Is(err, memory.ErrConflict) {
		return errors.Join(errShelf, err)
	}
	if err := x.adoptSaved(ctx); err != nil {
		return err
	}
	if x.saved == from {
		return errShelf
	}
	return nil
}

// add indexes the log's next entry. counts is room to work in.
func (x *Index) add(e *memory.Entry, known analyser, counts map[int64]int) {
	x.totals.entries = e.Pos + 1
	if e.Message != nil && e.Message.Role == llm.Assistant {
		x.totals.steps++
		x.addTargets(e)
	}
	text, page := e.Text(), pageKey(e.Pos/pageEntries)
	for _, p := range passagesOf(e, text, x.searchTool) {
		read := p.in(text)
		p.words = known.count(read, counts)
		p.step = x.totals.steps
		p.sum = int(crc32.ChecksumIEEE([]byte(read)) >> 1) // which is positive in an int of 32 bits too
		for key, count := range counts {
			x.pending[key] = posting{p.place, count, p.words}.appendTo(x.pending[key])
		}
		x.pending[page] = p.appendTo(x.pending[page])
		x.pendingBytes += len(read)
		x.totals.passages++
		x.totals.words += p.words
	}
}

// count sets counts to how often each term is in text, and returns the number of its words.
func (a analyser) count(text string, counts map[int64]int) (words int) {
	clear(counts)
	for t := range a.terms(text) {
		counts[t.key]++
		if t.form == word || t.form == filler {
			words++
		}
	}
	return words
}
