package sqlite_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/memory/storetest"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childPath); path != "" {
		writeUntilKilled(path, os.Args[1])
	}
	goleak.VerifyTestMain(m)
}

var someLog = memory.LogID{Run: "run", Agent: "agent"}

func said(pos int, text string) memory.Entry {
	return memory.Entry{Pos: pos, Kind: memory.KindMessage, Message: &llm.Message{Role: llm.User, Text: text}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "runs.db") }

// filled returns the path of a closed store with 200 entries.
func filled(t *testing.T) string {
	path := newPath(t)
	store := open(t, path)
	entries := make([]memory.Entry, 200)
	for pos := range entries {
		entries[pos] = said(pos, fmt.Sprintf("Entry-%d %s", pos, strings.Repeat("x", 300)))
	}
	must(t, store.Append(t.Context(), someLog, entries...))
	must(t, store.Close())
	return path
}

func contents(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) memory.Store { return open(t, newPath(t)) })
}

func TestFilesAreWhereAskedAndPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these permissions nor these names")
	}
	root := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(root, "a ?mode=ro#%41 é", "runs.db")
	store := open(t, path)
	must(t, store.Append(t.Context(), someLog, said(0, "private")))
	_, err := store.Lock(t.Context(), "run")
	must(t, err)

	_, err = os.Stat(path + "-wal")
	must(t, err)
	must(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestUnreadableFilesAreLeftAlone(t *testing.T) {
	exec := func(statement string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := sql.Open("sqlite", path)
			must(t, err)
			_, err = db.Exec(statement)
			must(t, errors.Join(err, db.Close()))
		}
	}
	edit := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) { must(t, os.WriteFile(path, change(contents(t, path)), 0o600)) }
	}
	for name, spoil := range map[string]func(*testing.T, string){
		"newer":         exec(`PRAGMA user_version = 2`),
		"foreign":       exec(`PRAGMA application_id = 0; PRAGMA journal_mode = DELETE`),
		"table dropped": exec(`DROP TABLE agentteam_entries`),
		"text":          edit(func([]byte) []byte { return []byte("my notes\n") }),
		"one byte":      edit(func([]byte) []byte { return []byte("\n") }),
		"truncated":     edit(func(b []byte) []byte { return b[:len(b)/2] }),
		"header zeroed": edit(func(b []byte) []byte { clear(b[:100]); return b }),
		"pages zeroed":  edit(func(b []byte) []byte { clear(b[len(b)/2:][:8192]); return b }),
	} {
		t.Run(name, func(t *testing.T) {
			path := filled(t)
			spoil(t, path)
			before := contents(t, path)
			if _, err := sqlite.Open(t.Context(), path); !errors.Is(err, memory.ErrFormat) || !strings.Contains(err.Error(), "runs.db") {
				t.Errorf("Open: %v; want ErrFormat, naming the file", err)
			}
			if !bytes.Equal(contents(t, path), before) {
				t.Error("the file changed")
			}
		})
	}
}

func TestChangedByteIsNoticed(t *testing.T) {
	path := filled(t)
	must(t, os.WriteFile(path, bytes.ReplaceAll(contents(t, path), []byte("Entry-77 "), []byte("Entry-78 ")), 0o600))
	if _, err := open(t, path).Read(t.Context(), someLog, memory.Query{}); !errors.Is(err, memory.ErrFormat) {
		t.Errorf("Read: %v, want ErrFormat", err)
	}
}

func TestOpenNeedsAFile(t *testing.T) {
	for _, path := range []string{"", t.TempDir()} {
		if _, err := sqlite.Open(t.Context(), path); err == nil {
			t.Errorf("Open(%q) succeeded", path)
		}
	}
}

func TestRacingOpensMakeOneStore(t *testing.T) {
	path := newPath(t)
	must(t, os.WriteFile(path, nil, 0o600))
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			store, err := sqlite.Open(t.Context(), path)
			if err == nil {
				err = errors.Join(store.Append(t.Context(), memory.LogID{Run: fmt.Sprint(i)}, said(0, "")), store.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if runs, err := open(t, path).Runs(t.Context()); len(runs) != 8 {
		t.Errorf("Runs = %q, %v; want 8", runs, err)
	}
}

func TestCloseReleasesLocks(t *testing.T) {
	path := newPath(t)
	first, second := open(t, path), open(t, path)
	unlock, err := first.Lock(t.Context(), "run")
	must(t, err)
	if err := second.Delete(t.Context(), "run"); !errors.Is(err, memory.ErrBusy) {
		t.Fatalf("Delete through another store: %v, want ErrBusy", err)
	}
	must(t, first.Close())
	must(t, second.Delete(t.Context(), "run"))
	unlock()
	if err := first.Append(t.Context(), someLog, said(0, "")); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Append after Close: %v", err)
	}
}

func TestDeleteLeavesNoText(t *testing.T) {
	path := filled(t)
	store := open(t, path)
	must(t, store.Delete(t.Context(), someLog.Run))
	must(t, store.Close())
	if bytes.Contains(contents(t, path), []byte("Entry-")) {
		t.Error("the file still holds the deleted run's text")
	}
}

func BenchmarkStore(b *testing.B) {
	storetest.Benchmark(b, func(b *testing.B) memory.Store { return open(b, newPath(b)) })
}
