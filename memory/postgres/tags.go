package postgres

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/internal/sqlstore"
)

// A release that does not know this table still opens the store, and deletes a run's rows by the cascade.
const tagSchema = `
CREATE TABLE agentteam_tags (
	tag bytea NOT NULL,
	log bigint NOT NULL REFERENCES agentteam_logs ON DELETE CASCADE,
	PRIMARY KEY (tag, log)
);
CREATE INDEX agentteam_tags_by_log ON agentteam_tags (log)`

// insertTags goes into insertEntries.
const insertTags = `, tagged AS (INSERT INTO agentteam_tags (tag, log) SELECT tag, id FROM claimed, unnest($8::bytea[]) AS tag)`

// PostgreSQL's codes for a change that the connection may not make.
const (
	insufficientPrivilege = "42501"
	readOnlyTransaction   = "25006"
)

// ensureTags brings the tables of a release without tags up to date. A role that
// may not do so keeps all that that release gave it.
func (s *Store) ensureTags(ctx context.Context) error {
	err := s.addTable(ctx, "agentteam_tags", tagSchema)
	if err == nil {
		err = s.tables.TagOlderRuns(ctx)
	}
	if hasCode(err, insufficientPrivilege, readOnlyTransaction) {
		s.untagged = fmt.Errorf("scopes and listing need the table agentteam_tags; open the store once as the tables' owner, "+
			"and grant this role the same rights on it as on the others: %w", err)
		return nil
	}
	return err
}

// FindRuns implements [memory.RunStore].
func (s *Store) FindRuns(ctx context.Context, q memory.RunQuery, before int64) ([]memory.FoundRun, error) {
	if s.untagged != nil && sqlstore.NeedsTags(q) {
		return nil, s.untagged
	}
	return s.tables.FindRuns(ctx, q, before)
}
