package team_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

// failsUntil fails while broken is set, for requests that hold some text.
func failsUntil(broken *atomic.Bool, text string) func(context.Context, *llm.Request) llmtest.Reply {
	broken.Store(true)
	return func(_ context.Context, req *llm.Request) llmtest.Reply {
		if broken.Load() && strings.Contains(llmtest.Text(req), text) {
			return outOfQuota
		}
		return llmtest.Say("mended")
	}
}

func TestAFailedItemIsTriedAgainUnlessItsResultWasUsed(t *testing.T) {
	for want, dependants := range map[memory.Status][]team.Member{memory.Done: nil, memory.Partial: {{Role: "user", Needs: []string{"each"}}}} {
		var broken atomic.Bool
		built := newTeam(t, team.Config{
			Model: script{"each": failsUntil(&broken, "item: y")}.model(), Store: memory.NewInMemory(), Supervisor: &team.Member{},
			Members: append([]team.Member{{Role: "each", Items: []string{"x", "y"}}}, dependants...),
		})
		first, _ := built.Run(t.Context(), "Go.")
		broken.Store(false)
		second, _ := built.Resume(t.Context(), first.RunID)
		if first.Status != memory.Partial || second.Status != want || (second.Agent("supervisor@2") != nil) != (want == memory.Done) {
			t.Errorf("%s, and then %s with %s", first.Status, second.Status, statuses(second))
		}
	}
}

func TestASupervisorThatWaitsForApprovalIsNotReplaced(t *testing.T) {
	var broken atomic.Bool
	var mails atomic.Int32
	mail := tool("mail", func(int) string { mails.Add(1); return "sent" })
	mail[0].NeedsApproval = true
	model := script{"a": failsUntil(&broken, ""), "supervisor": play(llmtest.Call("mail", "{}"), llmtest.Say("final"))}.model()
	built := newTeam(t, team.Config{Model: model, Members: members("a", "b"), Supervisor: &team.Member{Tools: mail}})
	result, _ := built.Run(t.Context(), "Go.")
	broken.Store(false)
	if err := built.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}); err != nil {
		t.Fatal(err)
	}
	result, _ = built.Resume(t.Context(), result.RunID)
	if requireStatuses(t, result, memory.Partial, "a:failed b:done supervisor:done"); mails.Load() != 1 || result.Output != "final" {
		t.Errorf("%d mails, and the answer %q", mails.Load(), result.Output)
	}
}

func TestAFailedBriefMakesTheRunPartialUnlessItIsMadeUpFor(t *testing.T) {
	for want, lead := range map[memory.Status][]llmtest.Reply{
		memory.Partial: {send("a"), llmtest.Say("final")},
		memory.Done:    {send("a"), send("a"), llmtest.Say("final")},
	} {
		model := script{"supervisor": play(lead...)}.model()
		flaky := llmtest.New(outOfQuota, llmtest.Say("a result"))
		result, err := newTeam(t, team.Config{Model: model, Process: team.Supervised, Members: []team.Member{{Role: "a", Model: flaky}}}).Run(t.Context(), "Go.")
		if result.Status != want || result.Output != "final" || errors.Is(err, llm.ErrQuota) != (want == memory.Partial) {
			t.Errorf("%s, want %s: %v", result.Status, want, err)
		}
	}
}

func TestFailFastReachesNestedTeams(t *testing.T) {
	model := script{"b": play(outOfQuota)}.model()
	inner := newTeam(t, team.Config{Model: model, Members: members("a", "b")})
	result, _ := newTeam(t, team.Config{Model: model, FailFast: true, Members: []team.Member{{Role: "in", Team: inner}, {Role: "deploy", Needs: []string{"in"}}}}).Run(t.Context(), "Go.")
	if result.Status != memory.Failed || result.Agent("deploy").Status != memory.Pending {
		t.Errorf("%s with %s", result.Status, statuses(result))
	}
}

func TestAResultThatNamesNoOneListStartsNoItems(t *testing.T) {
	for list, want := range map[string]string{`{"a":[1],"b":[2]}`: "lister:done each:failed", `{"files":null}`: "lister:done each:done"} {
		result, _ := newTeam(t, team.Config{
			Model: script{"lister": play(llmtest.Say(list))}.model(), Members: []team.Member{
				{Role: "lister", Output: agent.OutputOf[map[string][]int]()}, {Role: "each", ItemsFrom: "lister"},
			},
		}).Run(t.Context(), "Go.")
		if statuses(result) != want {
			t.Errorf("from %s: %s", list, statuses(result))
		}
	}
}

func TestWaitingForTheSharedBudgetIsNotAMembersOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply {
			<-time.After(40 * time.Second)
			return llmtest.Say("ok")
		})
		run(t, team.Config{
			Model: model, MemberTimeout: time.Minute, Context: policy.Config{Policy: policy.Shared, SharedTokens: 3000},
			Members: numbered(8, team.Member{Instructions: filler(1600)}),
		})
	})
}

func TestAnApproverThatPanicsLeavesTheRunPaused(t *testing.T) {
	var counter, deploys atomic.Int32
	cfg := guarded(t, &counter, &deploys)
	cfg.Approver = func(context.Context, memory.Approval) (agent.Decision, error) { panic("boom") }
	if _, err := newTeam(t, cfg).Run(t.Context(), "Go."); !errors.Is(err, team.ErrPaused) {
		t.Error(err)
	}
}
