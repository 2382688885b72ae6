package team_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// quoter reads a page in each turn, and answers with an earlier one if its prompt still has that.
func quoter(store memory.Store) (team.Config, *llmtest.Model) {
	page := func(n int) string { return strings.Repeat(fmt.Sprintf("line of page %d, ", n), 40) + filler(200) }
	turn := 0
	model := script{"a": func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.Messages[len(req.Messages)-1].Role != llm.Tool {
			turn++
			return llmtest.Call("read", fmt.Sprintf(`{"n":%d}`, turn))
		}
		return llmtest.Say(page(turn - turn%4)[:400])
	}}.model()
	model.Spec.Window = 8192
	return team.Config{Model: model, Store: store, Members: []team.Member{{Role: "a", Tools: tool("read", page)}}}, model
}

func TestATeamThatStaysSendsWhatAFreshOneWouldAndReadsLess(t *testing.T) {
	const turns = 60
	// chat has the team of the first turn take those that stays accepts, and a fresh one each other.
	chat := func(stays func(turn int) bool) (prompts []string, read int64) {
		store := &countingStore{Store: memory.NewInMemory()}
		cfg, model := quoter(store)
		lasting := sessionOf(t, cfg)
		for turn := range turns {
			session := lasting
			if !stays(turn) {
				session = sessionOf(t, cfg)
			}
			if _, err := session.Run(t.Context(), fmt.Sprint("Message ", turn)); err != nil {
				t.Fatal(turn, err)
			}
		}
		if snapshot, err := lasting.Snapshot(t.Context()); err != nil || len(snapshot.Compactions) < 3 {
			t.Fatalf("too few compactions: %+v, %v", snapshot, err)
		}
		return seenBy(model, "a"), store.read.Load()
	}
	fresh, readByFresh := chat(func(int) bool { return false })
	lasting, readByLasting := chat(func(int) bool { return true })
	mixed, _ := chat(func(turn int) bool { return turn%3 > 0 })
	if !slices.Equal(lasting, fresh) || !slices.Equal(mixed, fresh) {
		t.Error("the prompts depend on which team takes a turn")
	}
	if readByLasting > readByFresh*4/5 {
		t.Errorf("one team reads %d entries, and fresh ones %d", readByLasting, readByFresh)
	}
}

func TestATeamThatStaysShowsNothingOfADeletedSession(t *testing.T) {
	model := script{}.model()
	cfg := team.Config{Model: model, Members: members("a"), Store: memory.NewInMemory()}
	session := sessionOf(t, cfg)
	if _, err := session.Run(t.Context(), "Deleted."); err != nil {
		t.Fatal(err)
	}
	if err := cfg.Store.Delete(t.Context(), session.ID()); err != nil {
		t.Fatal(err)
	}
	say(t, cfg, "Begun anew.") // which leaves a log of the same name and length
	if _, err := session.Run(t.Context(), "Next."); err != nil {
		t.Fatal(err)
	}
	requireContains(t, lastSeenBy(model, "a"), "Begun anew.")
	requireLacks(t, lastSeenBy(model, "a"), "Deleted.")
}
