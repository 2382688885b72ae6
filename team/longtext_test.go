package team_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/report"
)

func TestALongOutputIsStoredOnceAndReadWholeByAll(t *testing.T) {
	ctx := t.Context()
	store, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	part := strings.Repeat("é日\n😀", 20_000) // so that pages end inside characters
	want := "## a\n\n" + part + "\n\n## b\n\n" + part + "\n\n## c\n\n" + part
	down := true
	writers := newTeam(t, team.Config{Store: store, Members: []team.Member{
		{Role: "writer", Items: []string{"a", "b", "c"}, Func: team.FuncOf(func(context.Context, team.Step) (string, error) { return part, nil })},
		{Role: "copier", Needs: []string{"writer"}, Func: team.FuncOf(func(_ context.Context, step team.Step) (string, error) {
			if down {
				return "", errors.New("not yet")
			}
			return step.Results["writer"], nil
		})},
	}})
	first, _ := writers.Run(ctx, "Write.")
	down = false
	result, err := writers.Resume(ctx, first.RunID)
	if err != nil {
		t.Fatal(err)
	}
	loaded, loadErr := team.Load(ctx, store, result.RunID)
	turns, turnsErr := team.Turns(ctx, store, result.RunID)
	if err := errors.Join(loadErr, turnsErr); err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string]string{
		"partial run": first.Output, "result": result.Output, "loaded run": loaded.Output, "turn": turns[0].Output,
		"fan-out": loaded.Agent("writer").Output, "step": loaded.Agent("copier").Output,
	} {
		if got != want {
			t.Errorf("the output of the %s has %d bytes, want %d", name, len(got), len(want))
		}
	}
	var page strings.Builder
	if err := report.Write(ctx, &page, store, result.RunID); err != nil || strings.Count(page.String(), `"kind":"joined","text":"## a`) != 1 {
		t.Errorf("the report lacks the fan-out's output: %v", err)
	}

	logs, _ := store.Logs(ctx, result.RunID)
	stored := 0
	for _, name := range logs {
		entries, _ := store.Read(ctx, memory.LogID{Run: result.RunID, Agent: name}, memory.Query{})
		for _, e := range entries {
			data, _ := memory.Encode(e)
			stored += len(data)
		}
	}
	if stored > len(want)*5/2 { // once in the items, and once joined
		t.Errorf("%d bytes are stored for an output of %d", stored, len(want))
	}
}
