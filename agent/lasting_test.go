package agent_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/policy"
)

// A desk is an agent that many people talk to.
type desk struct {
	*testing.T
	config agent.Config
}

// eachDesk tests on a store that keeps indexes and lists runs, and on one that is only a memory.Store.
func eachDesk(t *testing.T, test func(desk)) {
	for name, store := range map[string]memory.Store{"full": memory.NewInMemory(), "plain": struct{ memory.Store }{memory.NewInMemory()}} {
		t.Run(name, func(t *testing.T) { test(desk{t, agent.Config{Name: "desk", Store: store}}) })
	}
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) ann() *scope.Scope {
	s, err := scope.New(d.config.Store, "ann")
	d.must(err)
	return s
}

func (d desk) session(scopeName, id string, model llm.Model) *agent.Session {
	d.Helper()
	d.config.Model = model
	if scopeName == "" {
		return newSession(d, d.config, id)
	}
	s, err := newAgent(d, d.config).SessionIn(scopeName, id)
	d.must(err)
	return s
}

// talk has the model make some calls and answer, and returns its last request.
func (d desk) talk(scopeName, id, text string, calls ...llmtest.Reply) *llm.Request {
	d.Helper()
	model := llmtest.New(append(calls, llmtest.Say("Noted."))...)
	_, err := d.session(scopeName, id, model).Run(d.Context(), text)
	d.must(err)
	return lastStep(model)
}

func (d desk) recall(scopeName, arguments string) string {
	d.Helper()
	return newest(d.talk(scopeName, "", "Look it up.", llmtest.Call("recall", arguments))).Text
}

func (d desk) opening(scopeName string) string { return llmtest.Text(d.talk(scopeName, "", "Hello.")) }

func remembers(key, value string) llmtest.Reply {
	return llmtest.Call("remember", fmt.Sprintf(`{"key":%q,"value":%q}`, key, value))
}

const everyEarlierHandle = `{"handle":"e0-e999"}`

func TestFactsLastWithinAScope(t *testing.T) {
	eachDesk(t, func(d desk) {
		d.config.Facts = []memory.Fact{{Key: "city", Value: "unknown"}}
		d.talk("ann", "", "Hi.", remembers("city", "Tromsø"), remembers("pet", "axolotl"))
		d.talk("", "", "Hi.", remembers("drink", "mead"))
		requireContains(d, d.opening("ann"), "city: Tromsø", "pet: axolotl")
		requireLacks(d, d.opening("ann"), "unknown")
		requireLacks(d, d.opening("bob")+d.opening(""), "Tromsø", "axolotl", "mead")

		d.must(d.ann().Remember(d.Context(), scope.Fact{Role: "desk", Key: "city", Value: "Bodø"}))
		d.must(d.ann().Forget(d.Context(), "desk", "pet"))
		seen := d.opening("ann") + d.recall("ann", `{"query":"pet axolotl city Tromsø"}`) + d.recall("ann", everyEarlierHandle)
		requireContains(d, seen, "city: Bodø")
		requireLacks(d, seen, "Tromsø", "axolotl")
	})
}

func TestTooManyFactsLeaveOutTheOldest(t *testing.T) {
	d := desk{t, agent.Config{Name: "desk", Store: memory.NewInMemory()}}
	for i, size := range []int{300, 300, 300, 5000} {
		d.must(d.ann().Remember(t.Context(), scope.Fact{Role: "desk", Key: fmt.Sprint("fact", i), Value: prose(i, size)}))
	}
	model := worker(10_000, reads(0))
	var warnings strings.Builder
	for event, err := range d.session("ann", "", model).Stream(t.Context(), "Hello.") {
		d.must(err)
		if event.Kind == agent.Warning {
			warnings.WriteString(event.Text)
		}
	}
	requireContains(t, llmtest.Text(lastStep(model))+warnings.String(), "fact1", "fact2", "2 of the 4 facts")
	requireLacks(t, llmtest.Text(lastStep(model)), "fact0", "fact3")
}

var earlierHandle = regexp.MustCompile(`\[(e\d+) read\(7\), (\d{4}-\d\d-\d\d)`)

func TestRecallFindsAndReadsEarlierRuns(t *testing.T) {
	eachDesk(t, func(d desk) {
		d.config.Tools = pagesOf(300)
		d.talk("ann", "", "My kettle leaks.", readPage(7))
		d.talk("ann", "", "My toaster smokes.")

		found := earlierHandle.FindStringSubmatch(d.recall("ann", `{"query":"widget_7"}`))
		if found == nil {
			d.Fatal("no hit names its call and its date")
		}
		if day, _ := time.Parse(time.DateOnly, found[2]); time.Since(day) > 48*time.Hour {
			d.Errorf("the hit is dated %s", found[2])
		}
		requireContains(d, d.recall("ann", `{"handle":"`+found[1]+`"}`), prose(7, 300), found[2])
		requireContains(d, d.recall("ann", `{"handle":["#`+found[1]+`",1]}`), prose(7, 300), "Look it up.")

		both := d.talk("ann", "", "The kettle is new.", llmtest.Call("recall", `{"query":"kettle"}`))
		requireContains(d, newest(both).Text, "[#1 user]\nThe kettle is new.", "My kettle leaks.")
	})
}

