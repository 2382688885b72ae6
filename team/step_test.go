package team_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func returns[T any](value T) *team.Func {
	return team.FuncOf(func(context.Context, team.Step) (T, error) { return value, nil })
}

func holds(yes bool) team.Condition {
	return func(context.Context, team.Step) (bool, error) { return yes, nil }
}

func teamOfSteps(t *testing.T, cfg team.Config) *team.AgentTeam {
	t.Helper()
	cfg.Store = memory.NewInMemory()
	made, err := team.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestAStepIsRepeatedOnlyUntilItHasFinished(t *testing.T) {
	var firsts, asked atomic.Int32
	var keys []string
	troubles := []func() error{func() error { return errors.New("the bank is down") }, func() error { panic("oh") }, func() error { return tools.ErrPending }}
	long := strings.Repeat("word ", 1<<20)
	tm := teamOfSteps(t, team.Config{Process: team.Sequential, Members: []team.Member{
		{Role: "first", Func: team.FuncOf(func(context.Context, team.Step) (string, error) { firsts.Add(1); return long, nil })},
		{
			Role: "pay",
			When: func(context.Context, team.Step) (bool, error) { return asked.Add(1) == 1, nil },
			Func: team.FuncOf(func(ctx context.Context, step team.Step) (string, error) {
				keys = append(keys, step.Key)
				if len(keys) <= len(troubles) {
					return "", troubles[len(keys)-1]()
				}
				return fmt.Sprint(step.Task, " ", tools.Labels(ctx)["user"], " ", step.Results["first"] == long), nil
			}),
		},
	}})
	result, _ := tm.Do(t.Context(), team.Request{Task: "Pay.", Labels: map[string]string{"user": "ann"}})
	for _, want := range []memory.Status{memory.Failed, memory.Failed, memory.Paused} {
		if got := result.Agent("pay"); got.Status != want {
			t.Fatalf("got %s (%s), want %s", got.Status, got.Error, want)
		}
		result, _ = tm.Resume(tools.WithLabels(t.Context(), map[string]string{"user": "manager"}), result.RunID)
	}
	if result.Status != memory.Done || result.Output != "Pay. ann true" || result.Spend.Total() != 0 {
		t.Errorf("got %s %.80q %q", result.Status, result.Output, result.Error)
	}
	if firsts.Load() != 1 || asked.Load() != 1 || keys[0] != keys[3] {
		t.Errorf("%d calls of a finished step, %d of a condition, and keys %q", firsts.Load(), asked.Load(), keys)
	}
}

func TestAStepPastItsTimeoutFails(t *testing.T) {
	tm := teamOfSteps(t, team.Config{Members: []team.Member{{Role: "slow", Timeout: time.Millisecond, Func: team.FuncOf(func(ctx context.Context, _ team.Step) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	})}}})
	if result, err := tm.Run(t.Context(), "Go."); result.Status != memory.Failed || !errors.Is(err, agent.ErrDeadline) {
		t.Errorf("got %s, %v", result.Status, err)
	}
}

func TestASequenceClosesUpAroundWhatIsLeftOut(t *testing.T) {
	echo := team.FuncOf(func(_ context.Context, step team.Step) (string, error) {
		return fmt.Sprint(step.Results, step.Omitted), nil
	})
	for want, members := range map[string][]team.Member{
		"map[a:A] [c]": {{Role: "a", Func: returns("A")}, {Role: "b", Func: echo, When: holds(false)}, {Role: "c", Func: echo, When: team.If("b", func(string) bool { return true })}, {Role: "d", Func: echo}},
		"A":            {{Role: "a", Func: returns("A")}, {Role: "list", Func: returns([]int{1}), When: holds(false)}, {Role: "each", ItemsFrom: "list", Func: echo}},
		"":             {{Role: "a", Func: echo, When: holds(false)}},
	} {
		if result, err := teamOfSteps(t, team.Config{Process: team.Sequential, Members: members}).Run(t.Context(), "Go."); err != nil || result.Output != want {
			t.Errorf("got %q, %v; want %q", result.Output, err, want)
		}
	}
}

func TestAConditionOnAnUnneededRoleFailsItsMember(t *testing.T) {
	tm := teamOfSteps(t, team.Config{Members: []team.Member{
		{Role: "triage", Func: returns(1)},
		{Role: "next", Needs: []string{"triage"}, Func: returns(2), When: team.If("triag", func(int) bool { return true })},
	}})
	if result, err := tm.Run(t.Context(), "Go."); !errors.Is(err, team.ErrPartial) || !strings.Contains(result.Agent("next").Error, `"triage"`) {
		t.Errorf("got %v", err)
	}
}

func TestAStepServesAsADelegateAndWithinATeam(t *testing.T) {
	shout := team.FuncOf(func(_ context.Context, step team.Step) (string, error) {
		return strings.ToUpper(step.Task + step.Results["facts"]), nil
	})
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if last := req.Messages[len(req.Messages)-1]; last.Role == llm.Tool {
			return llmtest.Say(last.Text)
		}
		return llmtest.Call("delegate", `{"role":"shout","brief":"hey"}`)
	})
	inner := teamOfSteps(t, team.Config{Members: []team.Member{{Role: "shout", Func: shout}}})
	result, err := teamOfSteps(t, team.Config{Model: model, Members: []team.Member{
		{Role: "facts", Func: returns(" all")},
		{Role: "lead", Needs: []string{"facts"}, Delegates: []string{"shout"}},
		{Role: "shout", OnCall: true, Func: shout},
		{Role: "inner", Needs: []string{"facts"}, Team: inner},
	}}).Run(t.Context(), "go")
	if err != nil || result.Agent("lead").Output != "HEY" || result.Agent("inner").Output != "GO ALL" {
		t.Errorf("got %q, %v", result.Output, err)
	}
}

func TestStepsAndConditionsAreCheckedAtOnce(t *testing.T) {
	step := returns("text")
	for want, cfg := range map[string]team.Config{
		"FuncOf":               {Members: []team.Member{{Role: "a", Func: &team.Func{}}}},
		"it is a Go function":  {Members: []team.Member{{Role: "a", Func: step, Review: &team.Review{}}}},
		"return a list":        {Members: []team.Member{{Role: "a", Func: step}, {Role: "b", ItemsFrom: "a"}}},
		"takes no condition":   {Members: []team.Member{{Role: "a", Delegates: []string{"b"}}, {Role: "b", OnCall: true, When: holds(true)}}},
		"supervisor always":    {Members: []team.Member{{Role: "a"}}, Supervisor: &team.Member{When: holds(true)}},
		"which has an Output,": {Members: []team.Member{{Role: "a", When: holds(true)}}, Output: agent.OutputOf[[]int]()},
	} {
		cfg.Model = llmtest.Respond(nil)
		if _, err := team.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
