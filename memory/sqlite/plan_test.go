package sqlite

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

// A planner notes how SQLite would run each query.
type planner struct {
	db   *sql.DB
	plan string
}

func (p *planner) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	var id, parent, cost int
	if err := p.db.QueryRowContext(ctx, `EXPLAIN QUERY PLAN `+query, args...).Scan(&id, &parent, &cost, &p.plan); err != nil {
		return nil, err
	}
	return p.db.QueryContext(ctx, query, args...)
}

// Opening a long log is quick only if its rare entries are found by their index.
func TestRareKindsAreIndexed(t *testing.T) {
	store, err := Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	p := &planner{db: store.readers.DB}
	store.readers.Frequent = p
	for _, kind := range []memory.Kind{memory.KindSetup, memory.KindTask, memory.KindCompaction, memory.KindRecord} {
		if _, err := memory.Last(t.Context(), store, memory.RunLog("run"), kind); err != nil || !strings.Contains(p.plan, "agentteam_entries_by_kind") {
			t.Errorf("the newest %s is found by %q, %v", kind, p.plan, err)
		}
	}
}
