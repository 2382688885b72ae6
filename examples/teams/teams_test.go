package teams_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/examples/teams"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

func build(t *testing.T, name, dir string) (team.Config, string) {
	t.Helper()
	example, ok := teams.Find(name)
	if !ok {
		t.Fatalf("there is no example %q", name)
	}
	cfg, cleanup, err := example.Build(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cleanup(); err != nil {
			t.Error(err)
		}
	})
	return cfg, example.Task
}

// run returns the answer and the number of compactions of a run that must end done.
func run(t *testing.T, name, dir, strategy string, window int) (answer string, compactions int) {
	t.Helper()
	cfg, task := build(t, name, dir)
	cfg.Model, cfg.Context.Strategy = offline.New(offline.Config{Window: window}), strategy
	tm, err := team.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	result, err := tm.Run(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range result.Agents {
		if compactions += a.Totals.Compactions; a.Totals.Steps > 60 {
			t.Errorf("%s took %d steps", a.Path, a.Totals.Steps)
		}
		checkCitations(t, dir, a.Output)
	}
	if !strings.HasPrefix(result.Output, "No LLM was used") {
		t.Errorf("the answer does not say what wrote it:\n%s", result.Output)
	}
	t.Log(result.Output)
	return result.Output, compactions
}

var cited = regexp.MustCompile(`(?m)^\d+\. \[score \d\] (\S+):(\d+): .*\n   > (.*)$`)

// checkCitations checks that each cited line exists and holds its quote.
func checkCitations(t *testing.T, dir, answer string) {
	t.Helper()
	for _, m := range cited.FindAllStringSubmatch(answer, -1) {
		data, err := os.ReadFile(filepath.Join(dir, m[1]))
		lines := strings.Split(string(data), "\n")
		if n, _ := strconv.Atoi(m[2]); err != nil || n > len(lines) {
			t.Errorf("%s:%s does not exist (%v)", m[1], m[2], err)
		} else if line := strings.Join(strings.Fields(lines[n-1]), " "); !strings.Contains(line, strings.Trim(m[3], "…")) {
			t.Errorf("%s:%s is %q, and was quoted as %q", m[1], m[2], line, m[3])
		}
	}
}

func TestExamplesFindWhatTheSamplesHold(t *testing.T) {
	samples := map[string]struct {
		dir  string
		want []string
	}{
		"code-review":  {"shop", []string{"main.go:10: a credential", "orders.go:19: SQL", "payments.go:13: certificates"}},
		"incident":     {"logs", []string{"db.pool_size 50 -> 5", "pool exhausted", "no database connection", "out of memory"}},
		"research":     {"handbook", []string{"We decided to keep the job queue", "$340"}},
		"data-analyst": {"sales", []string{"row_count=300", "missing_region=8", "negative_total=3"}},
	}
	for _, example := range teams.All() {
		if example.NeedsLLM {
			continue
		}
		sample := samples[example.Name]
		for _, strategy := range policy.Strategies() {
			for _, window := range []int{4096, 128_000} {
				t.Run(fmt.Sprint(example.Name, "/", strategy, "/", window), func(t *testing.T) {
					answer, _ := run(t, example.Name, filepath.Join("testdata", sample.dir), strategy, window)
					for _, want := range sample.want {
						if !strings.Contains(answer, want) {
							t.Errorf("the answer lacks %q", want)
						}
					}
					if strings.Contains(answer, "correct-horse") {
						t.Error("the answer repeats a password")
					}
				})
			}
		}
	}
}

func TestCodeReviewOfNetHTTPInASmallWindow(t *testing.T) {
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	answer, compactions := run(t, "code-review", filepath.Join(strings.TrimSpace(string(root)), "src", "net", "http"), "", 8192)
	if findings := len(cited.FindAllString(answer, -1)); compactions == 0 || findings < 5 {
		t.Errorf("%d compactions and %d findings", compactions, findings)
	}
}

func TestAFolderWithNothingToWorkOnIsRefused(t *testing.T) {
	for _, example := range teams.All() {
		dir := t.TempDir()
		if _, _, err := example.Build(dir); err == nil || !strings.Contains(err.Error(), dir+" has no ") {
			t.Errorf("%s in an empty folder: %v", example.Name, err)
		}
		if _, _, err := example.Build(filepath.Join(dir, "absent")); err == nil {
			t.Errorf("%s accepts a folder that does not exist", example.Name)
		}
	}
}
