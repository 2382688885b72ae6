package search

import (
	"context"

	"github.com/agentteam/agentteam/memory"
)

// A shelf is what [memory.IndexStore] adds to a store.
type shelf interface {
	AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte) error
	ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error)
}

// A privateShelf has the blocks of one [Index], the oldest first.
type privateShelf map[int64][]memory.IndexBlock

func (s privateShelf) AppendIndex(_ context.Context, _ memory.LogID, from int, blocks map[int64][]byte) error {
	for key, data := range blocks {
		s[key] = append(s[key], memory.IndexBlock{From: from, Data: data})
	}
	return nil
}

func (s privateShelf) ReadIndex(_ context.Context, _ memory.LogID, key int64, before, limit int) (blocks []memory.IndexBlock, _ error) {
	for i := len(s[key]) - 1; i >= 0 && len(blocks) < limit; i-- {
		if s[key][i].From < before {
			blocks = append(blocks, s[key][i])
		}
	}
	return blocks, nil
}
