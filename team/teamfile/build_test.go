package teamfile_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/teamfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// specified is a model that remembers its spec.
type specified struct {
	llm.Model
	spec teamfile.ModelSpec
}

func tryBuild(t *testing.T, text string, trusted bool) (team.Config, error) {
	t.Helper()
	file, err := teamfile.Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	cfg, cleanup, err := file.Build(t.Context(), teamfile.Options{Dir: "testdata", Trusted: trusted, Model: func(spec teamfile.ModelSpec) (llm.Model, error) {
		return specified{offline.New(offline.Config{Window: spec.Window}), spec}, nil
	}})
	if err == nil {
		t.Cleanup(func() {
			if err := cleanup(); err != nil {
				t.Error(err)
			}
		})
	}
	return cfg, err
}

func build(t *testing.T, text string, trusted bool) team.Config {
	t.Helper()
	cfg, err := tryBuild(t, text, trusted)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestEverySettingArrivesAndTheTeamRuns(t *testing.T) {
	cfg := build(t, string(must(os.ReadFile("testdata/everything.yaml"))), false)
	lister, beds := cfg.Members[0], cfg.Members[3]
	for _, c := range [][2]any{
		{cfg.Context, policy.Config{
			Strategy: "conversation", DisableAutoCompact: true, CompactThreshold: 0.7, WorkingTokens: 9000, RecentTokens: 2000, WindowMessages: 12,
			ToolResultTokens: 3000, OutputReserve: 4000, SummaryModel: cfg.Fallback, SummaryTimeout: 30 * time.Second,
			Segments:               policy.Segments{System: 1, Rules: 2, Skills: 3, Memory: 4, ToolSchemas: 1500, ToolOutputs: 6000, Buffer: 7},
			ConversationCompaction: true, ConversationAnalyzer: "rule_based", ConversationMinRatio: 0.4, MonitorFormat: "json",
			RedactPatterns: []string{`PLOT-\d+`}, RedactEmails: true, Policy: "shared", SharedTokens: 50000, PeerTokens: 500, Reset: []string{"DisableRedaction", "MonitorPath"},
		}},
		{cfg.Limits, policy.Limits{Steps: 50, Tokens: 100000, Dollars: 2.5, Time: time.Hour, Concurrency: policy.Unlimited, Depth: 2, Delegations: 9}},
		{cfg.Model.(specified).spec, teamfile.ModelSpec{Name: "big", Window: 64000}},
		{cfg.Members[1].Model.(specified).spec, teamfile.ModelSpec{Name: "spare"}},
		{fmt.Sprint(cfg.Constraints, cfg.Facts, cfg.ExcerptLength, cfg.MemberTimeout, cfg.FailFast), "[Cite lines Be brief] [- season: spring] 80 10m0s true"},
		{fmt.Sprint(lister.Rules, lister.Skills, lister.Facts, lister.Delegates, lister.Timeout), "[Be exact] [{naming Use the common name.}] [- plot: north] [helper] -1ns"},
		{lister.Context, policy.Config{Strategy: "truncate"}},
		{fmt.Sprint(beds.Items, beds.Needs, beds.Review.Rounds, len(beds.Review.Tools)), "[north south] [lister] 2 1"},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %+v\nwant %+v", c[0], c[1])
		}
	}

	cfg.Limits.Tokens, cfg.Constraints = 0, nil
	result, err := must(team.New(cfg)).Run(t.Context(), "season")
	if err != nil || !strings.HasPrefix(result.Output, `{"summary":"No LLM`) {
		t.Fatal(result.Output, err)
	}
	for _, path := range []string{"each/1", "beds/2/review-1", "inner/second"} {
		if result.Agent(path) == nil {
			t.Errorf("%s did not run", path)
		}
	}
}

func TestAnUntrustedFileIsRefusedWithWhatItAsks(t *testing.T) {
	for text, want := range map[string]string{
		"    tools: Write-File":                                                        "write files in the folder (line 3)",
		"    review: {tools: shell}":                                                   "run shell commands",
		"    tools: shell\n    auto_approve: shell":                                    `turn approval off for "shell" (line 4)`,
		"    context: {monitor_enabled: true, monitor_path: m}":                        `write to the file "m"`,
		"supervisor: {context: {redact_sensitive: no}}":                                "turn redaction off",
		"fallback: {base_url: 'http://a:b@127.0.0.1:1/v1'}":                            `send prompts, with whatever the agents read, to "http://127.0.0.1:1/v1"`,
		"context: {summary_model: {name: m, api_key_env: KEY}}":                        `read the variable "KEY" and send it as a key to the provider of "m"`,
		"    team: {members: [{role: a, tools: shell}]}":                               "run shell commands",
		"    review: {model: {base_url: 'http://127.0.0.1:1'}}":                        "send prompts",
		"limits: {tokens: unlimited}":                                                  "spend any number of tokens",
		"limits: {tokens: 20_000_001}":                                                 "spend up to 20000001 tokens",
		"    tools: s\nmcp_servers: {s: {command: [\"absent\\e\"], env: {A: '${B}'}}}": `start the command ["absent\x1b"] with "A=${B}"`,
	} {
		_, err := tryBuild(t, one+text, false)
		if _, ok := errors.AsType[*teamfile.UntrustedError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestApprovalIsOffOnlyWhereAsked(t *testing.T) {
	cfg := build(t, one+"    tools: [shell, write_file]\n    auto_approve: write_file\n  - {role: b, tools: write_file}", true)
	if a, b := cfg.Members[0].Tools, cfg.Members[1].Tools; !a[0].NeedsApproval || a[1].NeedsApproval || !b[0].NeedsApproval {
		t.Errorf("%+v %+v", a, b)
	}
}

func TestMCPServer(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tickets"}, nil)
	for _, name := range []string{"close", "search"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	var authorization atomic.Value
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		authorization.Store(r.Header.Get("Authorization"))
		return server
	}, nil))
	t.Cleanup(web.Close)
	text := one + "    tools: [tickets, tickets_close]\n  - {role: b, tools: tickets_search}\n" +
		"mcp_servers: {tickets: {url: '" + web.URL + "', headers: {Authorization: 'Bearer ${TEAMFILE_TEST_TOKEN}'}}}"

	if _, err := tryBuild(t, text, true); err == nil || !strings.Contains(err.Error(), "t.yaml:5: the variable TEAMFILE_TEST_TOKEN is not set") {
		t.Error(err)
	}
	t.Setenv("TEAMFILE_TEST_TOKEN", "sesame")
	if _, err := tryBuild(t, text, false); err == nil || !strings.Contains(err.Error(), `read the variable "TEAMFILE_TEST_TOKEN"`) {
		t.Error(err)
	}
	if authorization.Load() != nil {
		t.Fatal("the server was reached for a file that was refused")
	}

	cfg := build(t, text, true)
	if all, single := cfg.Members[0].Tools, cfg.Members[1].Tools; len(all) != 2 || len(single) != 1 || single[0].Name != "tickets_search" {
		t.Errorf("%+v %+v", all, single)
	}
	if got := authorization.Load(); got != "Bearer sesame" {
		t.Errorf("the server got %q", got)
	}
	if _, err := tryBuild(t, strings.Replace(text, "_search", "_serch", 1), true); err == nil || !strings.Contains(err.Error(), `t.yaml:4: unknown tool "tickets_serch"; did you mean`) {
		t.Error(err)
	}
}
