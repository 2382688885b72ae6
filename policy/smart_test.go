package policy_test

import (
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

func smart(t *testing.T) policy.Opportunist {
	config, err := policy.Config{}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return config.Planner().(policy.Opportunist)
}

// A result describes an action for situationOf.
type result struct {
	tokens   int
	use      memory.Use
	critical bool
}

var (
	idle   = memory.Use{Idle: 50, Concluded: true}
	quoted = memory.Use{Quoted: true}
)

// situationOf returns a long run, far from any limit, with these actions and then two small ones.
func situationOf(results ...result) policy.Situation {
	s := policy.Situation{Foldable: len(results), Floor: 32000, Threshold: 1_000_000, Steps: 200, Compactions: 1}
	for at, r := range append(results, result{tokens: 10}, result{tokens: 10}) {
		s.Turns = append(s.Turns, policy.Turn{
			Turn: memory.Turn{{Message: &llm.Message{Role: llm.Assistant}}}, Tokens: r.tokens, Critical: r.critical,
			Parts: []policy.Part{{ID: policy.PartID{Turn: at, Kind: policy.Result}, Tokens: r.tokens, Use: r.use}},
		})
		s.Tokens += r.tokens
	}
	s.Target = s.Tokens
	return s
}

func TestSmartWeighsAllThatWouldBeSentAgain(t *testing.T) {
	spent, contract := result{tokens: 20000, use: idle}, result{tokens: 30000, critical: true}
	dear := situationOf(spent, contract)
	dear.Price = &llm.Price{Input: 1, Cached: 0.02, Output: 5}
	early := situationOf(spent, contract)
	early.Steps = 20
	first := situationOf(spent, contract)
	first.Compactions, first.Spent = 0, llm.Usage{Input: 500_000, Cached: 450_000}

	for name, c := range map[string]struct {
		policy.Situation
		want bool
	}{
		"much is idle":                        {situationOf(spent, contract), true},
		"under the floor":                     {situationOf(spent), false},
		"carrying it is nearly free":          {dear, false},
		"too early to repay the critical one": {early, false},
		"too large a stake":                   {first, false},
	} {
		if got := smart(t).Repays(c.Situation); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func dropped(t *testing.T, s policy.Situation) (turns string) {
	p, err := smart(t).Plan(s)
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range s.Turns[:s.Foldable] {
		turns += map[bool]string{true: "x", false: "-"}[p.FateOf(turn.Parts[0].ID) == policy.Drop]
	}
	return turns
}

func TestSmartLeavesTheSettledPartOfThePromptAlone(t *testing.T) {
	s := situationOf(result{tokens: 500, use: idle}, result{tokens: 15000, use: quoted}, result{tokens: 20000, use: idle})
	if got := dropped(t, s); got != "--x" {
		t.Error(got)
	}
	if s.Rewrites = true; dropped(t, s) != "x-x" {
		t.Errorf("when the prompt is rewritten anyway: %s", dropped(t, s))
	}
}

func TestWhenRoomIsNeededWhatIsInUseGoesLast(t *testing.T) {
	s := situationOf(
		result{tokens: 1000, use: memory.Use{Idle: 30, Quoted: true}},
		result{tokens: 1000, use: memory.Use{Idle: 3, Concluded: true}}, result{tokens: 1000, use: memory.Use{Idle: 2, Concluded: true}},
	)
	for target, want := range map[int]string{2500: "-x-", 1500: "-xx", 0: "-xx"} {
		if s.Target = target; dropped(t, s) != want {
			t.Errorf("for %d tokens: %s", target, dropped(t, s))
		}
	}
}

func TestOfWhatIsStillToBeUsedNoMoreGoesThanMust(t *testing.T) {
	unread := result{tokens: 1000, use: memory.Use{Idle: 1}}
	s := situationOf(unread, unread, unread, unread, unread, unread, unread, unread)
	s.Target = 4100
	if got := dropped(t, s); got != "xx------" {
		t.Error(got)
	}
}
