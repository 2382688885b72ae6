package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

// literalModel calls the tool that a message names, as in "refund {}", and otherwise repeats all that came after its last answer.
func literalModel() llm.Model {
	return llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		last := req.Messages[len(req.Messages)-1]
		if name, arguments, ok := strings.Cut(last.Text, " {"); ok && last.Role == llm.User {
			return llmtest.Call(name, "{"+arguments)
		}
		var heard []string
		for _, m := range slices.Backward(req.Messages) {
			if m.Role == llm.Assistant || m.Role == llm.System {
				break
			}
			heard = slices.Insert(heard, 0, m.Text)
		}
		return llmtest.Say(strings.Join(heard, " + "))
	})
}

// A clerk is a session that is opened afresh for everything, as by another process.
type clerk struct {
	*testing.T
	config agent.Config
}

func newClerk(t *testing.T, given ...tools.Tool) *clerk {
	return &clerk{t, agent.Config{Model: literalModel(), Tools: given, Store: memory.NewInMemory()}}
}

func (c *clerk) session() *agent.Session {
	a, err := agent.New(c.config)
	if err != nil {
		c.Fatal(err)
	}
	s, err := a.Session("s")
	if err != nil {
		c.Fatal(err)
	}
	return s
}

// do sends a message, or resumes, as somebody whose own labels must reach no tool.
func (c *clerk) do(m agent.Message) (*agent.Result, error) {
	return c.session().Do(tools.WithLabels(c.Context(), map[string]string{"user": "manager"}), m)
}

func (c *clerk) answers(m agent.Message, want string) {
	c.Helper()
	if result, err := c.do(m); err != nil || result.Output != want {
		c.Fatalf("got %q, %v; want %q", result.Output, err, want)
	}
}

func (c *clerk) pauses(m agent.Message) memory.Approval {
	c.Helper()
	result, err := c.do(m)
	if !errors.Is(err, agent.ErrPaused) || len(result.Approvals) != 1 {
		c.Fatalf("got %+v, %v; want one approval", result, err)
	}
	return result.Approvals[0]
}

func (c *clerk) decide(approval memory.Approval, d agent.Decision) {
	c.Helper()
	if err := c.session().Decide(c.Context(), approval, d); err != nil {
		c.Fatal(err)
	}
}

func fromUser(user, text string) agent.Message {
	return agent.Message{Text: text, Labels: map[string]string{"user": user}}
}

type refundOf struct {
	Dollars int `json:"dollars"`
}

func managedRefund() tools.Tool {
	tool := tools.New("refund", "Refund.", func(ctx context.Context, r refundOf) (string, error) {
		return fmt.Sprintf("$%d to %s", r.Dollars, tools.Labels(ctx)["user"]), nil
	})
	tool.ApproveIf = tools.If(func(_ context.Context, r refundOf) bool { return r.Dollars <= 100 })
	tool.WaitsFor = "manager"
	return tool
}

func TestApproveIfDecidesByTheArguments(t *testing.T) {
	c := newClerk(t, managedRefund())
	c.answers(fromUser("ann", `refund {"dollars":100}`), "$100 to ann")
	approval := c.pauses(agent.Message{Text: `refund {"dollars":101}`})
	c.decide(approval, agent.Decision{Approve: true})
	c.answers(agent.Message{}, "$101 to ann")

	if result, err := c.do(agent.Message{Text: `refund {"dollars":"many"}`}); err != nil || !strings.Contains(result.Output, "invalid arguments") {
		t.Errorf("a malformed call gave %q, %v", result.Output, err)
	}
}

func TestADenialOutlastsAChangeOfApproveIf(t *testing.T) {
	c := newClerk(t, managedRefund())
	c.decide(c.pauses(fromUser("ann", `refund {"dollars":500}`)), agent.Decision{})
	c.config.Tools[0].ApproveIf = func(context.Context, tools.Call) (bool, error) { return true, nil }
	c.answers(agent.Message{}, "a person denied this call")
}

func TestAPanicInApproveIfApprovesNothing(t *testing.T) {
	tool := managedRefund()
	tool.ApproveIf = func(context.Context, tools.Call) (bool, error) { panic("no rule") }
	newClerk(t, tool).answers(fromUser("ann", `refund {"dollars":1}`), "the tool panicked: no rule")
}

func TestAMessageWaitsBehindACallForSomeoneElse(t *testing.T) {
	helper, err := agent.New(agent.Config{Name: "helper", Model: literalModel(), Tools: []tools.Tool{managedRefund()}})
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range []string{`refund {"dollars":500}`, `helper {"brief":"refund {\"dollars\":500}"}`} {
		c := newClerk(t, managedRefund(), helper.Tool("Helps."))
		approval := c.pauses(fromUser("ann", call))
		if again := c.pauses(fromUser("bob", "Any news?")); again != approval || approval.WaitsFor != "manager" {
			t.Fatalf("first %+v, then %+v", approval, again)
		}
		c.pauses(agent.Message{})
		c.decide(approval, agent.Decision{Approve: true})
		c.answers(agent.Message{}, "$500 to ann + Any news?")
		c.answers(agent.Message{Text: `refund {"dollars":5}`}, "$5 to bob")
	}
}

