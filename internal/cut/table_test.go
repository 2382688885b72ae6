package cut_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/cut"
)

func TestTablesKeepHeaderAndEnds(t *testing.T) {
	for name, tc := range map[string]struct{ header, row string }{
		"CSV":            {"id,Price (USD)\n", "%d,9.50\n"},
		"TSV":            {"id\tsize\n", "%d\t5\" disk\n"},
		"semicolons":     {"id;price\n", "%d;9,50\n"},
		"pipes":          {"id | name\n", "%d | Ada\n"},
		"Markdown":       {"| id | a: b |\n|---:|---|\n", "| %d | x \\| y |\n"},
		"BOM and CRLF":   {"\ufeff\"id\",name\r\n", "%d,Ada\r\n"},
		"quoted newline": {"id,note\n", "%d,\"one\ntwo, \"\"three\"\"\"\n"},
		"index and year": {",country,2024\n", "%d,Chad,7\n"},
	} {
		text := tc.header + repeat(1000, tc.row, "")
		head := tc.header + repeat(5, tc.row, "")
		tail := strings.TrimPrefix(text, tc.header+repeat(995, tc.row, ""))
		want := fmt.Sprintf("%s[… 990 of 1000 rows (%d tokens) left out; recall handle=7 offset=%d …]%s%s",
			head, counter.Count(text[len(head):len(text)-len(tail)]), len(head), tc.row[len(strings.TrimRight(tc.row, "\r\n")):], tail)

		if got := cut.Table(text, limit(1e6)); got != want {
			t.Errorf("%s: got\n%.600s\nwant\n%s", name, got, want)
		}

		for _, got := range []string{cut.Start(text, limit(1000)), cut.StartEnd(text, limit(1000))} {
			found := marker.FindStringSubmatch(got)
			head, tail, _ := strings.Cut(got, found[0])
			kept := 1000 - number(found[1])
			wantHead := tc.header + repeat((kept+1)/2, tc.row, "")
			wantTail := strings.TrimPrefix(text, tc.header+repeat(1000-kept/2, tc.row, ""))
			if found[3] != "rows" || head != wantHead || strings.TrimLeft(tail, "\r\n") != wantTail || counter.Count(got) < 950 {
				t.Errorf("%s: got %d tokens:\n%s", name, counter.Count(got), got)
			}
		}
	}
}

func TestLookalikesAreNotTables(t *testing.T) {
	for name, text := range map[string]string{
		"Python log":     repeat(500, "2026-01-02 10:00:00,%03d INFO started", "\n"),
		"piped log":      repeat(500, "INFO | worker | job %d done", "\n"),
		"numbered lines": repeat(500, "%6d\treturn nil", "\n"),
		"go test":        repeat(500, "ok\tpkg%d\tcached", "\n"),
		"statements":     repeat(500, "step%d;", "\n"),
		"calls":          repeat(500, "add%[1]d(a,b%[1]d)", "\n"),
		"prose":          repeat(500, "Hello %[1]d, said guest %[1]d", "\n"),
		"grep":           repeat(500, "main.go:%[1]d:a,b%[1]d", "\n"),
		"ragged":         "a,b\n" + repeat(500, "%d,x\nmore", "\n"),
		"document":       "a|b\n-|-\n1|2\n\n" + repeat(500, "Sentence %d.", "\n"),
	} {
		if out := cut.StartEnd(text, limit(1000)); strings.Contains(out, " rows ") {
			t.Errorf("%s was taken for a table:\n%s", name, out)
		}
	}
}

func TestTableCutsAnyTextOfOverTwentyRows(t *testing.T) {
	for name, row := range map[string]string{"lines": "line %d", "quoted newlines": "%d,\"a\nb\"", "stray quotes": "\"%d said"} {
		if text := repeat(20, row, "\n") + "\n"; cut.Table(text, limit(1000)) != text {
			t.Errorf("%s: 20 rows were cut", name)
		}
		if out := cut.Table(repeat(21, row, "\n"), limit(1000)); !strings.Contains(out, "10 of 20 rows") {
			t.Errorf("%s: 21 rows became\n%s", name, out)
		}
	}
}

func TestWideTableKeepsFewerRows(t *testing.T) {
	text := "id,text\n" + repeat(100, "%d,"+strings.Repeat("word ", 100), "\n")
	if out := cut.StartEnd(text, limit(500)); !strings.HasPrefix(out, "id,text\n1,") || !strings.Contains(out, "96 of 100 rows") {
		t.Errorf("got\n%s", out)
	}
}
