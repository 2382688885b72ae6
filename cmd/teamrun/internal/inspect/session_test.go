package inspect_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect"
	"github.com/agentteam/agentteam/memory/sqlite"
	"github.com/agentteam/agentteam/team"
)

func TestASessionListsItsAgentsInOrderWithTheirWholeOutputs(t *testing.T) {
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db")))
	defer store.Close()
	long := strings.Repeat("word ", 30_000)
	write := team.FuncOf(func(context.Context, team.Step) (string, error) { return long, nil })
	chat := must(must(team.New(team.Config{Store: store, Members: []team.Member{
		{Role: "write", Items: []string{"a", "b"}, Func: write},
		{Role: "check", Func: write},
	}})).Session("chat"))
	must(chat.Run(t.Context(), "One."))
	must(chat.Run(t.Context(), "Two."))

	var paths []string
	for _, a := range decoded[team.Result](t, store, "chat", inspect.Options{}).Agents {
		paths = append(paths, a.Path)
		if strings.HasSuffix(a.Path, "write") && strings.Count(a.Output, long) != 2 {
			t.Errorf("%s has %d bytes of output", a.Path, len(a.Output))
		}
	}
	if got, want := strings.Join(paths, " "), "write write/1 write/2 check @2/write @2/write/1 @2/write/2 @2/check"; got != want {
		t.Errorf("the agents are %s, want %s", got, want)
	}
}
