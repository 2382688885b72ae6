package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// heard says which of some words a call's prompt holds.
func heard(call agent.ModelCall, words ...string) string {
	prompt := llmtest.Text(call.Request)
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.Contains(prompt, word) })
	return fmt.Sprintf("heard %d", len(words))
}

func handTo(role string) llmtest.Reply {
	return llmtest.Call("handoff", fmt.Sprintf(`{"role": %q, "note": "Over to you."}`, role))
}

// session has a member that carries on from turn to turn, and items that start afresh.
func session() Case {
	cfg := team.Config{Members: []team.Member{{Role: "scan", Items: []string{"web"}}}, Supervisor: &team.Member{Role: "lead"}}
	const agents = "scan=done scan/1=done lead=done"
	return Case{"session", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		all := heard(call, "Monday", "Tuesday", "Friday")
		if call.Log.Agent != "lead" {
			return llmtest.Say("The item " + all + ".")
		}
		newest := call.Request.Messages[len(call.Request.Messages)-1].Text
		return llmtest.Say(fmt.Sprintf("Step %d %s. %s", call.Step, all, newest[strings.LastIndex(newest, "\n")+1:]))
	}), []End{
		{Message: "Monday?", Status: memory.Done, Agents: agents, Output: "Step 1 heard 1. The item heard 1."},
		{Message: "Tuesday?", Status: memory.Done, Agents: agents, Output: "Step 2 heard 2. The item heard 2."},
		{Message: "Friday?", Status: memory.Done, Agents: agents, Output: "Step 3 heard 3. The item heard 3."},
	}}
}

func desk(given ...tools.Tool) team.Config {
	return team.Config{Members: []team.Member{
		{Role: "triage", Handoffs: []string{"billing", "tech"}},
		{Role: "billing", OnCall: true, Handoffs: []string{"triage"}},
		{Role: "tech", OnCall: true, Tools: given},
	}}
}

func handoffs() Case {
	return Case{"handoffs", Scripted(desk(), func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch fmt.Sprint(call.Log.Agent, call.Step) {
		case "triage1":
			return handTo("billing")
		case "billing3":
			return handTo("triage")
		case "triage2":
			return handTo("tech")
		}
		return llmtest.Say(call.Log.Agent + " " + heard(call, "invoice", "receipt", "router"))
	}), []End{
		{Message: "My invoice is wrong.", Status: memory.Done, Holder: "billing", Agents: "triage=done billing=done", Output: "billing heard 1"},
		{Message: "And a receipt?", Status: memory.Done, Holder: "billing", Agents: "billing=done", Output: "billing heard 2"},
		{Message: "My router is off.", Status: memory.Done, Holder: "tech", Agents: "triage=done billing=done tech=done", Output: "tech heard 3"},
	}}
}

func endlessHandoffs() Case {
	return Case{"endless handoffs", Scripted(desk(), func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Request.Messages[len(call.Request.Messages)-1].IsError {
			return llmtest.Say(fmt.Sprintf("%s answers at step %d", call.Log.Agent, call.Step))
		}
		return handTo(map[string]string{"triage": "billing", "billing": "triage"}[call.Log.Agent])
	}), []End{{Status: memory.Done, Holder: "triage", Agents: "triage=done billing=done", Output: "triage answers at step 6"}}}
}

// waitingMessage has a user write again while a call waits for somebody else.
func waitingMessage() Case {
	deploy := tools.New("deploy", "Change production.", func(context.Context, struct{}) (string, error) { return "deploy ran", nil })
	deploy.NeedsApproval = true
	return Case{"a message behind an approval", Scripted(desk(deploy), func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "triage":
			return handTo("tech")
		case call.Step == 2:
			return llmtest.Call("deploy", "{}")
		}
		return llmtest.Say(strings.TrimSpace(heard(call, "Hello", "Fix it", "Any news") + " " + ToolResults(call)))
	}), []End{
		{Message: "Hello.", Status: memory.Done, Holder: "tech", Agents: "triage=done tech=done", Output: "heard 1"},
		{Message: "Fix it.", Status: memory.Paused, Holder: "tech", Agents: "tech=paused", Error: is(team.ErrPaused), Undecided: true},
		{Message: "Any news?", Status: memory.Paused, Holder: "tech", Agents: "tech=paused", Error: is(team.ErrPaused)},
		{Status: memory.Done, Holder: "tech", Agents: "tech=done", Output: "heard 3 deploy ran"},
	}}
}
