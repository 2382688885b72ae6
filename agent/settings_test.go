package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/anthropic"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/llm/openai"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// overHTTP puts a script behind the strict server, under the name of a real model.
func overHTTP(t *testing.T, name string, script llm.Model, cfg llmtest.ServerConfig) llm.Model {
	t.Helper()
	server := llmtest.NewServer(script, cfg)
	t.Cleanup(server.Close)
	var model llm.Model
	var err error
	if strings.HasPrefix(name, "claude") {
		model, err = anthropic.NewWith(anthropic.Config{Model: name, BaseURL: server.URL})
	} else {
		model, err = openai.NewWith(openai.Config{Model: name, BaseURL: server.URL + "/v1"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// obedient calls a tool whenever it is made to.
func obedient(_ context.Context, req *llm.Request) llmtest.Reply {
	if req.Settings.ForcesCall() {
		return llmtest.Call(req.Settings.ToolChoice, `{"page":1}`)
	}
	return llmtest.Say("Done.")
}

func TestACallIsForcedOnceForEachRequest(t *testing.T) {
	many := pagesOf(10)
	for name := range strings.FieldsSeq("a b c d e f g h i j k l") {
		tool := many[0]
		tool.Name, tool.Description = name, prose(1, 400)
		many = append([]tools.Tool{tool}, many...)
	}
	for _, given := range [][]tools.Tool{pagesOf(10), many} {
		model := llmtest.Respond(obedient)
		session := newSession(t, agent.Config{Model: model, Tools: given, Settings: llm.Settings{ToolChoice: "read"}, Context: policy.Config{Segments: policy.Segments{ToolSchemas: 1000}}}, "")
		for range 2 {
			if _, err := session.Run(t.Context(), "Go."); err != nil {
				t.Fatal(err)
			}
		}
		var choices []string
		for _, req := range model.Requests() {
			choices = append(choices, req.Settings.ToolChoice)
		}
		if want := []string{"read", "", "read", ""}; !reflect.DeepEqual(choices, want) {
			t.Errorf("with %d tools: got %q, want %q", len(given), choices, want)
		}
	}
}

func TestSettingsThatCannotWorkFailAtConstruction(t *testing.T) {
	script := llmtest.New()
	opus := overHTTP(t, "claude-opus-5-6", script, llmtest.ServerConfig{})
	cold := llm.Settings{Temperature: new(0.0)}
	for want, cfg := range map[string]agent.Config{
		"takes no temperature":          {Model: opus, Settings: cold},
		"the fallback: claude-opus-5-6": {Model: script, Fallback: opus, Settings: cold},
		"from 0 to 2":                   {Model: script, Settings: llm.Settings{Temperature: new(-1.0)}},
		`did you mean "read"`:           {Model: script, Tools: pagesOf(1), Settings: llm.Settings{ToolChoice: "reed"}},
		"there is no tool":              {Model: script, Settings: llm.Settings{ToolChoice: llm.ToolsRequired}},
	} {
		if _, err := agent.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASummaryIsNotStoppedForcedOrGivenASchema(t *testing.T) {
	settings := llm.Settings{Temperature: new(0.0), ServiceTier: "flex", Stop: []string{"\n"}, ToolChoice: "read", Extra: map[string]any{"top_k": 1}}
	other := llmtest.Respond(func(context.Context, *llm.Request) llmtest.Reply { return llmtest.Say("A summary.") })
	other.Spec.Endpoint = "elsewhere"
	for _, summariser := range []llm.Model{nil, other} {
		model := worker(8000, func(n int, _ *llm.Request) llmtest.Reply {
			if n <= 12 {
				return readPage(n)
			}
			return llmtest.Say("{}")
		})
		run(t, agent.Config{
			Model: model, Tools: pagesOf(1000), Settings: settings, Output: agent.OutputOf[struct{}](),
			Context: policy.Config{Strategy: policy.Summarize, SummaryModel: summariser},
		}, "Read.")
		got, want := summaries(model), llm.Settings{Temperature: new(0.0), ServiceTier: "flex", Extra: settings.Extra}
		if summariser != nil {
			got, want = other.Requests(), llm.Settings{}
		}
		if len(got) == 0 {
			t.Fatal("there was no summary")
		}
		for _, req := range got {
			if !reflect.DeepEqual(req.Settings, want) || req.Output != nil {
				t.Errorf("a summary had %+v and the schema %s", req.Settings, req.Output)
			}
		}
	}
}

func TestTheTierAndTheSearchesAreInTheCost(t *testing.T) {
	cost := func(name string, settings llm.Settings) float64 {
		script := llmtest.New(llmtest.Reply{Text: "Done.", Usage: llm.Usage{Input: 1000, Output: 100}})
		return run(t, agent.Config{Model: overHTTP(t, name, script, llmtest.ServerConfig{}), Settings: settings}, "Go.").Totals.Spend.Cost
	}
	search := llm.Settings{HostedTools: []llm.HostedTool{{Name: llm.WebSearch}}}
	gpt, claude := cost("gpt-5.6-terra", llm.Settings{}), cost("claude-opus-5-6", llm.Settings{})
	for i, c := range [][2]float64{
		{cost("gpt-5.6-terra", llm.Settings{ServiceTier: "flex"}), gpt / 2},
		{cost("gpt-5.6-terra", search), gpt + 0.01},
		{cost("claude-opus-5-6", search), claude + 0.01},
	} {
		if gpt == 0 || math.Abs(c[0]-c[1]) > 1e-12 {
			t.Errorf("case %d cost %v, want %v", i, c[0], c[1])
		}
	}
}

func TestAPausedSearchGoesOnAndItsSourcesAreKept(t *testing.T) {
	source := llm.Citation{URL: "https://example.com", Title: "Example", Text: "It is so."}
	script := llmtest.New(llmtest.Reply{Stop: llm.StopPaused}, llmtest.Reply{Text: source.Text, Citations: []llm.Citation{source}})
	store := memory.NewInMemory()
	result := run(t, agent.Config{
		Model: overHTTP(t, "claude-opus-5-6", script, llmtest.ServerConfig{}), Store: store,
		Settings: llm.Settings{HostedTools: []llm.HostedTool{{Name: llm.WebSearch}}},
	}, "Is it so?")
	last, err := store.Read(t.Context(), memory.LogID{Run: result.RunID, Agent: "agent"}, memory.Query{Kind: memory.KindMessage, Newest: true, Limit: 1})
	if err != nil || result.Output != source.Text || !reflect.DeepEqual(last[0].Message.Citations, []llm.Citation{source}) {
		t.Errorf("answered %q with %+v, %v", result.Output, last, err)
	}
}

func TestAResultHasTheSourcesOfItsOwnRequest(t *testing.T) {
	early, late := llm.Citation{URL: "https://example.com/1"}, llm.Citation{URL: "https://example.com/2"}
	search := llmtest.Call("remember", `{"key":"a","value":"b"}`)
	search.Citations = []llm.Citation{early}
	a, err := agent.New(agent.Config{Model: llmtest.New(search, llmtest.Reply{Text: "It is so.", Citations: []llm.Citation{late}}, llmtest.Say("Bye."))})
	must(t, err)
	session, err := a.Session("s")
	must(t, err)
	for _, want := range [][]llm.Citation{{early, late}, nil} {
		if result, err := session.Run(t.Context(), "Go on."); err != nil || !slices.Equal(result.Citations, want) {
			t.Errorf("got %+v, %v; want %v", result, err, want)
		}
	}
}

func TestTheModelIsToldOfBytesThatWereNotUTF8(t *testing.T) {
	const latin1 = "Gr\xf6\xdfe"
	failing := tools.New("fail", "", func(context.Context, struct{}) (string, error) { return "", errors.New(latin1) })
	model := llmtest.New(llmtest.Call("fail", "{}"), llmtest.Say("Done."))
	run(t, agent.Config{Model: model, Tools: []tools.Tool{failing}}, latin1)
	if read := llmtest.Text(model.Requests()[1]); strings.Count(read, "not valid UTF-8") != 2 {
		t.Errorf("the model read %q", read)
	}
}

func TestARunSaysOnceThatReasoningIsOff(t *testing.T) {
	model := overHTTP(t, "gpt-5.6-terra", worker(100_000, reads(3)), llmtest.ServerConfig{NoResponses: true})
	events, err := collect(t.Context(), newAgent(t, agent.Config{Model: model, Tools: pagesOf(10)}), "Read.")
	if warnings := ofKind(events, agent.Warning); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0].Text, "reasoning off") {
		t.Errorf("got %+v, %v", warnings, err)
	}
}

type city struct {
	Name    string `json:"name"`
	Capital bool   `json:"capital"`
}

const paris = `{"name":"Paris","capital":true}`

func TestATypedAnswerIsCheckedWhetherOrNotTheServerEnforcesIt(t *testing.T) {
	for _, name := range []string{"gpt-4o", "gpt-5.6-terra", "claude-opus-5-6"} {
		for _, refuses := range []bool{false, true} {
			script := llmtest.New(llmtest.Say(`{"name":7}`), llmtest.Say(paris))
			model := overHTTP(t, name, script, llmtest.ServerConfig{NoOutputSchema: refuses})
			result := run(t, agent.Config{Model: model, Tools: pagesOf(1), Output: agent.OutputOf[city]()}, "Name one.")
			if sent := script.Requests()[0].Output; result.Output != paris || (sent == nil) != refuses {
				t.Errorf("%s answered %s under the schema %s", name, result.Output, sent)
			}
		}
	}
}

func TestTheRestOfACutAnswerIsNotHeldToTheSchema(t *testing.T) {
	model := llmtest.New(llmtest.Reply{Text: paris[:16], Stop: llm.StopLength}, llmtest.Say(paris[16:]))
	result := run(t, agent.Config{Model: model, Output: agent.OutputOf[city]()}, "Name one.")
	if sent := model.Requests(); result.Output != paris || sent[0].Output == nil || sent[1].Output != nil {
		t.Errorf("answered %s under the schemas %s and %s", result.Output, sent[0].Output, sent[1].Output)
	}
}

func TestToolsGiveWayToTheSchemaOnlyWhenTheyAreOfNoUse(t *testing.T) {
	due := func(given []tools.Tool) (all []bool) {
		model := llmtest.New(llmtest.Say("Paris."), llmtest.Say("It is Paris."), llmtest.Say(paris))
		run(t, agent.Config{Model: model, Tools: given, Output: agent.OutputOf[city]()}, "Name one.")
		for _, req := range model.Requests() {
			all = append(all, req.AnswerDue)
		}
		return all
	}
	if got := [][]bool{due(nil), due(pagesOf(1))}; !reflect.DeepEqual(got, [][]bool{{true, true, true}, {false, false, true}}) {
		t.Errorf("got %v", got)
	}
}

func TestFilesReachTheModel(t *testing.T) {
	pdf := []llm.File{{Name: "a.pdf", Data: []byte("%PDF-1.4 <</Kids[]/Count 1>>")}}
	fetch := pagesOf(1)[0]
	fetch.Run = func(context.Context, tools.Call) (tools.Result, error) { return tools.Result{Files: pdf}, nil }
	model := llmtest.New(readPage(1), llmtest.Say("One."), llmtest.Say("Two."))
	session := newSession(t, agent.Config{Model: model, Tools: []tools.Tool{fetch}}, "")
	if err := session.Post(agent.Message{Files: []llm.File{{Name: "a.docx", Data: []byte("PK")}}}); err == nil || !strings.Contains(err.Error(), "a.docx is not a PDF") {
		t.Errorf("got %v", err)
	}
	for range 2 {
		if err := session.Post(agent.Message{Files: pdf}); err != nil {
			t.Fatal(err)
		}
		if _, err := session.Resume(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	var holders []llm.Role
	for _, m := range lastStep(model).Messages {
		if reflect.DeepEqual(m.Files, pdf) {
			holders = append(holders, m.Role)
		}
	}
	if !reflect.DeepEqual(holders, []llm.Role{llm.User, llm.Tool, llm.User}) {
		t.Errorf("the file is in %v", holders)
	}
}

func TestIntegrationLlamaServerKeepsToSettingsAndSchemas(t *testing.T) {
	url := os.Getenv("AGENTTEAM_TEST_LLAMA_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_LLAMA_URL is not set")
	}
	model, err := openai.NewWith(openai.Config{Model: "smollm2", BaseURL: url + "/v1"})
	if err != nil {
		t.Fatal(err)
	}
	reply := func(settings llm.Settings) string {
		req := &llm.Request{Messages: []*llm.Message{{Role: llm.User, Text: "Write a story."}}, MaxOutput: 12, Settings: settings}
		req.Settings.Extra = map[string]any{"cache_prompt": false} // A cached prompt gives slightly other odds.
		res, err := model.Generate(t.Context(), req, nil)
		if err != nil {
			t.Fatal(err)
		}
		return res.Message.Text
	}
	seeded := func(seed int) string { return reply(llm.Settings{Temperature: new(2.0), Seed: &seed}) }
	if first, again, other := seeded(1), seeded(1), seeded(2); first != again || first == other {
		t.Errorf("one seed gave %q and %q, and another %q", first, again, other)
	}
	whole := reply(llm.Settings{})
	stop := strings.Fields(whole)[3]
	before, _, _ := strings.Cut(whole, stop)
	if got := reply(llm.Settings{Stop: []string{stop}}); strings.TrimSpace(got) != strings.TrimSpace(before) {
		t.Errorf("stopping at %q made %q of %q", stop, got, whole)
	}

	// The model is far too small to write this by itself.
	output := agent.OutputMatching(json.RawMessage(`{"type":"object","properties":{"verdict":{"enum":["aye","nay"]}},"required":["verdict"]}`))
	small := policy.Config{OutputReserve: 60}
	if result := run(t, agent.Config{Model: model, Output: output, Context: small}, "Write a story."); result.Totals.Steps != 1 {
		t.Errorf("%s took %d steps", result.Output, result.Totals.Steps)
	}

	// The schema must not keep it from a tool.
	called := false
	firstReply := agent.Hooks{Model: func(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
		if call.Step > 1 {
			return &llm.Response{Message: &llm.Message{Text: `{"verdict":"aye"}`}}, nil
		}
		resp, err := next(ctx, call)
		called = err == nil && len(resp.Message.Calls) > 0
		return resp, err
	}}
	run(t, agent.Config{
		Model: model, Output: output, Context: small, Tools: pagesOf(5), Hooks: []agent.Hooks{firstReply},
		Settings: llm.Settings{ToolChoice: llm.ToolsRequired},
	}, "Read page 1 with the tool.")
	if !called {
		t.Error("no tool was called")
	}
}