func TestAMessageAnswersAQuestionForTheUser(t *testing.T) {
	c := newClerk(t, builtin.AskUser())
	if asked := c.pauses(agent.Message{Text: `ask_user {"question":"Which order?"}`}); asked.Question != "Which order?" {
		t.Fatalf("got %+v", asked)
	}
	c.answers(agent.Message{Text: "A-17"}, "A-17")

	c.decide(c.pauses(agent.Message{Text: `ask_user {"question":"Why?"}`}), agent.Decision{Answer: "It broke."})
	c.answers(agent.Message{Text: "Hurry."}, "It broke. + Hurry.")

	c.decide(c.pauses(agent.Message{Text: `ask_user {"question":"Your PIN?"}`}), agent.Decision{Reason: "no"})
	c.answers(agent.Message{}, "the person declined to answer: no")
}

func TestTheLimitsOfAnAnswerOutlastAFurtherPause(t *testing.T) {
	c := newClerk(t, builtin.AskUser())
	c.config.Model = llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		return llmtest.Call("ask_user", fmt.Sprintf(`{"question":"Is it %d?"}`, len(req.Messages)))
	})
	c.pauses(agent.Message{Text: "Guess.", Limits: policy.Limits{Steps: 1}})
	c.pauses(agent.Message{Text: "No.", Limits: policy.Limits{Steps: 3}})
	c.pauses(agent.Message{Text: "Higher."})
	if _, err := c.do(agent.Message{Text: "Lower."}); !strings.Contains(fmt.Sprint(err), "the limit on steps (3)") {
		t.Fatalf("got %v", err)
	}
	c.pauses(agent.Message{Text: "Start again."})
	for range 3 { // the next message is free of them
		c.pauses(agent.Message{Text: "No."})
	}
}

func TestAToolMayAskTheSameQuestionAgain(t *testing.T) {
	c := newClerk(t, tools.New("login", "Log in.", func(ctx context.Context, _ struct{}) (string, error) {
		for tries := 1; ; tries++ {
			code, err := tools.Ask(ctx, "The code?")
			if err != nil {
				return "", errors.New("no code") // it does not wrap the error
			}
			if code == "42" {
				return fmt.Sprint("in after ", tries), nil
			}
		}
	}))
	first := c.pauses(agent.Message{Text: "login {}"})
	for _, bad := range []agent.Decision{{Approve: true}, {Answer: " "}, {Answer: "41", Approve: true, Always: true}} {
		if err := c.session().Decide(t.Context(), first, bad); err == nil {
			t.Errorf("%+v was taken for an answer", bad)
		}
	}
	c.decide(first, agent.Decision{Answer: "41"})
	if err := c.session().Decide(t.Context(), first, agent.Decision{Answer: "42"}); err == nil {
		t.Error("an answer was changed")
	}
	c.decide(c.pauses(agent.Message{}), agent.Decision{Answer: "42"})
	c.answers(agent.Message{}, "in after 2")
}

func TestALoneAgentsApproverDecidesAndAnswers(t *testing.T) {
	c := newClerk(t, managedRefund(), builtin.AskUser())
	c.config.Approver = func(ctx context.Context, a memory.Approval) (agent.Decision, error) {
		switch {
		case a.Question != "":
			return agent.Decision{Answer: "for " + tools.Labels(ctx)["user"]}, nil
		case strings.Contains(a.Arguments, "999"):
			return agent.Decision{}, agent.ErrPaused
		}
		return agent.Decision{Approve: true}, nil
	}
	c.answers(fromUser("ann", `refund {"dollars":500}`), "$500 to ann")
	c.answers(agent.Message{Text: `ask_user {"question":"Who?"}`}, "for ann")
	c.pauses(agent.Message{Text: `refund {"dollars":999}`})
}

func TestAMessagesLimitsHoldOnResumeAndNoLonger(t *testing.T) {
	for name, limits := range map[string]policy.Limits{"steps": {Steps: 1}, "tokens": {Tokens: 10}} {
		c := newClerk(t, managedRefund())
		for _, m := range []agent.Message{{Text: `refund {"dollars":1}`, Limits: limits}, {}} {
			_, err := c.do(m)
			if limit, ok := errors.AsType[*policy.LimitError](err); !ok || limit.Limit != name {
				t.Fatalf("got %v, want the limit on %s", err, name)
			}
		}
		c.answers(agent.Message{Limits: policy.NoLimits()}, "$1 to ")
		c.answers(agent.Message{Text: `refund {"dollars":2}`}, "$2 to ")
	}
}

func TestAMessagesFactsAreLoggedOnce(t *testing.T) {
	c := newClerk(t)
	for _, plan := range []string{"free", "pro", "pro"} {
		if _, err := c.do(agent.Message{Text: "Hello.", Facts: []memory.Fact{{Key: "plan", Value: plan}}}); err != nil {
			t.Fatal(err)
		}
	}
	messages, err := c.session().Messages(t.Context())
	var facts []string
	for _, m := range messages {
		if _, fact, ok := strings.Cut(m.Text, "plan: "); ok && m.Role == llm.User {
			facts = append(facts, fact)
		}
	}
	if err != nil || !slices.Equal(facts, []string{"free", "pro"}) {
		t.Errorf("got %q, %v", facts, err)
	}
}
