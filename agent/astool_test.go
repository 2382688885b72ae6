package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// callerOf returns the config of an agent that briefs a helper once, and its model.
func callerOf(t *testing.T, helper agent.Config) (agent.Config, *llmtest.Model) {
	t.Helper()
	model := llmtest.New(llmtest.Call(helper.Name, `{"brief":"Read."}`), llmtest.Say("ok"))
	return agent.Config{Model: model, Tools: []tools.Tool{newAgent(t, helper).Tool("")}}, model
}

func inputOf(models ...*llmtest.Model) (tokens int) {
	for _, model := range models {
		for _, req := range model.Requests() {
			tokens += sizeOf(req)
		}
	}
	return tokens
}

func TestAHelperKeepsToItsOwnLimitAndCountsInTheTotals(t *testing.T) {
	inner := worker(128000, reads(100))
	middle, middleModel := callerOf(t, agent.Config{Name: "reader", Model: inner, Tools: pagesOf(100)})
	middle.Name, middle.Limits = "helper", policy.Limits{Tokens: 4000}
	cfg, model := callerOf(t, middle)
	result := run(t, cfg, "Go.")

	requireContains(t, newest(lastStep(model)).Text, "its own limits", "4,000")
	if used := inputOf(inner, middleModel); used > 4000 || len(inner.Requests()) < 2 || result.Totals.Spend.Input != used+inputOf(model) {
		t.Errorf("the helpers used %d, and the totals are %+v", used, result.Totals.Spend)
	}
}

func TestTheCallersLimitStopsAHelperWithAHigherOne(t *testing.T) {
	cfg, _ := callerOf(t, agent.Config{Name: "helper", Model: worker(128000, reads(100)), Tools: pagesOf(100), Limits: policy.Limits{Tokens: 1e6}})
	cfg.Limits.Tokens = 4000
	result, err := newAgent(t, cfg).Run(t.Context(), "Go.")
	requireLimit(t, err, "tokens")
	if used := result.Totals.Spend.Total(); used < 2000 || used > 4000 {
		t.Errorf("%d tokens were used", used)
	}
}

func TestAHelpersLimitHoldsAcrossPauses(t *testing.T) {
	inner, guarded := worker(128000, reads(100)), pagesOf(100)
	guarded[0].NeedsApproval = true
	cfg, _ := callerOf(t, agent.Config{Name: "reader", Model: inner, Tools: guarded})
	cfg.Name, cfg.Limits = "helper", policy.Limits{Tokens: 4000}
	cfg, _ = callerOf(t, cfg)
	s := newSession(t, cfg, "")
	result, err := s.Run(t.Context(), "Go.")
	for errors.Is(err, agent.ErrPaused) {
		must(t, s.Decide(t.Context(), result.Approvals[0], agent.Decision{Approve: true}))
		result, err = s.Resume(t.Context())
	}
	if err != nil || inputOf(inner) > 4000 {
		t.Errorf("%v after %d tokens", err, inputOf(inner))
	}
}

func TestAHelperKeepsToItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := llmtest.Respond(func(ctx context.Context, _ *llm.Request) llmtest.Reply {
			<-ctx.Done()
			return llmtest.Reply{}
		})
		cfg, model := callerOf(t, agent.Config{Name: "helper", Model: silent, Limits: policy.Limits{Time: time.Minute}})
		run(t, cfg, "Go.")
		requireContains(t, newest(lastStep(model)).Text, "limit on time")
	})
}

func TestEachBriefOfOneCallGetsItsOwnAnswer(t *testing.T) {
	echo := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Say("About " + newest(req).Text)
	})
	helper := newAgent(t, agent.Config{Name: "helper", Model: echo}).Tool("")
	attempts := [][]string{{"cats", "dogs"}, {"dogs", "cats", "cats"}}
	both := tools.New("both", "", func(ctx context.Context, _ struct{}) (string, error) {
		var answers []string
		for _, brief := range attempts[0] {
			result, err := helper.Invoke(ctx, tools.Call{Arguments: json.RawMessage(fmt.Sprintf(`{"brief":%q}`, brief))})
			if err != nil {
				return "", err
			}
			answers = append(answers, result.Text)
		}
		attempts = attempts[1:]
		if len(attempts) > 0 {
			return "", tools.ErrPending
		}
		return strings.Join(answers, "; "), nil
	})
	model := llmtest.New(llmtest.Call("both", "{}"), llmtest.Say("ok"))
	s := newSession(t, agent.Config{Model: model, Tools: []tools.Tool{both}}, "")
	if _, err := s.Run(t.Context(), "Go."); !errors.Is(err, agent.ErrPaused) {
		t.Fatal(err)
	}
	resume(t, s)
	if got := newest(lastStep(model)).Text; got != "About dogs; About cats; About cats" || len(echo.Requests()) != 3 {
		t.Errorf("%q after %d requests", got, len(echo.Requests()))
	}
}

func TestACallerReadsAllThatItsHelpersAnswer(t *testing.T) {
	const helpers = 12
	middleMark := regexp.MustCompile(`MARK-\d+`)
	helper := newAgent(t, agent.Config{Name: "reader", Model: llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Say(prose(1, 700) + " MARK-" + newest(req).Text + " " + prose(2, 700))
	})})
	var calls llmtest.Reply
	for n := range helpers {
		calls.Calls = append(calls.Calls, llm.ToolCall{Name: "reader", Arguments: fmt.Sprintf(`{"brief":"%d"}`, n)})
	}
	for _, window := range []int{8192, 128000} { // the larger holds them whole
		// The caller and the writers of its digests both answer with the marks that they have read.
		model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
			if newest(req).Text == "Go." {
				return calls
			}
			return llmtest.Say("Read: " + strings.Join(middleMark.FindAllString(llmtest.Text(req), -1), " "))
		})
		model.Spec.Window = window
		result := run(t, agent.Config{Model: model, Tools: []tools.Tool{helper.Tool("")}}, "Go.")
		if read := strings.Count(result.Output, "MARK-"); read != helpers || result.Totals.Spend.Input <= inputOf(model) {
			t.Errorf("with a window of %d it read %d of %d answers, and the totals are %+v", window, read, helpers, result.Totals.Spend)
		}
	}
}
