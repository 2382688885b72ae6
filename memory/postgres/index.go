package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/agentteam/agentteam/memory"
)

// The first search adds this table, so that a role which may not create one still
// opens the store. A release that does not know it deletes a run's rows by the cascade.
const indexSchema = `
CREATE TABLE agentteam_index (
	log   bigint NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	term  bigint NOT NULL,
	pos   bigint NOT NULL,
	block bytea NOT NULL,
	PRIMARY KEY (log, term, pos)
)`

// AppendIndex implements [memory.IndexStore].
func (s *Store) AppendIndex(ctx context.Context, log memory.LogID, from int, blocks map[int64][]byte) error {
	if err := s.ensureIndex(ctx); err != nil {
		return err
	}
	return s.tables.AppendIndex(ctx, log, from, blocks, insertBlocks)
}

// ReadIndex implements [memory.IndexStore].
func (s *Store) ReadIndex(ctx context.Context, log memory.LogID, key int64, before, limit int) ([]memory.IndexBlock, error) {
	if err := s.ensureIndex(ctx); err != nil {
		return nil, err
	}
	return s.tables.ReadIndex(ctx, log, key, before, limit)
}

func (s *Store) ensureIndex(ctx context.Context) error {
	if s.hasIndex.Load() {
		return nil
	}
	if err := s.addTable(ctx, "agentteam_index", indexSchema); err != nil {
		return fmt.Errorf("adding the table of the search index: %w", err)
	}
	s.hasIndex.Store(true)
	return nil
}

func insertBlocks(ctx context.Context, tx *sql.Tx, log int64, from int, keys []int64, blocks [][]byte) (int64, error) {
	result, err := tx.ExecContext(ctx, `INSERT INTO agentteam_index (log, term, pos, block)
		SELECT $1, term, $2, block FROM unnest($3::bigint[], $4::bytea[]) AS batch (term, block) ON CONFLICT DO NOTHING`,
		log, from, keys, blocks)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
