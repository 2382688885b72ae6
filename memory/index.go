package memory

import (
	"context"
	"fmt"
	"slices"
)

// An IndexStore is a [Store] that also keeps the search index of each log, so that
// a process need not build it anew. The index is written when a log is searched,
// never by Append, and Delete removes it with the run.
//
// A store need not be one: a session then builds the index in memory at its first search.
type IndexStore interface {
	Store

	// AppendIndex adds a block to each of some keys, all or none. The blocks describe
	// the entries from a position on. It is [ErrConflict] if one of the keys has a block
	// from that position already, or if the log has no such entry.
	AppendIndex(ctx context.Context, log LogID, from int, blocks map[int64][]byte) error

	// ReadIndex returns a key's blocks that start before a position, the newest first
	// and at most limit of them. The caller must not change them.
	ReadIndex(ctx context.Context, log LogID, key int64, before, limit int) ([]IndexBlock, error)
}

// An IndexBlock is part of a search index. A store need not understand its data.
type IndexBlock struct {
	From int
	Data []byte
}

// AppendIndex implements [IndexStore].
func (s *InMemory) AppendIndex(ctx context.Context, id LogID, from int, blocks map[int64][]byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if from >= len(s.logs[id]) {
		return fmt.Errorf("%w: there is no entry %d to index", ErrConflict, from)
	}
	if s.indexes[id] == nil {
		s.indexes[id] = map[int64][]IndexBlock{}
	}
	index := s.indexes[id]
	for key := range blocks {
		if _, taken := findBlock(index[key], from); taken {
			return fmt.Errorf("%w: entry %d is indexed already", ErrConflict, from)
		}
	}
	for key, data := range blocks {
		at, _ := findBlock(index[key], from)
		index[key] = slices.Insert(index[key], at, IndexBlock{from, slices.Clone(data)})
	}
	return nil
}

// ReadIndex implements [IndexStore].
func (s *InMemory) ReadIndex(ctx context.Context, id LogID, key int64, before, limit int) ([]IndexBlock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := s.indexes[id][key]
	end, _ := findBlock(all, before)
	blocks := slices.Clone(all[max(0, end-limit):end])
	slices.Reverse(blocks)
	return blocks, nil
}

func findBlock(blocks []IndexBlock, from int) (at int, found bool) {
	return slices.BinarySearchFunc(blocks, from, func(b IndexBlock, from int) int { return b.From - from })
}
