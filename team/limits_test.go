package team_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/llm/tokens"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestAFailureKeepsSiblingsSkipsDependantsAndTellsTheSupervisor(t *testing.T) {
	broken := true
	model := script{"a": func(context.Context, *llm.Request) llmtest.Reply {
		if broken {
			return outOfQuota
		}
		return llmtest.Say("a result")
	}}.model()
	built := newTeam(t, team.Config{Model: model, Store: memory.NewInMemory(), Supervisor: &team.Member{}, Members: []team.Member{
		{Role: "a"}, {Role: "b"}, {Role: "c", Needs: []string{"a", "b"}}, {Role: "d", Needs: []string{"c"}},
	}})
	result, err := built.Run(t.Context(), "Go.")
	requireStatuses(t, result, memory.Partial, "a:failed b:done c:skipped d:skipped supervisor:done")
	if !errors.Is(err, team.ErrPartial) || !errors.Is(err, llm.ErrQuota) || result.Output != "supervisor result" {
		t.Fatal(result.Output, err)
	}
	requireContains(t, lastSeenBy(model, "supervisor"), "a (failed)", "pay up", "c (skipped)", "b result")

	broken = false
	if result, err = built.Resume(t.Context(), result.RunID); err != nil || len(seenBy(model, "b")) != 1 {
		t.Fatal(err, len(seenBy(model, "b")))
	}
	requireStatuses(t, result, memory.Done, "a:done b:done c:done d:done supervisor:done supervisor@2:done")
	requireContains(t, lastSeenBy(model, "supervisor"), "a result", "d result")
}

func TestOneStuckMemberDoesNotDiscardTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, err := newTeam(t, team.Config{Model: script{"m2": hang}.model(), Members: numbered(5, team.Member{})}).Run(t.Context(), "Go.")
		requireStatuses(t, result, memory.Partial, "m0:done m1:done m2:failed m3:done m4:done")
		requireContains(t, result.Output, "m0 result", "m4 result")
		requireContains(t, err.Error(), "deadline of 1h")
	})
}

func TestAPanickingModelFailsOnlyItsMember(t *testing.T) {
	model := script{"a": func(context.Context, *llm.Request) llmtest.Reply { panic("boom") }}.model()
	result, err := newTeam(t, team.Config{Model: model, Members: members("a", "b")}).Run(t.Context(), "Go.")
	requireStatuses(t, result, memory.Partial, "a:failed b:done")
	requireContains(t, err.Error(), "boom")
}

func TestFailFastStopsTheSiblings(t *testing.T) {
	working := make(chan struct{})
	model := script{
		"a": func(context.Context, *llm.Request) llmtest.Reply {
			<-working
			return outOfQuota
		},
		"b": func(ctx context.Context, req *llm.Request) llmtest.Reply {
			close(working)
			return hang(ctx, req)
		},
	}.model()
	result, err := newTeam(t, team.Config{Model: model, FailFast: true, Members: members("a", "b"), Supervisor: &team.Member{}}).Run(t.Context(), "Go.")
	if requireStatuses(t, result, memory.Failed, "a:failed b:stopped supervisor:pending"); !errors.Is(err, llm.ErrQuota) {
		t.Error(err)
	}
}

func TestAFallbackModelSavesAMember(t *testing.T) {
	run(t, team.Config{Model: script{"a": play(outOfQuota)}.model(), Fallback: script{}.model(), Members: members("a")})
}

func TestTheTimeLimitReturnsTheWorkSoFar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result, err := newTeam(t, team.Config{Model: script{"b": hang}.model(), Members: members("a", "b"), Limits: policy.Limits{Time: time.Minute}}).Run(t.Context(), "Go.")
		requireStatuses(t, result, memory.Partial, "a:done b:stopped")
		if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != "time" || !strings.Contains(result.Output, "a result") {
			t.Fatal(result.Output, err)
		}
	})
}

