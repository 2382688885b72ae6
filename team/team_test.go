package team_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestMembersGetTheirSharedContextAndTheSupervisorAllResults(t *testing.T) {
	model := script{}.model()
	result := run(t, team.Config{
		Model: model, Objective: "Explain the outage", Constraints: []string{"Cite ticket ids"},
		Members:    []team.Member{{Role: "support", Instructions: "Ask customers."}, {Role: "sre", Instructions: "Read logs."}},
		Supervisor: &team.Member{},
	})
	requireStatuses(t, result, memory.Done, "support:done sre:done supervisor:done")
	requireContains(t, lastSeenBy(model, "sre"), "Explain the outage", "Cite ticket ids", "Read logs.", "Do the work.")
	requireLacks(t, lastSeenBy(model, "sre"), "Ask customers.")
	requireContains(t, lastSeenBy(model, "supervisor"), "support result", "sre result")
	if result.Output != "supervisor result" || result.Spend.Input == 0 {
		t.Errorf("%+v", result)
	}
}

func TestWithoutASupervisorTheAnswerIsWhatNobodyNeeds(t *testing.T) {
	graph := []team.Member{{Role: "a"}, {Role: "b", Needs: []string{"a"}}, {Role: "c"}}
	if got := run(t, team.Config{Model: script{}.model(), Members: graph}).Output; got != "## b\n\nb result\n\n## c\n\nc result" {
		t.Errorf("a graph answered %q", got)
	}
	model := script{}.model()
	if got := run(t, team.Config{Model: model, Members: members("a", "b", "c"), Process: "Sequential"}).Output; got != "c result" {
		t.Errorf("a sequence answered %q", got)
	}
	requireContains(t, lastSeenBy(model, "c"), "## b\nb result", "- a: a result")
}

func TestABadTeamFailsAtConstruction(t *testing.T) {
	model := script{}.model()
	for want, cfg := range map[string]team.Config{
		"from 1 to":                   {},
		"a → b → a":                   {Members: []team.Member{{Role: "a", Needs: []string{"b"}}, {Role: "b", Needs: []string{"a"}}}},
		`did you mean "reader"`:       {Members: []team.Member{{Role: "reader"}, {Role: "b", Needs: []string{"raeder"}}}},
		`two members have the role`:   {Members: members("a", "a")},
		"member 2: the role is empty": {Members: members("a", " ")},
		`did you mean "supervised"`:   {Members: members("a"), Process: "supervized"},
		"nobody may delegate":         {Members: []team.Member{{Role: "a"}, {Role: "b", OnCall: true}}},
		"cannot need other members":   {Members: []team.Member{{Role: "a", Delegates: []string{"b"}}, {Role: "b", Needs: []string{"a"}}}},
		"b: unknown strategy":         {Members: []team.Member{{Role: "a"}, {Role: "b", Context: policy.Config{Strategy: "smrt"}}}},
		"set for a whole team":        {Members: []team.Member{{Role: "a", Context: policy.Config{Policy: policy.Shared}}}},
		"needs a price":               {Members: members("a"), Limits: policy.Limits{Dollars: 5}},
		"needs a supervisor":          {Members: members("a", "b"), Output: agent.OutputOf[numberArgs]()},
	} {
		cfg.Model = model
		if _, err := team.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASupervisorSendsBriefsInRounds(t *testing.T) {
	second := send("b", "c")
	second.Calls[1].Arguments = `{"role":"c","brief":"Brief for c.","replaces":"for nobody"}`
	model := script{"supervisor": play(send("a", "b", "nobody"), second, llmtest.Say("final"))}.model()
	result := run(t, team.Config{Model: model, Process: team.Supervised, Members: members("a", "b", "c", "unused"), Limits: policy.Limits{Concurrency: 1}})
	requireStatuses(t, result, memory.Done, "supervisor:done supervisor/a@1.1:done supervisor/b@1.2:done supervisor/b@2.1:done supervisor/c@2.2:done")
	requireContains(t, lastSeenBy(model, "supervisor"), "a result", "b result", `unknown role "nobody"`)
	requireContains(t, lastSeenBy(model, "b"), "Brief for b.", "- a: a result")
	requireLacks(t, lastSeenBy(model, "b"), "Do the work.", "Brief for a.")
}

func TestOneMemberFansOutOverItems(t *testing.T) {
	for _, list := range []string{`["x.go","y.go"]`, `{"files":["x.go","y.go"]}`, "```json\n[\"x.go\",\"y.go\"]\n```"} {
		model := script{
			"lister": play(llmtest.Say(list)),
			"reader": func(_ context.Context, req *llm.Request) llmtest.Reply {
				_, item, _ := strings.Cut(req.Messages[0].Text, "Your item: ")
				return llmtest.Say("read " + item)
			},
		}.model()
		result := run(t, team.Config{Model: model, Members: []team.Member{{Role: "lister"}, {Role: "reader", ItemsFrom: "lister"}}})
		requireStatuses(t, result, memory.Done, "lister:done reader:done reader/1:done reader/2:done")
		if result.Output != "## x.go\n\nread x.go\n\n## y.go\n\nread y.go" {
			t.Errorf("from %q: %q", list, result.Output)
		}
	}
}

func TestAReviewLoopEndsAtApprovalOrAtItsLimit(t *testing.T) {
	model := script{
		"writer": func(_ context.Context, req *llm.Request) llmtest.Reply {
			if strings.Contains(llmtest.Text(req), "add a title") {
				return llmtest.Say("titled draft")
			}
			return llmtest.Say("bare draft")
		},
		"reviewer of writer": func(_ context.Context, req *llm.Request) llmtest.Reply {
			return llmtest.Say(fmt.Sprintf(`{"approved":%t,"feedback":"add a title"}`, strings.Contains(llmtest.Text(req), "titled draft")))
		},
	}.model()
	result := run(t, team.Config{Model: model, Members: []team.Member{{Role: "writer", Review: &team.Review{}}}})
	requireStatuses(t, result, memory.Done, "writer:done writer/draft-1:done writer/review-1:done writer/draft-2:done writer/review-2:done")

	limited, err := newTeam(t, team.Config{Model: model, Members: []team.Member{{Role: "writer", Review: &team.Review{Rounds: 1}}}}).Run(t.Context(), "Write.")
	if result.Output != "titled draft" || limited.Output != "bare draft" || !errors.Is(err, team.ErrPartial) {
		t.Errorf("%q; with one round %q and %v", result.Output, limited.Output, err)
	}
}

func TestNestedTeamsWorkWithOneSlot(t *testing.T) {
	model := script{"lead": play(send("x", "y"), llmtest.Say("lead result"))}.model()
	innermost := newTeam(t, team.Config{Model: model, Process: team.Supervised, Supervisor: &team.Member{Role: "lead"}, Members: members("x", "y")})
	inner := newTeam(t, team.Config{Model: model, Members: []team.Member{{Role: "deep", Team: innermost}, {Role: "b", Needs: []string{"deep"}}}})
	hooked := map[string]bool{}
	result := run(t, team.Config{
		Model: model, Constraints: []string{"No guessing"}, Limits: policy.Limits{Concurrency: 1},
		Members: []team.Member{{Role: "a"}, {Role: "inner", Team: inner, Needs: []string{"a"}, Instructions: "Dig deeper."}},
		Hooks: []agent.Hooks{{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
			hooked[call.Log.Agent] = true
			return next(ctx, call)
		}}},
	})
	if result.Output != "b result" || !hooked["inner/deep/lead/y@1.2"] {
		t.Fatalf("%q; hooks saw %v", result.Output, hooked)
	}
	requireContains(t, lastSeenBy(model, "lead"), "No guessing", "Dig deeper.", "a result")
}

func TestATeamReturnsAGoStruct(t *testing.T) {
	model := script{"supervisor": play(llmtest.Say("seven"), llmtest.Say(`{"n":7}`))}.model()
	result := run(t, team.Config{Model: model, Members: members("a"), Supervisor: &team.Member{}, Output: agent.OutputOf[numberArgs]()})
	if got, err := agent.Decode[numberArgs](result.Output); err != nil || got.N != 7 {
		t.Fatal(got, err)
	}
}

func TestAMemberOverridesOnlyWhatItSets(t *testing.T) {
	small := script{"b": func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Fail(fmt.Errorf("TICKET-1 with a cap of %d and %d tools", req.MaxOutput, len(req.Tools)))
	}}.model()
	_, err := newTeam(t, team.Config{
		Model: script{}.model(), Context: policy.Config{OutputReserve: 777, RedactPatterns: []string{`TICKET-\d`}},
		Members: []team.Member{{Role: "a"}, {Role: "b", Model: small, Context: policy.Config{Strategy: policy.Off}}},
	}).Run(t.Context(), "Go.")
	requireContains(t, err.Error(), "cap of 777 and 0 tools")
	requireLacks(t, err.Error(), "TICKET-1")
}

