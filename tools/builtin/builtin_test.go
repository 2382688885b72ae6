package builtin_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

type (
	files map[string]string
	args  map[string]any
)

// A bench is a folder of files and the tools on it.
type bench struct {
	*testing.T
	dir string
}

func newBench(t *testing.T, content files) bench {
	t.Helper()
	b := bench{t, t.TempDir()}
	for name, text := range content {
		b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
		b.must(os.WriteFile(b.path(name), []byte(text), 0o644))
	}
	return b
}

func (b bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) call(tool string, a args) (string, error) {
	b.Helper()
	named, err := builtin.Named(b.dir, tool)
	b.must(err)
	arguments, err := json.Marshal(a)
	b.must(err)
	result, err := named[0].Invoke(b.Context(), tools.Call{Arguments: arguments})
	return result.Text, err
}

func (b bench) gives(tool string, a args, lines ...string) {
	b.Helper()
	if got, err := b.call(tool, a); err != nil || got != strings.Join(lines, "\n") {
		b.Errorf("%s %v gave\n%.2000s\n%v; want\n%.2000s", tool, a, got, err, strings.Join(lines, "\n"))
	}
}

func (b bench) refuses(tool string, a args, reason string) {
	b.Helper()
	if got, err := b.call(tool, a); err == nil || !strings.Contains(err.Error(), reason) {
		b.Errorf("%s %v gave %q, %v; want an error with %q", tool, a, got, err, reason)
	}
}

func (b bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
		b.Errorf("%s holds %.500q, %v; want %.500q", name, got, err, want)
	}
}

func TestOnlyTheReadersNeedNoApproval(t *testing.T) {
	b := newBench(t, nil)
	all, err := builtin.Files(b.dir)
	b.must(err)
	edit, err := builtin.EditFile(b.dir)
	b.must(err)
	write, err := builtin.WriteFile(b.dir)
	b.must(err)
	shell, err := builtin.Shell(b.dir)
	b.must(err)
	for i, tool := range append(all, edit, write, shell) {
		b.must(tool.Check())
		if tool.Name != builtin.Names()[i] || tool.NeedsApproval != (i >= 3) || tool.Changes != (i >= 3) || tool.Idempotent == (i == 3 || i == 5) {
			t.Errorf("%s: NeedsApproval is %t and Idempotent %t", tool.Name, tool.NeedsApproval, tool.Idempotent)
		}
	}
}

func TestNamed(t *testing.T) {
	b := newBench(t, files{"a": ""})
	named, err := builtin.Named(b.dir, " Read-File ", "grep", "read_file")
	if err != nil || len(named) != 2 || named[0].Name != "read_file" {
		t.Errorf("got %d tools, %v", len(named), err)
	}
	for _, test := range []struct{ dir, name, want string }{
		{b.dir, "read_files", `did you mean "read_file"`},
		{"", "grep", "need a folder"},
		{b.path("a"), "grep", "not a folder"},
		{b.path("missing"), "grep", "missing"},
	} {
		if _, err := builtin.Named(test.dir, test.name); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestWriteFile(t *testing.T) {
	b := newBench(t, files{"old.txt": "long old text", ".git/config": ""})
	b.gives("write_file", args{"path": "a/b/new.txt", "content": "één\n"}, "Wrote 6 bytes to a/b/new.txt.")
	b.gives("write_file", args{"path": "old.txt", "content": "new"}, "Wrote 3 bytes to old.txt.")
	for path, reason := range map[string]string{
		".env": "secrets", ".git/hooks/pre-commit": "secrets", ".GIT/config": "secrets",
		"../out.txt": "outside", "a": "folder", "": "folder",
	} {
		b.refuses("write_file", args{"path": path, "content": "x"}, reason)
	}
	b.gives("grep", args{"pattern": "."}, "a/b/new.txt:1:één", "old.txt:1:new", "[matches 1-2 of 2]")
}
