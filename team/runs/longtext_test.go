package runs_test

import (
	"context"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/team"
)

func TestEventsHaveALongOutputWhole(t *testing.T) {
	s := newSite(t)
	long := strings.Repeat("word ", 200_000)
	step := team.FuncOf(func(context.Context, team.Step) (string, error) { return long, nil })
	result := must(must(team.New(team.Config{Store: s.store(), Members: []team.Member{{Role: "writer", Func: step}}})).Run(t.Context(), "Write."))
	whole := 0
	for _, e := range until(t, s.bystander(), result.RunID, 0, "") {
		if e.Output == long {
			whole++
		}
	}
	if whole != 2 {
		t.Errorf("%d events have the whole output, want the step's and the run's", whole)
	}
}
