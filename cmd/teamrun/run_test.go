package main_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
)

// tour takes a team through every command that reads or continues a run.
func (u *user) tour(name string, store ...string) {
	u.write("retry.go", "package retry\n\n// TODO: retry logic never gives up on an error.\nfunc Retry(do func() error) {\n\tfor do() != nil {\n\t}\n}\n")
	u.write("README.md", "# Retry\n\nRetry calls a function until it succeeds.\n")
	u.write("app.log", "2026-03-01T10:00:00Z ERROR checkout failed: timeout\n")
	db, err := sql.Open("sqlite", filepath.Join(u.dir, "shop.db"))
	if err != nil {
		u.Fatal(err)
	}
	_, err = db.Exec("create table orders (id integer primary key, region text, total real); insert into orders values (1, 'north', 9.5), (2, null, 20)")
	if err := errors.Join(err, db.Close()); err != nil {
		u.Fatal(err)
	}
	with := func(args ...string) []string { return append(args, store...) }

	u.teamrun(0, "validate", name).prints("USABLE")
	stopped := decode[result](u.teamrun(1, with("run", name, "--model", "offline", "--max-tokens", "100", "--json")...).says("--max-tokens N"))
	run := decode[result](u.teamrun(0, with("resume", stopped.RunID, "--max-tokens", "-1", "--json")...).says("COMPACTIONS", "total"))
	if stopped.Status != "partial" || run.Status != "done" || run.RunID != stopped.RunID || run.Output == "" || run.Usage.Input == 0 {
		u.Fatalf("stopped as %+v\nand ended as %+v", stopped, run)
	}
	u.teamrun(0, with("resume", run.RunID)...).prints(strings.TrimSpace(run.Output))
	u.teamrun(0, with("runs")...).prints(run.RunID, "done", name)
	u.teamrun(0, with("inspect", run.RunID)...).prints(run.Agents[0].Role)
	u.teamrun(0, with("replay", run.RunID)...).prints("smart")
	u.teamrun(0, with("report", run.RunID)...).prints(run.RunID + ".html")
	u.wantAll(u.read(run.RunID+".html"), "<html", run.RunID)
	if info, err := os.Stat(filepath.Join(u.dir, run.RunID+".html")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		u.Errorf("the report is not its owner's alone: %v, %v", info, err)
	}
	u.teamrun(0, with("runs", "--delete", run.RunID)...)
	u.teamrun(2, with("inspect", run.RunID)...).says("unknown run")
}

func TestEveryExampleWorksThroughEveryCommand(t *testing.T) {
	for _, example := range teams.All() {
		t.Run(example.Name, func(t *testing.T) {
			u := newUser(t)
			u.teamrun(0, "list").prints(example.Name)
			if example.NeedsLLM {
				u.write("a.go", "package a\n")
				u.teamrun(0, "validate", example.Name).prints("USABLE")
				u.teamrun(2, "run", example.Name, "--model", "offline").says("name a real one with --model")
				return
			}
			u.tour(example.Name)
		})
	}
}

func TestATeamFileWorksThroughEveryCommand(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	u.tour("team.yaml")
}

func TestIntegrationPostgresStore(t *testing.T) {
	url := os.Getenv("AGENTTEAM_TEST_POSTGRES_URL")
	if url == "" {
		t.Skip("AGENTTEAM_TEST_POSTGRES_URL is not set")
	}
	u := newUser(t)
	u.write("team.yaml", pair)
	u.tour("team.yaml", "--store", url)
	if _, err := os.Stat(filepath.Join(u.home, "teamrun")); !os.IsNotExist(err) {
		t.Errorf("the default store was made as well: %v", err)
	}
}

func TestJSONHasThePromisedFields(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	p := u.serve(llmtest.ServerConfig{}, says("fine"))
	u.teamrun(0, "runs", "--json").prints("[]")
	object := decode[map[string]any](u.teamrun(0, "run", "team.yaml", "--base-url", p.url, "--model", "homemade", "--json"))
	keys := func(value any) string { return strings.Join(slices.Sorted(maps.Keys(value.(map[string]any))), " ") }
	for got, want := range map[string]string{
		keys(object):                      "agents output run_id started status team usage",
		keys(object["usage"]):             "cached_tokens cost_usd input_tokens output_tokens",
		keys(object["agents"].([]any)[0]): "compactions emergency_truncated error fetched_again output role status steps usage",
	} {
		if got != want {
			t.Errorf("the fields are %q, not %q", got, want)
		}
	}

	u.teamrun(0, "run", "team.yaml", "--base-url", p.url)
	runs := decode[[]result](u.teamrun(0, "runs", "--json"))
	if len(runs) != 2 || runs[1].RunID != object["run_id"] || runs[1].Usage.Cost != nil || runs[0].Usage.Cost == nil || *runs[0].Usage.Cost <= 0 {
		t.Errorf("want the run with a price, and then the one without: %+v", runs)
	}
}

