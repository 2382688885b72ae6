package report_test

import (
	"fmt"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// desk returns a team whose first member hands the user on, with a note.
func desk(note string) team.Config {
	handoff := llm.ToolCall{Name: "handoff", Arguments: fmt.Sprintf(`{"role":"billing","note":%q}`, note)}
	return teamOf(
		team.Member{Role: "triage", Handoffs: []string{"billing"}, Model: llmtest.New(llmtest.Reply{Calls: []llm.ToolCall{handoff}})},
		team.Member{Role: "billing", OnCall: true, Model: llmtest.New(llmtest.Say("Which order?"), llmtest.Say("Refunded."))})
}

func TestIntegrationAHandoffLeadsToItsReceiver(t *testing.T) {
	b := launch(t)
	b.open(reportOf(t, "I was charged twice.", desk(hostileRole+" "+key)))

	b.is(texts("#summary .handoff > *"), "Handoff from triage to billing|"+hostileRole+" [redacted]")
	b.click("#summary .handoff a:last-child")
	b.shows("#agent h2", "billing")
}

func TestIntegrationASessionShowsEachTurn(t *testing.T) {
	b := launch(t)
	config := desk("A double charge. " + key)
	config.Store = memory.NewInMemory()
	chat := must(must(team.New(config)).Session("ticket"))
	must(chat.Run(t.Context(), "I was charged twice."))
	must(chat.Run(t.Context(), "A-17."))
	b.open(write(t, config.Store, "ticket"))

	b.shows("h1", "I was charged twice.")
	b.is(texts(".turns li:first-child pre"), "I was charged twice.|A double charge. [redacted]|Which order?")
	b.is(texts(".turns li:last-child .exchange > * > *"), "User|A-17.|Answer of billing|Refunded.")
	b.click(".turns .answer a")
	b.shows(".seen", "A double charge.")
	b.phone()
	b.is("document.documentElement.scrollWidth", "375")
}
