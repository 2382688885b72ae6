package team_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func TestEachSettingOverridesAlone(t *testing.T) {
	says := func(text string) *llmtest.Model {
		return llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say(text) })
	}
	searcher, writer, inner, reviewer := says("a"), says("b"), says("c"), says(`{"approved":true,"feedback":""}`)
	stop := []string{"END"}
	run(t, team.Config{
		Model:    writer,
		Settings: llm.Settings{Temperature: new(0.7), Seed: new(1), Stop: stop, ToolChoice: "search", Extra: map[string]any{"a": 1, "b": 1}},
		Members: []team.Member{
			{
				Role: "searcher", Model: searcher, Tools: tool("search", func(int) string { return "" }),
				Settings: llm.Settings{Temperature: new(0.0), Extra: map[string]any{"b": 2}},
			},
			{Role: "writer", Review: &team.Review{Model: reviewer, Settings: llm.Settings{Seed: new(2)}}},
			{
				Role: "nested", Settings: llm.Settings{Seed: new(3)},
				Team: newTeam(t, team.Config{Model: inner, Settings: llm.Settings{Temperature: new(0.1)}, Members: members("inner")}),
			},
		},
	})
	extra := map[string]any{"a": 1, "b": 1}
	for model, want := range map[*llmtest.Model]llm.Settings{
		searcher: {Temperature: new(0.0), Seed: new(1), Stop: stop, ToolChoice: "search", Extra: map[string]any{"a": 1, "b": 2}},
		writer:   {Temperature: new(0.7), Seed: new(1), Stop: stop, Extra: extra},
		reviewer: {Temperature: new(0.7), Seed: new(2), Extra: extra},
		inner:    {Temperature: new(0.1), Seed: new(3), Stop: stop, Extra: extra},
	} {
		if got := model.Requests()[0].Settings; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestATeamsToolChoiceNeedsAMemberWithTheTool(t *testing.T) {
	_, err := team.New(team.Config{Model: llmtest.New(), Members: members("a"), Settings: llm.Settings{ToolChoice: "search"}})
	if err == nil || !strings.Contains(err.Error(), "no member has such a tool") {
		t.Errorf("got %v", err)
	}
}

func TestARunTakesOnlyPDFsAsFiles(t *testing.T) {
	built := newTeam(t, team.Config{Model: llmtest.New(), Members: members("a")})
	_, err := built.Do(t.Context(), team.Request{Files: []llm.File{{Name: "a.docx", Data: []byte("PK")}}})
	if err == nil || !strings.Contains(err.Error(), "a.docx is not a PDF") {
		t.Errorf("got %v", err)
	}
}

func TestAResultJoinsItsMembersCitations(t *testing.T) {
	common, own := llm.Citation{URL: "https://example.com/1"}, llm.Citation{URL: "https://example.com/2"}
	model := script{
		"a": play(llmtest.Reply{Text: "Yes.", Citations: []llm.Citation{common}}),
		"b": play(llmtest.Reply{Text: "No.", Citations: []llm.Citation{own, common}}),
	}.model()
	got := run(t, team.Config{Model: model, Members: members("a", "b")}).Citations()
	if !slices.Equal(got, []llm.Citation{common, own}) {
		t.Errorf("the citations are %v", got)
	}
}

func TestAMemberTurnsOffWhatItsTeamHasTurnedOn(t *testing.T) {
	const address = "ann@example.com"
	fails := play(llmtest.Reply{Err: errors.New("no mail for " + address)})
	cfg := team.Config{Model: script{"a": fails, "b": fails}.model(), Members: members("a", "b"), Context: policy.Config{RedactEmails: true}}
	cfg.Members[1].Context.Reset = []string{"RedactEmails"}
	result, _ := newTeam(t, cfg).Run(t.Context(), "Go.")
	requireLacks(t, result.Agent("a").Error, address)
	requireContains(t, result.Agent("b").Error, address)
}

func TestOptionsThatWouldDoNothingAreRefused(t *testing.T) {
	step := team.Member{Role: "a", Func: team.FuncOf(func(context.Context, team.Step) (string, error) { return "Done.", nil })}
	_, err := newTeam(t, team.Config{Members: []team.Member{step}}).Do(t.Context(), team.Request{Task: "Go.", IfUnfinished: true})
	requireContains(t, fmt.Sprint(err), "goes with Resume")

	step.Settings.Seed = new(1)
	_, err = team.New(team.Config{Members: []team.Member{step}})
	requireContains(t, fmt.Sprint(err), "takes no Settings")
}
