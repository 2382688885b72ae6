package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/memory"
)

// An IndexWriter inserts rows into agentteam_index, in the way that suits its
// database. It leaves out those that exist, and returns how many it added.
type IndexWriter func(ctx context.Context, tx *sql.Tx, log int64, from int, keys []int64, blocks [][]byte) (int64, error)

// AppendIndex is [memory.IndexStore.AppendIndex].
func (t Tables) AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte, write IndexWriter) error {
	// In order, which is the quickest to insert, and in which two writers cannot deadlock.
	keys := slices.Sorted(maps.Keys(blocks))
	data := make([][]byte, len(keys))
	for i, key := range keys {
		data[i] = blocks[key]
	}

	tx, err := t.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	var id int64
	err = tx.QueryRowContext(ctx, `SELECT log FROM agentteam_entries WHERE log = (`+logOf+`) AND pos = $3`,
		escape(log.Run), escape(log.Agent), from).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: there is no entry %d to index", memory.ErrConflict, from)
	}
	if err != nil {
		return err
	}
	added, err := write(ctx, tx, id, from, keys, data)
	if err != nil {
		return err
	}
	if added != int64(len(keys)) {
		return fmt.Errorf("%w: entry %d is indexed already", memory.ErrConflict, from)
	}
	return tx.Commit()
}

// ReadIndex is [memory.IndexStore.ReadIndex].
func (t Tables) ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error) {
	args := arguments{escape(log.Run), escape(log.Agent), key, before}
	query := `SELECT pos, block FROM agentteam_index WHERE log = (` + logOf + `) AND term = $3 AND pos < $4 ORDER BY pos DESC` + args.limit(limit)
	return all(ctx, t.Frequent, query, args, scanBlock)
}

func scanBlock(rows *sql.Rows) (memory.IndexBlock, error) {
	var b memory.IndexBlock
	err := rows.Scan(&b.From, &b.Data)
	return b, err
}
