// Package scenario is the table of cases on which every driver of a team must agree.
package scenario

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// A Driver runs a team.
type Driver interface {
	Do(ctx context.Context, req team.Request) (*team.Result, error)
	Decide(ctx context.Context, approval memory.Approval, d agent.Decision) error
}

// A Case is a team and what must come of its run.
type Case struct {
	Name   string
	Config team.Config // without a store
	// Ends are the run's endings in order. After each but the last it is resumed,
	// with calls of the tool "deploy" approved and all others denied, and its questions answered.
	Ends []End
}

// answer is what every question is answered with.
const answer = "web-1"

// An End is how a run ends.
type End struct {
	// Message, if set, leads to this ending as the next turn of a session, in the place of a task or a resume.
	Message string
	// Request has the labels, facts and limits of the request that leads to this ending.
	Request team.Request
	// Undecided leaves this ending's approvals as they are.
	Undecided bool

	Holder string
	Status memory.Status
	Output string
	Agents string           // each agent's path and status, in the result's order
	Error  func(error) bool // nil for no error
}

// Play runs the case and checks its endings. It returns an account of them, with
// the steps and errors, that should be the same whatever the driver.
func (c Case) Play(t *testing.T, d Driver) string {
	t.Helper()
	var account strings.Builder
	req := team.Request{Task: "Look into Tuesday's outage."}
	for i, want := range c.Ends {
		if want.Message != "" {
			req = team.Request{RunID: req.RunID, Session: true, Task: want.Message}
		}
		req.Labels, req.Facts, req.Limits = want.Request.Labels, want.Request.Facts, want.Request.Limits
		result, err := d.Do(t.Context(), req)
		agents := make([]string, len(result.Agents))
		for i, a := range result.Agents {
			agents[i] = a.Path + "=" + string(a.Status)
			fmt.Fprintf(&account, "%s, %d steps: %q\n", agents[i], a.Totals.Steps, a.Output)
		}
		fmt.Fprintf(&account, "%s: %v; %q\n", result.Status, err, result.Error)
		fmt.Fprintf(&account, "turn %d, after %d others, handed on %q\n", result.Turn, len(result.Earlier), result.Handoffs)

		if got := strings.Join(agents, " "); result.Status != want.Status || result.Output != want.Output || got != want.Agents {
			t.Fatalf("ending %d (error: %v)\n got %s %.500q\n     %s\nwant %s %.500q\n     %s", i+1, err, result.Status, result.Output, got, want.Status, want.Output, want.Agents)
		}
		if want.Error == nil && err != nil || want.Error != nil && !want.Error(err) {
			t.Fatalf("ending %d has the wrong error: %v", i+1, err)
		}
		if result.Holder != want.Holder {
			t.Fatalf("ending %d leaves the conversation with %q, want %q", i+1, result.Holder, want.Holder)
		}
		for _, approval := range result.Approvals {
			if want.Undecided {
				break
			}
			decision := agent.Decision{Approve: approval.Tool == "deploy", Reason: "not today"}
			if approval.Question != "" {
				decision = agent.Decision{Answer: answer}
			}
			if err := d.Decide(t.Context(), approval, decision); err != nil {
				t.Fatal(err)
			}
		}
		req = team.Request{RunID: result.RunID, Resume: true}
	}
	return account.String()
}

type callKey struct{}

// Scripted returns cfg with a model that is told which agent calls it, and at which step.
func Scripted(cfg team.Config, reply func(context.Context, agent.ModelCall) llmtest.Reply) team.Config {
	model := llmtest.Respond(func(ctx context.Context, _ *llm.Request) llmtest.Reply {
		call, _ := ctx.Value(callKey{}).(agent.ModelCall)
		return reply(ctx, call)
	})
	cfg.Model, model.Forget = model, true
	cfg.Hooks = append(cfg.Hooks, agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		return next(context.WithValue(ctx, callKey{}, call), call)
	}})
	return cfg
}

// ToolResults returns the results in a call's prompt, joined by " + ".
func ToolResults(call agent.ModelCall) string {
	var results []string
	for _, m := range call.Request.Messages {
		if m.Role == llm.Tool {
			results = append(results, m.Text)
		}
	}
	return strings.Join(results, " + ")
}