func TestEachAPIIsSpoken(t *testing.T) {
	for path, flags := range map[string][]string{
		"/v1/chat/completions": {"--model", "claude-sonnet-5", "--api", "Chat"},
		"/v1/responses":        {"--model", "gpt-4o", "--api", "responses"},
		"/v1/messages":         {"--model", "claude-sonnet-5"},
	} {
		t.Run(path, func(t *testing.T) {
			u := newUser(t)
			u.write("team.yaml", "members: [{role: reader, tools: [read_file]}]")
			u.write("a.txt", "the needle")
			u.env, u.stdin = append(u.env, "MY_KEY=my-own-key"), "\uFEFFRead a.txt\r\n"
			p := u.serve(llmtest.ServerConfig{APIKey: "my-own-key"}, callsOnce("read_file", `{"path":"a.txt"}`))
			u.teamrun(0, append([]string{"run", "team.yaml", "--task", "-", "--base-url", p.url, "--api-key-env", "MY_KEY"}, flags...)...).
				prints("the needle").says("reader: read_file", "reader: done")
			u.wantAll(p.received.String(), path)
			u.wantAll(llmtest.Text(p.model.Requests()[0]), "Task: Read a.txt")
		})
	}
}

func TestFormsOfOutput(t *testing.T) {
	u := newUser(t)
	const hostile = "a\x1b[2J\u009b2J\a\r\u202eb"
	u.write("team.yaml", pair)
	p := u.serve(llmtest.ServerConfig{}, func(ctx context.Context, req *llm.Request) llmtest.Reply {
		if reply := callsOnce("grep", `{"pattern":"\u009b`+"\u009b"+`"}`)(ctx, req); reply.Text == "" {
			return reply
		}
		return llmtest.Say(hostile)
	})
	run := func(flags ...string) *process {
		ran := u.teamrun(0, append([]string{"run", "team.yaml", "--base-url", p.url, "--model", "homemade", "--task", hostile}, flags...)...)
		if strings.ContainsAny(ran.stdout.String()+ran.stderr.String(), "\x1b\u009b\a\r\u202e") {
			t.Errorf("%q let a control character through: %q %q", flags, &ran.stdout, &ran.stderr)
		}
		return ran
	}

	if ran := run(); ran.stdout.String() != "a[2J2Jb\n" || strings.Count(ran.stderr.String(), "is unknown") != 1 {
		t.Errorf("want the answer alone, and one warning about the window:\n%s\n%s", &ran.stdout, &ran.stderr)
	}
	if ran := run("--quiet", "--json"); ran.stderr.String() != "" || decode[result](ran).Output != hostile {
		t.Errorf("want silence and the exact answer:\n%s\n%s", &ran.stdout, &ran.stderr)
	}
	for line := range strings.Lines(run("--log", "json").says(`"agent":"reader"`).stderr.String()) {
		if !strings.HasPrefix(line, `{"level":`) {
			t.Errorf("not a log line: %s", line)
		}
	}
	for _, args := range [][]string{{"runs"}, {"runs", "--json"}, {"inspect", "last", "--agent", "reader", "--step", "2"}, {"inspect", "last", "--agent", "reader", "--step", "2", "--json"}} {
		if out := u.teamrun(0, args...).stdout.String(); strings.ContainsAny(out, "\x1b\u009b\a\r\u202e") {
			t.Errorf("%q let a control character through: %q", args, out)
		}
	}
}

