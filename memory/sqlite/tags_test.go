package sqlite_test

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

func TestRunsStoredWithoutTagsAreListed(t *testing.T) {
	for name, undo := range map[string]string{
		"a file of a release without them": `DROP TABLE agentteam_tags`,
		"which has since added a run":      `DELETE FROM agentteam_tags WHERE log > 1`,
	} {
		path := newPath(t)
		store := open(t, path)
		for _, run := range []string{"first", "second"} {
			header := memory.Entry{Kind: memory.KindRecord, Data: []byte(`{"header":{"labels":{"kind":"bug"}}}`)}
			must(t, store.Append(t.Context(), memory.RunLog(run), header))
		}
		must(t, store.Close())
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.ExecContext(t.Context(), undo)
		must(t, err)
		must(t, db.Close())

		page, err := memory.ListRuns(t.Context(), open(t, path), memory.RunQuery{Labels: map[string]string{"kind": "bug"}})
		if err != nil || !slices.Equal(page.IDs, []string{"second", "first"}) {
			t.Errorf("%s: %q, %v", name, page.IDs, err)
		}
	}
}
