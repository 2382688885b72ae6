package sqlite_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
)

// filesWith returns the store's files that hold a text.
func filesWith(t *testing.T, path, text string) (found []string) {
	t.Helper()
	for _, name := range []string{path, path + "-wal"} {
		data, err := os.ReadFile(name)
		must(t, err)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, filepath.Base(name))
		}
	}
	return found
}

// Runs share pages, and deleting one moves the rows of the others about.
func TestDeleteLeavesNoTextInAnOpenStore(t *testing.T) {
	const runs, rounds = 20, 150
	path := filepath.Join(t.TempDir(), "runs.db")
	store, other := open(t, path), open(t, path)
	random := rand.New(rand.NewPCG(1, 1))
	word := func(run int) string { return fmt.Sprintf("quokka%c%dz", 'a'+run, run) }
	for pos := range rounds {
		for run := range runs {
			text := strings.Repeat(word(run)+" ", 1+random.IntN(1<<random.IntN(6)))
			if pos == run {
				text = strings.Repeat(text, 500) // in pages of its own
			}
			must(t, other.Append(t.Context(), memory.LogID{Run: "run" + word(run), Agent: "agent"}, said(pos, text)))
		}
	}
	for _, run := range random.Perm(runs) {
		log := memory.LogID{Run: "run" + word(run), Agent: "agent"}
		entries, err := other.Read(t.Context(), log, memory.Query{Terms: []string{word(run)}})
		if len(entries) != rounds || filesWith(t, path, word(run)) == nil {
			t.Fatalf("before its deletion, run %d has %d entries: %v", run, len(entries), err)
		}
		must(t, other.AppendIndex(t.Context(), log, 0, map[int64][]byte{1: []byte(word(run))}))
		must(t, store.Delete(t.Context(), log.Run))
		if found := filesWith(t, path, word(run)); found != nil {
			t.Errorf("the text of run %d is still in %q", run, found)
		}
	}
}
