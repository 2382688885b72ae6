package team_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

// missing lists a result's gaps, and checks that its status, its error and the store agree with them.
func missing(t *testing.T, store memory.Store, result *team.Result, err error) string {
	t.Helper()
	var gaps []string
	for _, gap := range result.Missing {
		gaps = append(gaps, strings.TrimSpace(fmt.Sprintf("%s:%s %s", gap.Path, gap.Status, gap.Work)))
	}
	if (result.Status == memory.Done) != (gaps == nil) || (err == nil) != (gaps == nil) {
		t.Errorf("the run is %s (%v), and lacks %v", result.Status, err, gaps)
	}
	if errors.Is(err, team.ErrPartial) {
		requireContains(t, result.Error, result.Missing[0].Path)
	}
	if stored, err := team.Load(t.Context(), store, result.RunID); err != nil || !slices.Equal(stored.Missing, result.Missing) {
		t.Errorf("the store has %+v, %v", stored, err)
	}
	return strings.Join(gaps, ", ")
}

func gapsOf(t *testing.T, cfg team.Config) string {
	t.Helper()
	cfg.Store = memory.NewInMemory()
	result, err := newTeam(t, cfg).Run(t.Context(), "Go.")
	return missing(t, cfg.Store, result, err)
}

// briefing returns the replies of a sender. Each step is words such as "a:X", a role and its brief,
// or "a:X>W" for one that says it replaces W.
func briefing(steps ...string) func(context.Context, *llm.Request) llmtest.Reply {
	replies := make([]llmtest.Reply, len(steps))
	for i, step := range steps {
		for word := range strings.FieldsSeq(step) {
			role, brief, _ := strings.Cut(word, ":")
			brief, replaces, _ := strings.Cut(brief, ">")
			arguments := fmt.Sprintf(`{"role":%q,"brief":%q,"replaces":%q}`, role, brief, replaces)
			replies[i].Calls = append(replies[i].Calls, llm.ToolCall{Name: "delegate", Arguments: arguments})
		}
	}
	return play(append(replies, llmtest.Say("final"))...)
}

// failing fails the agents whose paths end in one of some words.
func failing(ends string) []agent.Hooks {
	return []agent.Hooks{{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		if slices.ContainsFunc(strings.Fields(ends), func(end string) bool { return strings.HasSuffix(call.Log.Agent, end) }) {
			return nil, outOfQuota.Err
		}
		return next(ctx, call)
	}}}
}

