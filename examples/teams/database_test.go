package teams_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/tools"
)

func copySales(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/sales/sales.db")
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func queryIn(t *testing.T, path string) func(context.Context, string) (string, error) {
	t.Helper()
	cfg, _ := build(t, "data-analyst", path)
	all := cfg.Members[0].Tools
	tool := all[slices.IndexFunc(all, func(t tools.Tool) bool { return t.Name == "query" })]
	return func(ctx context.Context, sql string) (string, error) {
		arguments, _ := json.Marshal(map[string]string{"sql": sql})
		result, err := tool.Run(ctx, tools.Call{Arguments: arguments})
		return result.Text, err
	}
}

func TestQueriesChangeNothingAndStayInTheFile(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	path, other := filepath.Join(dir, "my #1 100%.db"), filepath.Join(outside, "other.db")
	before := copySales(t, path)
	copySales(t, other)
	query := queryIn(t, dir)
	for _, sql := range []string{
		"DELETE FROM orders", "WITH x AS (SELECT 1) DELETE FROM orders", "CREATE TEMP TABLE t (a)", "PRAGMA query_only = 0",
		"ATTACH '" + other + "' AS other", "SELECT 1); ATTACH '" + other + "' AS other; SELECT (1",
		"VACUUM INTO '" + filepath.Join(dir, "copy.db") + "'", "SELECT load_extension('" + other + "')", "SELECT zeroblob(1e9)",
	} {
		if text, err := query(t.Context(), sql); err == nil {
			t.Errorf("%s gave %q", sql, text)
		}
	}
	after, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); len(files) != 1 || !bytes.Equal(before, after) {
		t.Errorf("the folder has changed: %v", files)
	}
}

func TestQueriesAreBounded(t *testing.T) {
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	query := queryIn(t, "testdata/sales/sales.db")
	for sql, want := range map[string]string{
		"SELECT 'a' || char(9, 10) AS x, NULL AS y, 2.5 AS z -- why\n;": "x\ty\tz\na\\t\\n\tNULL\t2.5",
		"SELECT id FROM orders WHERE 0":                                 "id\n[no rows]",
		"SELECT hex(zeroblob(500)) AS x":                                "0 [… 800 more bytes]",
		endless + "SELECT i FROM n":                                     "\n1000\n[stopped after 1000 rows",
	} {
		if text, err := query(t.Context(), sql); err != nil || !strings.Contains(text, want) {
			t.Errorf("%s gave %.200q, %v", sql, text, err)
		}
	}
	// One never yields a row, and the other never a second.
	for _, sql := range []string{"SELECT count(*) FROM n", "SELECT i FROM n WHERE i = 1"} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := query(ctx, endless+sql); err == nil {
			t.Errorf("%s ended", sql)
		}
		cancel()
	}
}

func TestTwoDatabasesNeedAChoice(t *testing.T) {
	dir := t.TempDir()
	copySales(t, filepath.Join(dir, "a.db"))
	copySales(t, filepath.Join(dir, "b"))
	example, _ := teams.Find(" Data_Analyst")
	if _, _, err := example.Build(dir); err == nil || !strings.Contains(err.Error(), "2 SQLite databases") {
		t.Error(err)
	}
}
