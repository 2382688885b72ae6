package teams_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func TestFixMendsAFailingTest(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/pages")); err != nil {
		t.Fatal(err)
	}
	runTests, readCode := llmtest.Call("shell", `{"command": "go test ."}`), llmtest.Call("read_file", `{"path": "pages.go"}`)
	model := llmtest.New(
		runTests, readCode, llmtest.Say("pages.go:6 rounds down."),
		readCode, llmtest.Call("edit_file", `{"path": "pages.go", "old": "items / perPage", "new": "(items + perPage - 1) / perPage"}`),
		runTests, llmtest.Say("It rounds up now."),
		readCode, llmtest.Say(`{"approved": true}`),
	)
	cfg, task := build(t, "fix", dir)
	cfg.Model = model
	var shown []string
	cfg.Approver = func(_ context.Context, approval memory.Approval) (agent.Decision, error) {
		shown = append(shown, approval.Preview)
		return agent.Decision{Approve: true, Always: approval.Tool == "shell"}, nil
	}
	tm, err := team.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	result, err := tm.Run(t.Context(), task)
	if err != nil || result.Status != memory.Done || result.Output != "It rounds up now." {
		t.Fatalf("got %+v, %v", result, err)
	}

	if len(shown) != 2 || !strings.HasSuffix(shown[0], "\n$ go test .") || !strings.Contains(shown[1], "\n-\treturn items / perPage\n+\treturn (items") {
		t.Errorf("the person was shown %q", shown)
	}
	for step, want := range map[int]string{1: "21 items take 2 pages, want 3", 3: "pages.go:6 rounds down.", 6: "ok  \tpages", 8: "6\t\treturn (items + perPage - 1)"} {
		if text := llmtest.Text(model.Requests()[step]); !strings.Contains(text, want) {
			t.Errorf("request %d lacks %q:\n%s", step, want, text)
		}
	}
}

func TestASupervisorThatMustCiteLinesCanReadThem(t *testing.T) {
	for _, name := range []string{"code-review", "incident", "research"} {
		cfg, _ := build(t, name, "testdata")
		if !slices.ContainsFunc(cfg.Supervisor.Tools, func(tool tools.Tool) bool { return tool.Name == "read_file" }) {
			t.Errorf("the supervisor of %s cannot read", name)
		}
	}
}
