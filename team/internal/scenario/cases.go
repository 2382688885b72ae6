package scenario

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// Cases returns the table. Its models keep no state, so a case can be played many times.
func Cases() []Case {
	return []Case{
		graph(), fanOut(), supervised(), digests(), lostBrief(), sharedLedger(), approval(), tokenLimit(), timeLimit(), partialFailure(), failFast(),
		session(), handoffs(), endlessHandoffs(), waitingMessage(), questions(), ownTerms(), goSteps(), branches(), longOutputs(),
	}
}

// long is an answer whose end no excerpt shows.
func long(path string) string {
	return strings.Repeat("So it went. ", 20) + "End of " + path + "."
}

// readInFull says which members' whole answers a call's prompt holds.
func readInFull(call agent.ModelCall, paths ...string) string {
	words := []string{call.Log.Agent, "read"}
	for _, path := range paths {
		if strings.Contains(llmtest.Text(call.Request), long(path)) {
			words = append(words, path)
		}
	}
	return strings.Join(words, " ")
}

func graph() Case {
	cfg := team.Config{Members: []team.Member{
		{Role: "logs"}, {Role: "tickets"},
		{Role: "cause", Needs: []string{"logs"}},
		{Role: "report", Needs: []string{"cause", "tickets"}},
	}}
	return Case{"graph", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent == "report" {
			return llmtest.Say(readInFull(call, "logs", "tickets", "cause"))
		}
		return llmtest.Say(long(call.Log.Agent))
	}), []End{{Status: memory.Done, Output: "report read tickets cause", Agents: "logs=done tickets=done cause=done report=done"}}}
}

func fanOut() Case {
	cfg := team.Config{Members: []team.Member{{Role: "list"}, {Role: "fix", ItemsFrom: "list", Review: &team.Review{}}}}
	return Case{"fan-out with reviews", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch path := call.Log.Agent; {
		case path == "list":
			return llmtest.Say(`["cart", "pay"]`)
		case strings.Contains(path, "review"):
			return llmtest.Say(fmt.Sprintf(`{"approved": %t, "feedback": "Say more."}`, path != "fix/2/review-1"))
		default:
			return llmtest.Say(path)
		}
	}), []End{{
		Status: memory.Done, Output: "## cart\n\nfix/1/draft-1\n\n## pay\n\nfix/2/draft-2",
		Agents: "list=done fix=done fix/1=done fix/1/draft-1=done fix/1/review-1=done " +
			"fix/2=done fix/2/draft-1=done fix/2/review-1=done fix/2/draft-2=done fix/2/review-2=done",
	}}}
}

func send(roles ...string) (reply llmtest.Reply) {
	for _, role := range roles {
		reply.Calls = append(reply.Calls, llm.ToolCall{Name: "delegate", Arguments: `{"role": "` + role + `", "brief": "Look."}`})
	}
	return reply
}

func supervised() Case {
	cfg := team.Config{Process: team.Supervised, Members: []team.Member{{Role: "sre"}, {Role: "support"}}, Limits: policy.Limits{Delegations: 3}}
	return Case{"supervised", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent != "supervisor":
			return llmtest.Say(call.Log.Agent)
		case call.Step == 1:
			return send("sre", "support")
		case call.Step <= 3:
			return send("sre")
		}
		return llmtest.Say(ToolResults(call))
	}), []End{{
		Status: memory.Partial, Error: names(`supervisor/sre@3.1 ("Look.") was skipped`),
		Output: "supervisor/sre@1.1 + supervisor/support@1.2 + supervisor/sre@2.1 + " +
			"nobody was sent: the limit on delegations (3) was reached; finish with what you have",
		Agents: "supervisor=done supervisor/sre@1.1=done supervisor/support@1.2=done supervisor/sre@2.1=done",
	}}}
}

// digests has a supervisor read results of which it has room for only a few.
func digests() Case {
	cfg := team.Config{Members: []team.Member{{Role: "read", Items: strings.Split("abcdefgh", "")}}, Supervisor: &team.Member{}}
	ends := regexp.MustCompile(`End of read/\d\.`)
	return Case{"digests", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if strings.HasPrefix(call.Log.Agent, "read/") {
			return llmtest.Say(strings.Repeat("So it went. ", 2800) + long(call.Log.Agent))
		}
		return llmtest.Say(strings.Join(ends.FindAllString(llmtest.Text(call.Request), -1), " "))
	}), []End{{
		Status: memory.Done,
		Output: "End of read/1. End of read/2. End of read/3. End of read/4. End of read/5. End of read/6. End of read/7. End of read/8.",
		Agents: "read=done read/1=done read/2=done read/3=done read/4=done read/5=done read/6=done read/7=done read/8=done supervisor=done " +
			"supervisor/digest@1-1=done supervisor/digest@1-2=done supervisor/digest@1-3=done supervisor/digest@1-4=done",
	}}}
}

func lostBrief() Case {
	cfg := team.Config{Process: team.Supervised, Members: []team.Member{{Role: "sre"}}}
	return Case{"lost brief", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "supervisor/sre@1.1":
			return llmtest.Fail(&llm.Error{Kind: llm.ErrQuota})
		case call.Log.Agent == "supervisor" && call.Step == 1:
			return send("sre", "sre")
		}
		return llmtest.Say("Done.")
	}), []End{{
		Status: memory.Partial, Output: "Done.", Error: names(`supervisor/sre@1.1 ("Look.") failed`),
		Agents: "supervisor=done supervisor/sre@1.1=failed supervisor/sre@1.2=done",
	}}}
}

