package postgres_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

func TestIntegrationTablesWithoutTagsKeepOpening(t *testing.T) {
	ctx, owner := t.Context(), newSchema(t)
	start := func(store memory.Store, run, header string) error {
		return store.Append(ctx, memory.RunLog(run), memory.Entry{Kind: memory.KindRecord, Data: []byte(`{"header":` + header + `}`)})
	}
	const bug = `{"labels":{"kind":"bug"}}`
	must(t, start(owner.open(), "first", bug))
	owner.exec(`DROP TABLE agentteam_tags`)

	owner.exec(strings.ReplaceAll(`CREATE ROLE NAME LOGIN; GRANT USAGE ON SCHEMA NAME TO NAME; GRANT ALL ON ALL TABLES IN SCHEMA NAME TO NAME`, "NAME", owner.name))
	defer owner.exec(`DROP OWNED BY ` + owner.name + `; DROP ROLE ` + owner.name)
	restricted := owner
	restricted.url += "&user=" + owner.name
	store := restricted.open()
	must(t, start(store, "second", bug))
	if err := start(store, "scoped", `{"scope":"ann"}`); err == nil || !strings.Contains(err.Error(), "agentteam_tags") {
		t.Errorf("a role that cannot tag runs starts one in a scope: %v", err)
	}

	for store, q := range map[memory.Store]memory.RunQuery{
		store:        {AllScopes: true},
		owner.open(): {Labels: map[string]string{"kind": "bug"}},
	} {
		if page, err := memory.ListRuns(ctx, store, q); err != nil || !slices.Equal(page.IDs, []string{"second", "first"}) {
			t.Errorf("ListRuns(%v) = %q, %v", q, page.IDs, err)
		}
	}
}
