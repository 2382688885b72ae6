package team_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestAPeerReadsTheFindingAndNotTheReasoningBeforeIt(t *testing.T) {
	peer := llmtest.New(llmtest.Say("Noted."))
	crew, err := team.New(team.Config{Model: peer, Limits: policy.Limits{Concurrency: 1}, Members: []team.Member{
		{Role: "finder", Model: llmtest.New(llmtest.Say("<think>" + strings.Repeat("I wonder. ", 300) + "</think>\nThe disk is full."))},
		{Role: "peer"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := crew.Run(t.Context(), "Explain the outage.")
	if err != nil {
		t.Fatal(err)
	}
	prompt := llmtest.Text(peer.Requests()[0])
	if !strings.Contains(prompt, "The disk is full.") || strings.Contains(prompt+result.Output, "wonder") {
		t.Errorf("the peer read:\n%s\nThe result is:\n%s", prompt, result.Output)
	}
}
