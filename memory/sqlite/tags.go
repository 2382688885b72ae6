package sqlite

import (
	"context"
	"database/sql"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// A release that does not know this table still opens the file, and deletes a run's rows by the cascade.
const tagSchema = `
CREATE TABLE IF NOT EXISTS agentteam_tags (
	tag BLOB NOT NULL,
	log INTEGER NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	PRIMARY KEY (tag, log)
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS agentteam_tags_by_log ON agentteam_tags (log)`

// ensureTags brings a file of a release without tags up to date. It writes to no other.
func ensureTags(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, tagSchema); err != nil {
		return err
	}
	return sqlstore.On(db).TagOlderRuns(ctx)
}

// FindRuns implements [memory.RunStore].
func (s *Store) FindRuns(ctx context.Context, q memory.RunQuery, before int64) ([]memory.FoundRun, error) {
	found, err := s.readers.FindRuns(ctx, q, before)
	return found, explain(s.path, err)
}