func TestRecallReachesBackThroughHundredsOfRuns(t *testing.T) {
	eachDesk(t, func(d desk) {
		for n := range 400 { // whose entries are indexed as they add up
			d.talk("ann", fmt.Sprint("run", n), fmt.Sprintf("Order_%d is late.", n))
		}
		for _, n := range []int{0, 250, 399} {
			requireContains(d, d.recall("ann", fmt.Sprintf(`{"query":"order_%d"}`, n)), fmt.Sprintf("Order_%d is late.", n))
		}
		d.must(d.config.Store.Delete(d.Context(), "run250"))
		requireLacks(d, d.recall("ann", `{"query":"order_250"}`), "Order_250")
	})
}

func TestRecallStaysWithinAScopeAndARole(t *testing.T) {
	eachDesk(t, func(d desk) {
		d.talk("ann", "first", "My quokka is ill.")
		d.talk("", "", "My wombat is ill.")
		d.talk("bob", "", "My numbat is ill.")
		tries := func(d desk, scopeName string) string {
			return d.recall(scopeName, `{"query":"is ill"}`) + d.recall(scopeName, everyEarlierHandle) + d.recall(scopeName, `{"handle":"0-999"}`)
		}
		requireContains(d, tries(d, "ann"), "quokka")
		requireLacks(d, tries(d, "ann"), "wombat", "numbat")
		colleague := d
		colleague.config.Name = "billing"
		requireLacks(d, tries(d, "")+tries(d, "Ann")+tries(colleague, "ann"), "quokka", "wombat", "numbat")

		for _, other := range []string{"", "bob"} {
			s := d.session(other, "first", llmtest.New())
			if _, err := s.Messages(d.Context()); err == nil || s.Post(agent.Message{Text: "Hi."}) == nil {
				d.Errorf("the session of ann opened in the scope %q", other)
			}
		}

		// A deleted run is forgotten, and another that takes its id is not mistaken for it.
		d.must(d.config.Store.Delete(d.Context(), "first"))
		requireLacks(d, tries(d, "ann"), "quokka")
		d.talk("bob", "first", "My dugong is ill.")
		requireLacks(d, tries(d, "ann"), "quokka", "dugong")
	})
}

func TestASecretOfAnEarlierRunStaysHidden(t *testing.T) {
	const secret = "Zq81vLk0PwX47mTr"
	d := desk{t, agent.Config{Name: "desk", Store: memory.NewInMemory()}}
	d.talk("ann", "", "Log in with password="+secret, llmtest.Reply{Text: "The gateway took " + secret, Calls: remembers("a", "b").Calls})
	d.talk("bob", "", "Log in with password="+secret, remembers("gateway", secret))

	repeats := remembers("note", "it is "+secret)
	for name, calls := range map[string][]llmtest.Reply{"ann": {llmtest.Call("recall", `{"handle":"e2"}`), repeats}, "bob": {repeats}} {
		var shown strings.Builder
		for event, err := range d.session(name, "", llmtest.New(append(calls, llmtest.Say("Done."))...)).Stream(t.Context(), "Again.") {
			d.must(err)
			shown.WriteString(event.Text)
		}
		requireContains(t, shown.String(), "it is [redacted]")
	}
}

func TestAScopesBudgetSpansItsRuns(t *testing.T) {
	ctx, d := t.Context(), desk{t, agent.Config{Name: "desk", Store: memory.NewInMemory()}}
	model := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(prose(0, 200)) })
	first, err := d.session("ann", "", model).Run(ctx, "Hello.")
	d.must(err)
	const limit = 5000
	d.must(d.ann().SetLimit(ctx, scope.Amount{Tokens: limit}))

	spent, runs := first.Totals.Spend.Total(), 1
	var last *agent.Session
	for ; err == nil && runs < 100; runs++ {
		last = d.session("ann", "", model)
		var result *agent.Result
		result, err = last.Run(ctx, "Hello.")
		spent += result.Totals.Spend.Total()
	}
	budget, _ := d.ann().Budget(ctx)
	if !errors.As(err, new(*policy.LimitError)) || runs < 5 || spent > limit || budget.Spent.Tokens != spent || budget.Held.Tokens != 0 {
		t.Fatalf("after %d runs that spent %d: %v, with the budget %+v", runs, spent, err, budget)
	}
	d.talk("bob", "", "Hello.")

	d.must(d.ann().ResetSpent(ctx))
	_, err = last.Resume(ctx)
	d.must(err)

	d.must(d.ann().SetLimit(ctx, scope.Amount{Dollars: 1}))
	model.Spec.Price = nil
	if _, err := d.session("ann", "", model).Run(ctx, "Hello."); err == nil || !strings.Contains(err.Error(), "price") {
		t.Errorf("a model without a price, under a limit on dollars: %v", err)
	}
}
