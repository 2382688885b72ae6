package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// goSteps has Go code take an agent's list item by item, and sum the results up.
func goSteps() Case {
	length := team.FuncOf(func(_ context.Context, step team.Step) (int, error) { return len(step.Item), nil })
	sum := team.FuncOf(func(_ context.Context, step team.Step) (string, error) {
		lengths, err := team.ResultOf[[]int](step, "measure")
		return fmt.Sprint(step.Task, " ", lengths), err
	})
	cfg := team.Config{Members: []team.Member{
		{Role: "list"},
		{Role: "measure", ItemsFrom: "list", Func: length},
		{Role: "sum", Needs: []string{"measure"}, Func: sum},
	}}
	return Case{"Go steps", Scripted(cfg, func(context.Context, agent.ModelCall) llmtest.Reply {
		return llmtest.Say(`["web", "db"]`)
	}), []End{{Status: memory.Done, Output: "Look into Tuesday's outage. [3 2]", Agents: "list=done measure=done measure/1=done measure/2=done sum=done"}}}
}

// branches has each turn of a session take its own, to one join.
func branches() Case {
	type ticket struct{ Kind string }
	sort := team.FuncOf(func(_ context.Context, step team.Step) (ticket, error) {
		return ticket{strings.Fields(step.Task)[0]}, nil
	})
	kind := func(want string) team.Condition {
		return team.If("sort", func(t ticket) bool { return t.Kind == want })
	}
	cfg := team.Config{Members: []team.Member{
		{Role: "sort", Func: sort},
		{Role: "billing", Needs: []string{"sort"}, When: kind("Invoice")},
		{Role: "tech", Needs: []string{"sort"}, When: kind("Router")},
		{Role: "reply", Needs: []string{"billing", "tech"}},
	}}
	return Case{"branches", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent != "reply" {
			return llmtest.Say(fmt.Sprintf("%s at step %d", call.Log.Agent, call.Step))
		}
		newest := ""
		for _, m := range call.Request.Messages {
			if _, inputs, ok := strings.Cut(m.Text, "## "); ok {
				newest = inputs
			}
		}
		return llmtest.Say(newest)
	}), []End{
		{Message: "Invoice wrong.", Status: memory.Done, Agents: "sort=done billing=done tech=omitted reply=done", Output: "billing\nbilling at step 1"},
		{Message: "Router off.", Status: memory.Done, Agents: "sort=done billing=omitted tech=done reply=done", Output: "tech\ntech at step 1"},
		{Message: "Invoice again.", Status: memory.Done, Agents: "sort=done billing=done tech=omitted reply=done", Output: "billing\nbilling at step 2"},
		{Message: "Thanks.", Status: memory.Done, Agents: "sort=done billing=omitted tech=omitted reply=done", Output: "sort\n" + `{"Kind":"Thanks."}`},
	}}
}

// longOutputs passes a text that a database keeps in pages through a list, a fan-out, a branch,
// a pause, a nested team and the history of a session.
func longOutputs() Case {
	itemsFor := func(task string) []string {
		line := task + "\x00é" + strings.Repeat("-", 400) // many bytes in few tokens, so that a prompt holds it all
		return slices.Repeat([]string{strings.Repeat(line, 220)}, 3)
	}
	answerTo := func(task string) string { return strings.Join(itemsFor(task), "") }
	list := team.FuncOf(func(_ context.Context, step team.Step) ([]string, error) { return itemsFor(step.Task), nil })
	wrap := team.FuncOf(func(_ context.Context, step team.Step) ([]string, error) { return []string{step.Item}, nil })
	glue := team.FuncOf(func(_ context.Context, step team.Step) (string, error) {
		wrapped, err := team.ResultOf[[][]string](step, "wrap")
		return strings.Join(slices.Concat(wrapped...), ""), err
	})
	inner, err := team.New(team.Config{Members: []team.Member{{Role: "glue", Func: glue}}})
	if err != nil {
		panic(err) // the team is always the same
	}
	cfg := team.Config{Members: []team.Member{
		{Role: "list", Func: list},
		{Role: "wrap", ItemsFrom: "list", Func: wrap},
		{Role: "ops", Tools: []tools.Tool{guarded("deploy")}},
		{Role: "inner", Needs: []string{"wrap", "ops"}, Team: inner, When: team.If("wrap", func(all [][]string) bool { return len(all) == 3 })},
	}}
	const wrapped = "list=done wrap=done wrap/1=done wrap/2=done wrap/3=done "
	const all = wrapped + "ops=done inner=done inner/glue=done"
	return Case{"long outputs", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch prompt := llmtest.Text(call.Request); {
		case call.Step == 1:
			return llmtest.Call("deploy", "{}")
		case strings.Contains(prompt, "Two.") && !strings.Contains(prompt, answerTo("One.")):
			return llmtest.Fail(errors.New("the history lacks the first answer"))
		}
		return llmtest.Say("Done.")
	}), []End{
		{Message: "One.", Status: memory.Paused, Agents: wrapped + "ops=paused inner=pending", Error: is(team.ErrPaused)},
		{Status: memory.Done, Agents: all, Output: answerTo("One.")},
		{Message: "Two.", Status: memory.Done, Agents: all, Output: answerTo("Two.")},
	}}
}