func TestALostBriefIsMadeGoodOnlyByALaterOne(t *testing.T) {
	for _, c := range []struct{ name, steps, failures, want string }{
		{"siblings in one reply", "a:A a:B a:C", "1.1", "s/a@1.1:failed A"},
		{"sent again", "a:A a:B | a:A", "1.1", ""},
		{"in other words", "a:Audit-A a:B | a:A2>audit", "1.1", ""},
		{"with more words", "a:Audit-A | a:Again,audit-A,briefly", "1.1", ""},
		{"an unrelated one", "a:A | a:B", "1.1", "s/a@1.1:failed A"},
		{"a like one", "a:Audit-1 | a:Audit-12", "1.1", "s/a@1.1:failed Audit-1"},
		{"in place of one that was done", "a:A a:B | a:C>B", "1.1", "s/a@1.1:failed A"},
		{"before the failure is read", "a:A a:B>A", "1.1", "s/a@1.1:failed A"},
		{"handed to another role", "a:A | b:B>A", "1.1", ""},
		{"with no words, and then with some", "a: | a:A>it", "", ""},
		{"at the third try", "a:A | a:A | a:A2>A", "1.1 2.1", ""},
		{"one of two", "a:A a:B | a:B", "1.1 1.2", "s/a@1.1:failed A"},
		{"one new brief for two", "a:A a:B | a:C>A", "1.1 1.2", "s/a@1.2:failed B"},
		{"to another role", "a:A | b:A", "1.1", "s/a@1.1:failed A"},
		{"one that was done is repeated", "a:A a:B | a:B", "1.1", "s/a@1.1:failed A"},
		{"an earlier one", "a:A | a:A", "2.1", "s/a@2.1:failed A"},
		{"the repeat fails beside a new one", "a:A | a:B a:A", "1.1 2.2", "s/a@2.2:failed A"},
		{"to nobody", "a:A z:B", "", "s/delegate@1.2:skipped B"},
		{"to nobody, and then to somebody", "a:A z:B | b:B", "", ""},
		{"with no words", "a:", "", "s/a@1.1:skipped"},
		{"its stand-in fails too", "a:A | a:B>A", "1.1 2.1", "s/a@1.1:failed A, s/a@2.1:failed B"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := gapsOf(t, team.Config{
				Model: script{"s": briefing(strings.Split(c.steps, "|")...)}.model(), Hooks: failing(c.failures),
				Process: team.Supervised, Members: members("a", "b"), Supervisor: &team.Member{Role: "s"},
			})
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestABriefThatWasCutOffIsNamed(t *testing.T) {
	cut := send("a", "a")
	cut.Calls[1].Arguments, cut.Stop = `{"role":"a","brief":"Look in`, llm.StopLength
	got := gapsOf(t, team.Config{Model: script{"supervisor": play(cut, llmtest.Say("final"))}.model(), Process: team.Supervised, Members: members("a")})
	if got != "supervisor/delegate@1.2:skipped" {
		t.Error(got)
	}
}

func TestBriefsThatALimitRefusesAreNamed(t *testing.T) {
	var step strings.Builder
	for n := range 130 {
		fmt.Fprintf(&step, "a:B%d ", n)
	}
	result, err := newTeam(t, team.Config{Model: script{"supervisor": briefing(step.String())}.model(), Process: team.Supervised, Members: members("a")}).Run(t.Context(), "Go.")
	if !errors.Is(err, team.ErrPartial) || result.Output != "final" || len(result.Missing) != 30 {
		t.Fatalf("%v, lacking %d", err, len(result.Missing))
	}
	for _, gap := range result.Missing {
		if gap.Status != memory.Skipped || !strings.HasPrefix(gap.Work, "B") || result.Agent(gap.Path) != nil {
			t.Errorf("%+v", gap)
		}
	}
	requireContains(t, result.Error, "the limit on delegations (100)", "and 20 more")
}

func TestAllWorkThatIsNotDoneIsNamed(t *testing.T) {
	model := script{
		"lead": briefing("a:A"), "a": play(llmtest.Say("a result")), "deep": briefing("deep:Deeper"),
		"caller":             play(llmtest.Call("helper", `{"brief":"Help"}`), llmtest.Say("final")),
		"typed":              play(llmtest.Say(`{"n":1}`)),
		"reviewer of a":      play(llmtest.Say(`{"approved":false}`)),
		"reviewer of writer": play(llmtest.Say(`{"approved":true}`)),
	}.model()
	helper, err := agent.New(agent.Config{Name: "helper", Model: llmtest.New(llmtest.Say("helped"))})
	if err != nil {
		t.Fatal(err)
	}
	lead, onCall := team.Member{Role: "lead", Delegates: []string{"a"}}, team.Member{Role: "a", OnCall: true}
	inner := newTeam(t, team.Config{Model: model, Members: []team.Member{lead, onCall}})
	caller := team.Member{Role: "caller", Tools: []tools.Tool{helper.Tool("Helps.")}}
	for _, c := range []struct {
		members        []team.Member
		failures, want string
	}{
		{[]team.Member{{Role: "each", Items: []string{"x", "y", "z"}}}, "2", "each/2:failed y"},
		{[]team.Member{{Role: "each", Items: []string{"x"}}, {Role: "next", Needs: []string{"each"}}}, "1", "each/1:failed x, next:skipped"},
		{[]team.Member{{Role: "writer", Items: []string{"x", "y"}, Review: &team.Review{}}}, "2/review-1", "writer/2:partial y, writer/2/review-1:failed y"},
		{[]team.Member{{Role: "in", Team: inner, Items: []string{"x"}}}, "1.1", "in/1/lead/a@1.1:failed A"},
		{[]team.Member{lead, {Role: "a", OnCall: true, Review: &team.Review{Rounds: 1}}}, "", "lead/a@1.1:partial A"},
		{[]team.Member{lead, {Role: "a", OnCall: true, Items: []string{"x", "y"}}}, "1.1/2", "lead/a@1.1/2:failed y"},
		{[]team.Member{{Role: "deep", Delegates: []string{"deep"}}}, "", "deep/deep@1.1/deep@1.1/deep@1.1/deep@1.1:skipped Deeper"},
		{[]team.Member{caller}, "1.1", "caller/helper@1.1:failed Help"},
		{[]team.Member{
			{Role: "typed", Items: []string{"x", "y"}, Output: agent.OutputOf[numberArgs]()}, {Role: "each", ItemsFrom: "typed"},
		}, "typed/1", "typed/1:failed x, each/1:skipped"},
	} {
		if got := gapsOf(t, team.Config{Model: model, Members: c.members, Hooks: failing(c.failures)}); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAStoppedRunNamesTheItemsThatItNeverBegan(t *testing.T) {
	got := gapsOf(t, team.Config{
		Model: script{"each": play(llmtest.Say(filler(600)))}.model(), Limits: policy.Limits{Tokens: 1000, Concurrency: 1},
		Members: []team.Member{{Role: "each", Items: []string{"x", "y", "z"}}}, Supervisor: &team.Member{},
	})
	if want := "each/2:stopped y, each/3:pending z, supervisor:pending"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestABriefOfAnAnswerThatWasReplacedIsNotMissing(t *testing.T) {
	var broken atomic.Bool
	cfg := team.Config{
		Model: script{"a": failsUntil(&broken, ""), "supervisor": briefing("helper:Help")}.model(), Store: memory.NewInMemory(),
		Members:    []team.Member{{Role: "a"}, {Role: "b"}, {Role: "helper", OnCall: true}},
		Supervisor: &team.Member{Delegates: []string{"helper"}}, Hooks: failing("supervisor/helper@1.1"),
	}
	first, err := newTeam(t, cfg).Run(t.Context(), "Go.")
	if got := missing(t, cfg.Store, first, err); got != "a:failed, supervisor/helper@1.1:failed Help" {
		t.Error(got)
	}
	broken.Store(false)
	second, err := newTeam(t, cfg).Resume(t.Context(), first.RunID)
	if got := missing(t, cfg.Store, second, err); got != "" {
		t.Error(got)
	}
}

func TestAPeersExcerptFollowsItsResultAcrossAResume(t *testing.T) {
	var broken atomic.Bool
	model := script{"each": failsUntil(&broken, "item: y"), "gate": failsUntil(&broken, "")}.model()
	gate := newTeam(t, team.Config{Model: model, Members: []team.Member{{Role: "gate", Items: []string{"1", "2", "3"}}}})
	built := newTeam(t, team.Config{
		Model: model, Store: memory.NewInMemory(), Limits: policy.Limits{Concurrency: 1},
		Members: []team.Member{{Role: "each", Items: []string{"x", "y"}}, {Role: "slow", Team: gate}, {Role: "late", Needs: []string{"slow"}}},
	})
	first, _ := built.Run(t.Context(), "Go.")
	broken.Store(false)
	if _, err := built.Resume(t.Context(), first.RunID); err != nil {
		t.Fatal(err)
	}
	requireContains(t, lastSeenBy(model, "late"), "- each: ## x mended ## y mended")
	requireLacks(t, lastSeenBy(model, "late"), "There is no result", "(partial)")
}
