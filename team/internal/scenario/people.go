package scenario

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

// questions has one answered by a decision, and one by the user's next message.
func questions() Case {
	cfg := team.Config{Members: []team.Member{{Role: "ops", Tools: []tools.Tool{builtin.AskUser()}}}}
	return Case{"questions", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Step <= 2 {
			return llmtest.Call("ask_user", `{"question": "Which host?"}`)
		}
		return llmtest.Say(ToolResults(call))
	}), []End{
		{Message: "Restart it.", Status: memory.Paused, Agents: "ops=paused", Error: is(team.ErrPaused)},
		{Status: memory.Paused, Agents: "ops=paused", Error: is(team.ErrPaused), Undecided: true},
		{Message: "And db-2.", Status: memory.Done, Agents: "ops=done", Output: answer + " + And db-2."},
	}}
}

// ownTerms has a request's labels and facts reach a delegate, across an approval and a limit of its own.
func ownTerms() Case {
	type target struct {
		Host string `json:"host"`
	}
	deploy := tools.New("deploy", "Change a host.", func(ctx context.Context, t target) (string, error) {
		return t.Host + " for " + tools.Labels(ctx)["user"], nil
	})
	deploy.ApproveIf = tools.If(func(_ context.Context, t target) bool { return t.Host == "test" })
	cfg := team.Config{Members: []team.Member{{Role: "lead", Delegates: []string{"ops"}}, {Role: "ops", OnCall: true, Tools: []tools.Tool{deploy}}}}
	stopped := End{Status: memory.Partial, Agents: "lead=stopped", Error: func(err error) bool { return errors.As(err, new(*policy.LimitError)) }}
	first := stopped
	first.Request = team.Request{Labels: map[string]string{"user": "ann"}, Facts: []memory.Fact{{Key: "region", Value: "eu-west"}}, Limits: policy.Limits{Tokens: 10}}
	raised := team.Request{Limits: policy.Limits{Tokens: policy.Unlimited}}
	return Case{"a request's own terms", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "lead" && call.Step == 1:
			return llmtest.Call("delegate", `{"role": "ops", "brief": "Deploy."}`)
		case call.Log.Agent != "lead" && call.Step <= 2:
			return llmtest.Call("deploy", `{"host": "`+[]string{"test", "live"}[call.Step-1]+`"}`)
		}
		return llmtest.Say(ToolResults(call) + ", " + heard(call, "eu-west", "user: ann"))
	}), []End{
		first, stopped,
		{Request: raised, Status: memory.Paused, Agents: "lead=paused lead/ops@1.1=paused", Error: is(team.ErrPaused)},
		{Request: raised, Status: memory.Done, Agents: "lead=done lead/ops@1.1=done", Output: "test for ann + live for ann, heard 1, heard 1"},
	}}
}
