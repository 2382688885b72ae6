package record_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/record"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func playerOf(t *testing.T, store memory.Store, run string) *llmtest.Player {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.yaml")
	if err := must(record.Of(t.Context(), store, run)).Save(path); err != nil {
		t.Fatal(err)
	}
	return must(llmtest.Play(path, llmtest.PlayConfig{RecordedTools: true}))
}

var read = tools.New("read", "", func(_ context.Context, page struct{ N int }) (string, error) {
	return strings.Repeat(fmt.Sprintf("Line %d of the ledger is in order. ", page.N), 150), nil
})

// readers returns a model that has so many pages read in all, and calls at before each.
func readers(pages int64, at func(page int64)) *llmtest.Model {
	var page atomic.Int64
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		n := page.Add(1)
		if at(n); n > pages || req.TextOnly || len(req.Tools) == 0 {
			return llmtest.Say(fmt.Sprint("In order up to ", n))
		}
		return llmtest.Call("read", fmt.Sprintf(`{"N":%d}`, n))
	})
	model.Spec.Window = 12_000
	return model
}

func TestATeamThatWasStoppedAndResumedPlaysInOneGo(t *testing.T) {
	for _, ledger := range []string{policy.Isolated, policy.Shared} {
		t.Run(ledger, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			cfg := team.Config{
				Store: memory.NewInMemory(), Context: policy.Config{Policy: ledger}, Supervisor: &team.Member{},
				Members: []team.Member{{Role: "reader", Tools: []tools.Tool{read}, Items: []string{"north", "south", "east"}}},
				Model: readers(45, func(page int64) {
					if page == 20 {
						stop()
					}
				}),
			}
			stopped, _ := must(team.New(cfg)).Run(ctx, "Read.")
			run := must(must(team.New(cfg)).Resume(t.Context(), stopped.RunID))
			compactions := 0
			for _, a := range run.Agents {
				compactions += a.Totals.Compactions
			}
			if stopped.Status == memory.Done || compactions == 0 {
				t.Fatalf("it was %s at first, and had %d compactions", stopped.Status, compactions)
			}

			player := playerOf(t, cfg.Store, run.RunID)
			cfg.Model = player.Model("")
			played, err := must(team.New(cfg)).Run(t.Context(), player.Tasks()[0])
			if err := errors.Join(player.Close(), err); err != nil || played.Output != run.Output {
				t.Errorf("got %q and %v, want %q", played.Output, err, run.Output)
			}
		})
	}
}

func TestALoneAgentPlaysWithItsFallbackAndWithoutItsHooks(t *testing.T) {
	sign := agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		resp, err := next(ctx, call)
		if err == nil {
			resp.Message = resp.Message.Clone()
			resp.Message.Text += " Yours, Bot."
		}
		return resp, err
	}}
	spare := llmtest.New(llmtest.Reply{Text: "No.", Stop: "odd"}, llmtest.Say("Fine."))
	spare.Spec.Name = "spare"
	cfg := agent.Config{
		Model: llmtest.New(llmtest.Call("read", `{"N":1}`)), Fallback: spare,
		Tools: []tools.Tool{read}, Hooks: []agent.Hooks{sign}, Store: memory.NewInMemory(),
	}
	run := must(must(agent.New(cfg)).Run(t.Context(), "Read."))

	player := playerOf(t, cfg.Store, run.RunID)
	cfg.Model, cfg.Fallback = player.Model(""), player.Model("spare")
	played, err := must(agent.New(cfg)).Run(t.Context(), player.Tasks()[0])
	if err := errors.Join(player.Close(), err); err != nil || played.Output != "Fine. Yours, Bot." {
		t.Errorf("got %q and %v", played.Output, err)
	}
}