func TestOneTeamServesManyRunsAtOnce(t *testing.T) {
	echo := script{"b": func(_ context.Context, req *llm.Request) llmtest.Reply { return llmtest.Say(req.Messages[0].Text) }}.model()
	built := newTeam(t, team.Config{Model: echo, Members: members("a", "b"), Process: team.Sequential})
	var wg sync.WaitGroup
	for i := range 50 {
		wg.Go(func() {
			task := fmt.Sprintf("Task <%d>", i)
			if result, err := built.Run(t.Context(), task); err != nil || !strings.HasSuffix(result.Output, task) {
				t.Errorf("%s: %+v, %v", task, result, err)
			}
		})
	}
	wg.Wait()
}

func TestStoppingAtAnyEventLeaksNothingAndLosesNothing(t *testing.T) {
	verifyNoLeak(t)
	for _, leave := range []bool{true, false} {
		for stopAt, reached := 0, true; reached; stopAt++ {
			step := play(llmtest.Call("look", "{}"), llmtest.Say("seen"))
			model := script{"supervisor": play(send("a", "b"), llmtest.Say("final")), "a": step, "b": step}.model()
			look := team.Member{Tools: tool("look", func(int) string { return "a view" })}
			a, b := look, look
			a.Role, b.Role = "a", "b"
			built := newTeam(t, team.Config{Model: model, Process: team.Supervised, Members: []team.Member{a, b}, Store: memory.NewInMemory()})

			ctx, cancel := context.WithCancel(t.Context())
			seen := 0
			for range built.DoStream(ctx, team.Request{Task: "Go.", RunID: "r"}) {
				if seen++; seen > stopAt {
					if leave {
						break
					}
					cancel()
				}
			}
			cancel()
			reached = seen > stopAt
			if result, err := built.Resume(t.Context(), "r"); err != nil || result.Output != "final" {
				t.Fatalf("stopped at event %d: %+v, %v", stopAt, result, err)
			}
		}
	}
}