func sharedLedger() Case {
	cfg := team.Config{
		Context: policy.Config{Policy: policy.Shared, SharedTokens: 8000},
		Members: []team.Member{{Role: "scout"}, {Role: "other"}, {Role: "writer", Needs: []string{"scout", "other"}}},
	}
	return Case{"shared ledger", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "scout" && call.Step == 1:
			return llmtest.Call("remember", `{"key": "region", "value": "eu-west"}`)
		case call.Log.Agent == "writer" && strings.Contains(llmtest.Text(call.Request), "region: eu-west"):
			return llmtest.Say("It was in eu-west.")
		}
		return llmtest.Say("Nothing to add.")
	}), []End{{Status: memory.Done, Output: "It was in eu-west.", Agents: "scout=done other=done writer=done"}}}
}

func guarded(name string) tools.Tool {
	tool := tools.New(name, "Change production.", func(context.Context, struct{}) (string, error) { return name + " ran", nil })
	tool.NeedsApproval = true
	return tool
}

func approval() Case {
	cfg := team.Config{Members: []team.Member{
		{Role: "ops", Tools: []tools.Tool{guarded("deploy"), guarded("wipe")}},
		{Role: "notes"},
	}}
	paused := End{Status: memory.Paused, Agents: "ops=paused notes=done", Error: is(team.ErrPaused)}
	return Case{"approval", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		switch {
		case call.Log.Agent == "notes":
			return llmtest.Say("Noted.")
		case call.Step <= 2:
			return llmtest.Call([]string{"deploy", "wipe"}[call.Step-1], "{}")
		}
		return llmtest.Say(ToolResults(call))
	}), []End{paused, paused, {
		Status: memory.Done, Agents: "ops=done notes=done",
		Output: "## ops\n\ndeploy ran + a person denied this call: not today\n\n## notes\n\nNoted.",
	}}}
}

// Echo returns a tool that answers with the number that it is given.
func Echo() tools.Tool {
	return tools.New("echo", "Repeat a number.", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (int, error) {
		return in.N, nil
	})
}

// CallEcho returns a call of [Echo] that differs from those of earlier steps.
func CallEcho(call agent.ModelCall) llmtest.Reply {
	return llmtest.Call("echo", fmt.Sprintf(`{"n": %d}`, call.Step))
}

func tokenLimit() Case {
	cfg := team.Config{
		Process: team.Sequential, Limits: policy.Limits{Tokens: 10_000},
		Members: []team.Member{{Role: "first"}, {Role: "runaway", Tools: []tools.Tool{Echo()}}, {Role: "last"}},
	}
	stopped := End{Status: memory.Partial, Output: "## first\n\nDone.", Agents: "first=done runaway=stopped last=pending", Error: atLimit("tokens")}
	return Case{"limit on tokens", Scripted(cfg, func(_ context.Context, call agent.ModelCall) llmtest.Reply {
		if call.Log.Agent == "runaway" {
			return CallEcho(call)
		}
		return llmtest.Say("Done.")
	}), []End{stopped, stopped}}
}

func timeLimit() Case {
	// The limit is over before the first job, however fast the machine.
	cfg := team.Config{Limits: policy.Limits{Time: time.Nanosecond}, Members: []team.Member{{Role: "slow"}}}
	return Case{"limit on time", Scripted(cfg, func(context.Context, agent.ModelCall) llmtest.Reply {
		return llmtest.Say("Done.")
	}), []End{{Status: memory.Partial, Agents: "slow=pending", Error: atLimit("time")}}}
}

func refuseBroken(_ context.Context, call agent.ModelCall) llmtest.Reply {
	if call.Log.Agent == "broken" {
		return llmtest.Fail(&llm.Error{Kind: llm.ErrAuth, Status: 401, Message: "no such key"})
	}
	return llmtest.Say("Done.")
}

func partialFailure() Case {
	cfg := team.Config{Members: []team.Member{{Role: "sound"}, {Role: "broken"}, {Role: "after", Needs: []string{"broken"}}}}
	partial := End{Status: memory.Partial, Output: "Done.", Agents: "sound=done broken=failed after=skipped", Error: func(err error) bool {
		refusal, ok := errors.AsType[*llm.Error](err)
		return ok && refusal.Status == 401 && errors.Is(refusal, llm.ErrAuth) && errors.Is(err, team.ErrPartial)
	}}
	return Case{"partial failure", Scripted(cfg, refuseBroken), []End{partial, partial}}
}

func failFast() Case {
	cfg := team.Config{FailFast: true, Process: team.Sequential, Members: []team.Member{{Role: "sound"}, {Role: "broken"}, {Role: "after"}}}
	return Case{"fail fast", Scripted(cfg, refuseBroken), []End{{
		Status: memory.Failed, Output: "## sound\n\nDone.", Agents: "sound=done broken=failed after=pending", Error: is(llm.ErrAuth),
	}}}
}

func is(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

func names(gap string) func(error) bool {
	return func(err error) bool { return errors.Is(err, team.ErrPartial) && strings.Contains(err.Error(), gap) }
}

func atLimit(name string) func(error) bool {
	return func(err error) bool {
		limit, ok := errors.AsType[*policy.LimitError](err)
		return ok && limit.Limit == name
	}
}
