package teamfile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/teamfile"
)

func TestSettingsArriveAsWritten(t *testing.T) {
	const text = `
objective: Look
settings:
  temperature: 0
  top_p: 0.9
  seed: 0
  stop: "\nEND "
  tool_choice: Required
  parallel_calls: false
  reasoning_effort: none
  service_tier: priority
  hosted_tools: [web-search, {name: web_fetch, options: {max_uses: 2}}]
  extra: {Top-K: 9007199254740993, provider: {order: [a, "1"]}}
members:
  - role: a
    settings: {stop: [], hosted_tools: [], tool_choice: auto}
    review: {settings: {temperature: 1}}
`
	cfg := build(t, text, true)
	const want = `{"temperature":0,"top_p":0.9,"seed":0,"stop":["\nEND "],"tool_choice":"required","parallel_calls":false,` +
		`"hosted_tools":[{"name":"web_search"},{"name":"web_fetch","options":{"max_uses":2}}],"reasoning_effort":"none",` +
		`"service_tier":"priority","extra":{"Top-K":9007199254740993,"provider":{"order":["a","1"]}}}`
	if got := string(must(json.Marshal(cfg.Settings))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	member := cfg.Members[0]
	if got := cfg.Settings.With(member.Settings); len(got.Stop)+len(got.HostedTools) > 0 || got.ToolChoice != llm.ToolsAuto || *member.Review.Settings.Temperature != 1 {
		t.Errorf("the member has %+v", got)
	}

	_, err := tryBuild(t, text, false)
	for _, need := range []string{"web_search", "fields of its own", "dearer service tier"} {
		if err == nil || !strings.Contains(err.Error(), need) {
			t.Errorf("untrusted, got %v, want %q", err, need)
		}
	}
	build(t, "objective: Look\nsettings: {temperature: 0, service_tier: flex}\nmembers: [{role: a}]", false)
}

func TestFaultsInSettingsNameTheirLine(t *testing.T) {
	for settings, want := range map[string]string{
		"{temperature: warm}":       `t.yaml:2: temperature is "warm"`,
		"{temperature: 3}":          "t.yaml:2: the temperature is 3",
		"{top_p: NaN}":              "t.yaml:2: top_p is \"NaN\"",
		"{seed: 1.5}":               "t.yaml:2: seed",
		"{temprature: 0}":           `did you mean "temperature"`,
		"{hosted_tools: websearch}": `did you mean "web_search"`,
		"{extra: [a]}":              "t.yaml:2: extra takes keys",
	} {
		_, err := teamfile.Parse("t.yaml", []byte("members: [{role: a}]\nsettings: "+settings))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestAToolChoiceMayNameABuiltInTool(t *testing.T) {
	const member = "objective: Look\nmembers: [{role: a, tools: [read_file], settings: {tool_choice: %s}}]"
	cfg := build(t, fmt.Sprintf(member, "Read-File"), false)
	if _, err := team.New(cfg); err != nil || cfg.Members[0].Settings.ToolChoice != "read_file" {
		t.Errorf("got %+v, %v", cfg.Members[0].Settings, err)
	}
	if _, err := team.New(build(t, fmt.Sprintf(member, "readfile"), false)); err == nil || !strings.Contains(err.Error(), `did you mean "read_file"`) {
		t.Errorf("got %v", err)
	}
}
