package team_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools/builtin"
)

func echoItem(_ context.Context, req *llm.Request) llmtest.Reply {
	_, item, _ := strings.Cut(req.Messages[0].Text, "Your item: ")
	return llmtest.Say(item)
}

// itemsRun returns the results of the items of the role "each".
func itemsRun(result *team.Result) (outputs []string) {
	for _, a := range result.Agents {
		if strings.HasPrefix(a.Path, "each/") {
			outputs = append(outputs, a.Output)
		}
	}
	return outputs
}

func planned(planner team.Member, model llm.Model) team.Config {
	planner.Role = "planner"
	return team.Config{Model: model, Members: []team.Member{planner, {Role: "each", ItemsFrom: "planner"}}}
}

func TestADraftIsApprovedOnlyByTheVerdictItself(t *testing.T) {
	for verdict, want := range map[string]memory.Status{
		`<think>Perhaps {"approved": true, "feedback": ""}</think>{"approved": false}`:          memory.Partial,
		"<think>```json\n{\"approved\": true}\n```\nNo.</think>\n" + `{"approved": false}`:      memory.Partial,
		`At first I wrote {"approved": true} but it should be {"approved": false}`:              memory.Partial,
		`I cannot answer {"approved": true} for a draft like this.`:                             memory.Partial,
		`{"approved": false, "approved": true}`:                                                 memory.Partial,
		`{"feedback": "approved"}`:                                                              memory.Partial,
		`<think>Perhaps {"approved": false}</think>{"approved": true, "feedback": "It reads."}`: memory.Done,
	} {
		model := script{"reviewer of writer": play(llmtest.Say(verdict))}.model()
		result, _ := newTeam(t, team.Config{Model: model, Members: []team.Member{{Role: "writer", Review: &team.Review{Rounds: 1}}}}).Run(t.Context(), "Go.")
		if result.Status != want || result.Output != "writer result" {
			t.Errorf("after %s the run is %s, with %q", verdict, result.Status, result.Output)
		}
		requireContains(t, lastSeenBy(model, "reviewer of writer"), "only JSON", `"approved"`)
	}
}

func TestAPlannerIsAskedAgainUntilItGivesAList(t *testing.T) {
	for _, doubtful := range []string{
		"a.go\nb.go\n\n* vendor/ was skipped",
		"I could not read the files; an empty list [] would be misleading",
		"1. a.go\n2. b.go\nand c.go",
		`{"files": ["a.go"], "skipped": ["b.go"]}`,
		`{"error": "no access", "files": []}`,
		`["a.go", null]`, `["a.go", ""]`, `"a.go"`, `null`, `{}`,
	} {
		model := script{"planner": play(llmtest.Say(doubtful), llmtest.Say(`["a.go", {"file":"b.go"}]`)), "each": echoItem}.model()
		if got := strings.Join(itemsRun(run(t, planned(team.Member{}, model))), " "); got != `a.go {"file":"b.go"}` {
			t.Errorf("after %q: %s", doubtful, got)
		}
		requireContains(t, seenBy(model, "planner")[0], "only JSON", "List every item")

		stubborn := script{"planner": play(llmtest.Say(doubtful))}.model()
		result, _ := newTeam(t, planned(team.Member{}, stubborn)).Run(t.Context(), "Go.")
		requireStatuses(t, result, memory.Failed, "planner:failed each:skipped")
	}
}

func TestAPlannerMayBeATeamOrBeReviewed(t *testing.T) {
	list := play(llmtest.Say("x\ny"), llmtest.Say(`["x","y"]`))
	model := script{"planner": list, "last": list, "each": echoItem, "reviewer of planner": play(llmtest.Say(`{"approved":true}`))}.model()
	inner := func(output *agent.Output) team.Member {
		return team.Member{Team: newTeam(t, team.Config{Model: model, Process: team.Sequential, Members: []team.Member{{Role: "first"}, {Role: "last", Output: output}}})}
	}
	for _, planner := range []team.Member{{Review: &team.Review{}}, inner(nil), inner(agent.OutputOf[[]string]())} {
		if got := strings.Join(itemsRun(run(t, planned(planner, model))), " "); got != "x y" {
			t.Error(got)
		}
	}
}

var endTags = regexp.MustCompile(`(?s)<end>(.*?)</end>`)

// rest returns what a model that has said some of an answer says when it is asked to go on.
func rest(req *llm.Request, answer string, said int) (text string, from int) {
	if ends := endTags.FindAllStringSubmatch(llmtest.Text(req), -1); ends != nil {
		said = max(0, strings.LastIndex(answer[:said], ends[len(ends)-1][1]))
	}
	return answer[said:], said
}

func TestAPlanThatIsCutOffIsContinued(t *testing.T) {
	items := finder(3000).Items
	plan, err := json.Marshal(items)
	if err != nil {
		t.Fatal(err)
	}
	said := 0
	model := script{"each": echoItem, "planner": func(_ context.Context, req *llm.Request) llmtest.Reply {
		const outputCap = 4000
		text, from := rest(req, string(plan), said)
		if len(text) <= outputCap {
			return llmtest.Say(text)
		}
		said = from + outputCap
		return llmtest.Reply{Text: text[:outputCap], Stop: llm.StopLength}
	}}.model()
	model.Forget = true
	if got := itemsRun(run(t, planned(team.Member{}, model))); strings.Join(got, " ") != strings.Join(items, " ") {
		t.Errorf("%d items ran", len(got))
	}
}

func TestAListThatWasStoredAsTextResumesUnlessALineWouldBeLost(t *testing.T) {
	for text, want := range map[string]string{
		"x.go\n\ny.go":                             "x.go y.go",
		"The files:\r\n1. x.go\r\n2. y.go\r\n":     "x.go y.go",
		"Here.\n```json\n[\"x.go\",\"y.go\"]\n```": "x.go y.go",
		"x.go\ny.go\n\n* vendor/ was skipped":      "",
	} {
		cfg := planned(team.Member{}, script{"planner": play(outOfQuota), "each": echoItem}.model())
		cfg.Store = memory.NewInMemory()
		first, _ := newTeam(t, cfg).Run(t.Context(), "Go.")
		log, err := memory.Open(t.Context(), cfg.Store, memory.LogID{Run: first.RunID, Agent: "planner"})
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Append(t.Context(), memory.Entry{Kind: memory.KindOutcome, Outcome: &memory.Outcome{Status: memory.Done, Output: text}}); err != nil {
			t.Fatal(err)
		}
		result, err := newTeam(t, cfg).Resume(t.Context(), first.RunID)
		if got := strings.Join(itemsRun(result), " "); got != want || (err != nil) != (want == "") {
			t.Errorf("from %q: %q, %v", text, got, err)
		}
		if want == "" {
			requireContains(t, result.Error, "an earlier release", "start a new run")
		}
	}
}

func TestTheOfflineModelPlans(t *testing.T) {
	files, err := builtin.Named("../examples/teams/testdata/shop", "list_files", "read_file", "grep")
	if err != nil {
		t.Fatal(err)
	}
	cfg := planned(team.Member{Instructions: "List the code that handles errors.", Tools: files}, offline.New(offline.Config{}))
	cfg.Members[1].Tools, cfg.Limits = files, policy.Limits{Concurrency: 2}
	requireContains(t, strings.Join(itemsRun(run(t, cfg)), "\n"), "payments.go:")
}