func TestAgentsThatAlwaysDelegateAreStoppedByTheDefaults(t *testing.T) {
	var briefs atomic.Int64
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly {
			return llmtest.Say("- Delegated.")
		}
		call := func() llm.ToolCall {
			return llm.ToolCall{Name: "delegate", Arguments: fmt.Sprintf(`{"role":"a","brief":"Part %d"}`, briefs.Add(1))}
		}
		return llmtest.Reply{Calls: []llm.ToolCall{call(), call()}}
	})
	model.Forget = true
	result, err := newTeam(t, team.Config{Model: model, Process: team.Supervised, Members: []team.Member{{Role: "a", Delegates: []string{"a"}}}}).Run(t.Context(), "Go.")
	if _, ok := errors.AsType[*policy.LimitError](err); !ok || result.Spend.Total() > 20_000_000 || len(result.Agents) > 101 {
		t.Fatalf("%v, with %d agents and %d tokens", err, len(result.Agents), result.Spend.Total())
	}
	deepest := 0
	for _, a := range result.Agents {
		deepest = max(deepest, strings.Count(a.Path, "/"))
	}
	if deepest != 3 {
		t.Errorf("delegation went %d deep", deepest)
	}
}

func TestTwoHundredAgentsAtOnceNeverPassALimit(t *testing.T) {
	for name, limits := range map[string]policy.Limits{"tokens": {Tokens: 400_000}, "dollars": {Dollars: 1.5}} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int64
			var billed atomic.Int64
			model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
				<-time.After(time.Second)
				reply := llmtest.Call("read", fmt.Sprintf(`{"n":%d}`, calls.Add(1)))
				reply.Usage = llm.Usage{Input: tokens.For("").Request(req), Output: req.MaxOutput} // the worst that a model can do
				billed.Add(int64(reply.Usage.Total()))
				return reply
			})
			model.Forget, model.Spec.Price = true, &llm.Price{Input: 2, Output: 10}
			limits.Concurrency = 200
			cfg := team.Config{
				Model: model, Limits: limits, Context: policy.Config{OutputReserve: 500}, Store: memory.NewInMemory(),
				Members: numbered(200, team.Member{Tools: tool("read", func(int) string { return filler(100) })}),
			}
			built := newTeam(t, cfg)
			result, err := built.Run(t.Context(), "Go.")
			for range 2 { // and a resume does not start the count again
				used := map[string]float64{"tokens": float64(billed.Load()) / 400_000, "dollars": result.Spend.Cost / 1.5}[name]
				if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != name || used > 1 || used < 0.9 || int64(result.Spend.Total()) != billed.Load() {
					t.Fatalf("%v, at %.3f of the limit on %s", err, used, name)
				}
				result, err = built.Resume(t.Context(), result.RunID)
			}
		})
	}
}

func TestALargeTeamFinishesAgainstAThrottledFlakyServer(t *testing.T) {
	for size, slots := range map[int]int{6: 2, 1000: 8} {
		var largest atomic.Int64
		backend := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
			if size := int64(tokens.For("").Request(req)); size > largest.Load() {
				largest.Store(size)
			}
			return llmtest.Say(filler(100))
		})
		backend.Forget = true
		server := llmtest.NewServer(backend, llmtest.ServerConfig{MaxConcurrent: slots, FailEvery: 10, RetryAfter: time.Millisecond})
		t.Cleanup(server.Close)
		model, err := openai.NewWith(openai.Config{Model: "gpt-4o-mini", BaseURL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		run(t, team.Config{Model: model, Members: numbered(size, team.Member{}), Limits: policy.Limits{Concurrency: policy.Unlimited}})
		if stats := server.Stats(); stats.Served != size || largest.Load() > 2500 {
			t.Errorf("%d members: %+v, and a prompt of %d tokens", size, stats, largest.Load())
		}
	}
}

func TestAReaderIsToldHowManyExcerptsWereLeftOut(t *testing.T) {
	model := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(filler(100)) })
	run(t, team.Config{Model: model, Members: numbered(300, team.Member{}), Limits: policy.Limits{Concurrency: 1}})
	all := model.Requests()
	middle, last := tokens.For("").Request(all[100]), tokens.For("").Request(all[299])
	text := llmtest.Text(all[299])
	if requireContains(t, text, fmt.Sprintf("(%d more left out", 299-strings.Count(text, "\n- m"))); last > middle+2 {
		t.Errorf("the prompt grew from %d tokens to %d", middle, last)
	}
}
