package serve_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
	"github.com/agentteam/agentteam/team/serve"
)

type begun struct {
	RunID string `json:"run_id"`
	After int
}

func (c client) say(session, text string) begun {
	c.Helper()
	return decode[begun](c.expect(http.StatusAccepted, "POST /sessions/"+session+"/turns", fmt.Sprintf(`{"task":%q}`, text)))
}

// turn returns the kinds and agents of a turn's events, and its answer.
func (c client) turn(session, text string) (story, answer string) {
	c.Helper()
	b := c.say(session, text)
	for e, err := range c.events(b.RunID, b.After) {
		story += fmt.Sprintf("%s %s, ", must(e, err).Kind, e.Agent)
		answer = e.Output
	}
	return story, answer
}

func TestASessionGoesOnFromTurnToTurn(t *testing.T) {
	t.Parallel()
	model := llmtest.New(llmtest.Call("handoff", `{"role":"billing"}`), llmtest.Say("Which order?"), llmtest.Say("Refunded."), llmtest.Say("Hello."))
	c := served(t, team.Config{Model: model, Store: memory.NewInMemory(), Members: []team.Member{
		{Role: "triage", Handoffs: []string{"billing"}}, {Role: "billing", OnCall: true},
	}}, runs.Config{}, serve.Config{})

	c.expect(http.StatusNotFound, "GET /sessions/a%2Fb/turns", "")
	if story, answer := c.turn("a%2Fb", "I want my money back"); !strings.Contains(story, "handed_off triage") || answer != "Which order?" {
		t.Errorf("the first turn is %s%q", story, answer)
	}
	const second = "run_started , started billing, reply billing, finished billing, run_finished , "
	if story, answer := c.turn("a%2Fb", "order-7"); story != second || answer != "Refunded." {
		t.Errorf("the second turn is %s%q", story, answer)
	}
	history := decode[struct {
		begun
		Turns []team.Turn
	}](c.expect(http.StatusOK, "GET /sessions/a%2Fb/turns", ""))
	if len(history.Turns) != 2 || history.Turns[0].Output != "Which order?" || history.Turns[1].Task != "order-7" {
		t.Errorf("the turns are %+v", history)
	}

	c.expect(http.StatusNoContent, "DELETE /runs/"+history.RunID, "")
	if _, answer := c.turn("a%2Fb", "Hi"); answer != "Hello." {
		t.Errorf("a new session of the same name answers %q", answer)
	}
}

func TestASessionsTurnWaitsForTheOneBefore(t *testing.T) {
	c := servedShop(t, atOnce)
	id := c.say("s", "refund order-7").RunID
	c.until(id, runs.RunPaused)
	c.expect(http.StatusConflict, "POST /sessions/s/turns", `{"task":"Hello?"}`)
	c.expect(http.StatusBadRequest, "POST /sessions/s/turns", `{}`)
}

func TestTheEventsOfALaterTurnNameItsAgentsAsTheFirstDid(t *testing.T) {
	t.Parallel()
	cfg := team.Config{Model: llmtest.New(slices.Repeat([]llmtest.Reply{llmtest.Say("Done.")}, 3)...), Store: memory.NewInMemory()}
	cfg.Members = []team.Member{{Role: "reader", Items: []string{"a"}}}
	c := served(t, cfg, runs.Config{}, serve.Config{})
	first, _ := c.turn("s", "Go")
	for range 2 {
		if later, _ := c.turn("s", "Again"); later != first || !strings.Contains(later, string(agent.Reply)) {
			t.Errorf("the first turn is %s\nand a later one %s", first, later)
		}
	}
}
