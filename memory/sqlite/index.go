package sqlite

import (
	"context"
	"database/sql"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// The first search adds this table, so that opening a file writes nothing. A
// release that does not know it still deletes a run's rows, by the cascade.
const indexSchema = `
CREATE TABLE IF NOT EXISTS agentteam_index (
	log   INTEGER NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	term  INTEGER NOT NULL,
	pos   INTEGER NOT NULL,
	block BLOB NOT NULL,
	PRIMARY KEY (log, term, pos)
) STRICT, WITHOUT ROWID`

// AppendIndex implements [memory.IndexStore].
func (s *Store) AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte) error {
	if err := s.ensureIndex(ctx); err != nil {
		return err
	}
	return explain(s.path, s.writer.inTurn(ctx, func(db *sql.DB) error {
		return sqlstore.On(db).AppendIndex(ctx, log, from, blocks, insertBlocks)
	}))
}

// ReadIndex implements [memory.IndexStore].
func (s *Store) ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error) {
	if err := s.ensureIndex(ctx); err != nil {
		return nil, err
	}
	blocks, err := s.readers.ReadIndex(ctx, log, key, before, limit)
	return blocks, explain(s.path, err)
}

func (s *Store) ensureIndex(ctx context.Context) error {
	if s.hasIndex.Load() {
		return nil
	}
	err := s.writer.inTurn(ctx, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, indexSchema)
		return err
	})
	if err != nil {
		return explain(s.path, err)
	}
	s.hasIndex.Store(true)
	return nil
}

func insertBlocks(ctx context.Context, tx *sql.Tx, log int64, from int, keys []int64, blocks [][]byte) (added int64, err error) {
	insert, err := tx.PrepareContext(ctx, `INSERT INTO agentteam_index (log, term, pos, block) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`)
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	for i, key := range keys {
		result, err := insert.Exec(log, key, from, blocks[i]) // the transaction watches ctx
		if err != nil {
			return 0, err
		}
		rows, err := result.RowsAffected()
		if err != nil {
			return 0, err
		}
		added += rows
	}
	return added, nil
}
