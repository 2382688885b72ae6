package team_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/report"
)

var newLongFixture = flag.String("long-fixture", "", "store a run with a long output in this new file, for a new version of the format; then gzip it")

var (
	longPart   = strings.Repeat("é日\n😀", 20_000) // so that pages end inside characters
	longOutput = "## a\n\n" + longPart + "\n\n## b\n\n" + longPart + "\n\n## c\n\n" + longPart
)

// copyists has a fan-out that writes longOutput, and a step that copies it unless it fails.
// The stored run holds its roster, so its members must not change.
func copyists(t *testing.T, store memory.Store, failure error) *team.AgentTeam {
	t.Helper()
	write := team.FuncOf(func(context.Context, team.Step) (string, error) { return longPart, nil })
	copyOut := team.FuncOf(func(_ context.Context, step team.Step) (string, error) { return step.Results["writer"], failure })
	return newTeam(t, team.Config{Store: store, Members: []team.Member{
		{Role: "writer", Items: []string{"a", "b", "c"}, Func: write},
		{Role: "copier", Needs: []string{"writer"}, Func: copyOut},
	}})
}

// storeLongRun stores the run "long", whose copier has failed.
func storeLongRun(t *testing.T, store memory.Store) {
	t.Helper()
	result, err := copyists(t, store, errors.New("not yet")).Do(t.Context(), team.Request{RunID: "long", Task: "Write."})
	if !errors.Is(err, team.ErrPartial) || result.Output != longOutput {
		t.Fatalf("the run has %d bytes of output, want %d: %v", len(result.Output), len(longOutput), err)
	}
}

// finishLongRun resumes that run, and checks that every reader has its whole output.
func finishLongRun(t *testing.T, store memory.Store) {
	t.Helper()
	ctx := t.Context()
	partial, partialErr := team.Load(ctx, store, "long")
	result, resumeErr := copyists(t, store, nil).Resume(ctx, "long")
	loaded, loadErr := team.Load(ctx, store, "long")
	turns, turnsErr := team.Turns(ctx, store, "long")
	if err := errors.Join(partialErr, resumeErr, loadErr, turnsErr); err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string]string{
		"partial run": partial.Output, "result": result.Output, "loaded run": loaded.Output, "turn": turns[0].Output,
		"fan-out": loaded.Agent("writer").Output, "step": loaded.Agent("copier").Output,
	} {
		if got != longOutput {
			t.Errorf("the output of the %s has %d bytes, want %d", name, len(got), len(longOutput))
		}
	}
	var page strings.Builder
	if err := report.Write(ctx, &page, store, "long"); err != nil || strings.Count(page.String(), `"kind":"joined","text":"## a`) != 1 {
		t.Errorf("the report lacks the fan-out's output: %v", err)
	}
}

func TestALongOutputIsStoredOnceAndReadWholeByAll(t *testing.T) {
	store := openStore(t, filepath.Join(t.TempDir(), "runs.db"))
	storeLongRun(t, store)
	finishLongRun(t, store)

	logs, _ := store.Logs(t.Context(), "long")
	stored := 0
	for _, name := range logs {
		entries, _ := store.Read(t.Context(), memory.LogID{Run: "long", Agent: name}, memory.Query{})
		for _, e := range entries {
			data, _ := memory.Encode(e)
			stored += len(data)
		}
	}
	if stored < len(longOutput) || stored > len(longOutput)*5/2 { // once in the items, and once joined
		t.Errorf("%d bytes are stored for an output of %d", stored, len(longOutput))
	}
}

func TestAStoredLongOutputKeepsOpening(t *testing.T) {
	if *newLongFixture != "" {
		storeLongRun(t, openStore(t, *newLongFixture))
		return
	}
	packed, err := os.ReadFile("testdata/long-v2.db.gz")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(unpacked)
	path := filepath.Join(t.TempDir(), "runs.db")
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	finishLongRun(t, openStore(t, path))
}