func TestMistakesNameTheirCauseAndCure(t *testing.T) {
	server := func(handle http.HandlerFunc) string {
		s := httptest.NewServer(handle)
		t.Cleanup(s.Close)
		return s.URL
	}
	hangsUp := server(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	noAPI := server(http.NotFound)
	noModel := server(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"message":"The model gpt-9 does not exist","code":"model_not_found"}}`, http.StatusNotFound)
	})
	webPage := server(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><p>Welcome") })
	locked := server(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })

	for i, c := range []struct {
		command string
		code    int
		says    []string
	}{
		{"run code-review", 2, []string{"no API key", "OPENAI_API_KEY", "--model offline"}},
		{"run code-review --model claude-sonnet-5", 2, []string{"ANTHROPIC_API_KEY"}},
		{"run code-review --api-key-env NO_SUCH_KEY", 2, []string{"NO_SUCH_KEY", "empty"}},
		{"run code-review --base-url localhost:8080", 2, []string{"http or https URL"}},
		{"run team.yaml --base-url " + hangsUp, 1, []string{"unavailable", "server is up", "--base-url"}},
		{"run team.yaml --base-url " + noAPI, 1, []string{"404", "/v1", "--base-url"}},
		{"run team.yaml --model gpt-9 --base-url " + noModel, 1, []string{"does not exist", "--model NAME"}},
		{"run team.yaml --base-url " + locked, 1, []string{"401", "No key was sent", "--api-key-env"}},
		{"run team.yaml --base-url " + webPage, 1, []string{"web page", "--base-url"}},
		{"run team.yaml --model mystery --max-cost 1 --base-url " + noAPI, 2, []string{"price of mystery", "--max-tokens"}},
		{"run code-reveiw", 2, []string{`did you mean "code-review"`}},
		{"run missing.yaml", 2, []string{"missing.yaml", "no such file"}},
		{"run", 2, []string{"NAME|FILE"}},
		{"rnu", 2, []string{"Did you mean", "run"}},
		{"run code-review --modle offline", 2, []string{`did you mean "--model"`}},
		{"run code-review --strategy smrat", 2, []string{`did you mean "smart"`}},
		{"run code-review --api grpc", 2, []string{`"chat", "responses", "anthropic"`}},
		{"run code-review --window 8k", 2, []string{"--window takes a whole number"}},
		{"run code-review --model offline --max-steps 0", 2, []string{"--max-steps", "positive"}},
		{"run code-review --model offline --dir nowhere", 2, []string{"nowhere does not exist", "--dir"}},
		{"run code-review --model offline --window 200", 2, []string{"does not fit", "--window"}},
		{"run code-review --model offline --base-url " + noAPI, 2, []string{"offline", "--base-url"}},
		{"run code-review --model offline --task -", 2, []string{"stdin", "empty"}},
		{"run code-review --model offline --store team.yaml", 2, []string{"team.yaml", "--store"}},
		{"run code-review --model ofline", 2, []string{`did you mean "offline"`}},
		{"run team.yaml review", 2, []string{"--task"}},
		{"run typo.yaml --model offline", 2, []string{"typo.yaml:3", `did you mean "grep"`}},
		{"validate typo.yaml", 2, []string{"typo.yaml:3", `did you mean "grep"`}},
		{"resume 2026", 2, []string{"unknown run", "--store"}},
		{"replay missing.json", 2, []string{"missing.json"}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			u := newUser(t)
			u.write("main.go", "package main\n")
			u.write("team.yaml", pair)
			u.write("typo.yaml", "members:\n  - role: a\n    tools: [gerp]\n")
			u.teamrun(c.code, strings.Fields(c.command)...).says(c.says...)
		})
	}
}

func TestALimitOnCostUsesThePriceThatAServerStates(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", pair)
	router := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"dear","context_length":32000,"top_provider":{},"pricing":{"prompt":"1","completion":"1"}}]}`)
	}))
	defer router.Close()
	u.teamrun(1, "run", "team.yaml", "--model", "dear", "--base-url", router.URL, "--max-cost", "1").says("limit on dollars ($1)", "--max-cost")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	u := newUser(t)
	u.teamrun(0, "--help").prints("resume", "replay", "Exit codes")
	u.teamrun(0, "--version").prints("teamrun version ")
	u.teamrun(0, "completion", "bash").prints("__complete")
	u.teamrun(0, "__complete", "run", "code").prints("code-review")
	u.teamrun(0, "__complete", "run", "code-review", "--strategy", "").prints("prune_tools")
	u.teamrun(0, "__complete", "resume", "")
	if made, _ := os.ReadDir(u.home); len(made) > 0 {
		t.Errorf("nothing has run, and yet there is %v", made)
	}
	u.write("main.go", "package main\n")
	id := decode[result](u.teamrun(0, "run", "code-review", "--model", "offline", "--json")).RunID
	u.teamrun(0, "__complete", "resume", "").prints(id)
	u.teamrun(2, "report", id+"x").says(`did you mean "` + id)
}

func TestNothingIsLeftRunningInAStoppedRun(t *testing.T) {
	u := newUser(t)
	u.write("team.yaml", "objective: Count\nmembers: [{role: each, items: [a, b]}]")
	run := decode[result](u.teamrun(1, "run", "team.yaml", "--model", "offline", "--max-tokens", "10", "--json"))
	if fanOut := run.Agents[0]; fanOut.Role != "each" || fanOut.Status != "stopped" {
		t.Errorf("the fan-out is %+v", fanOut)
	}
}
