package offline_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/offline"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// toolsOver writes files to a folder and returns the named tools over it.
func toolsOver(t *testing.T, files map[string]string, names ...string) []tools.Tool {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return must(builtin.Named(dir, names...))
}

func holds(t *testing.T, answer string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(answer, want) {
			t.Errorf("the answer lacks %q:\n%s", want, answer)
		}
	}
}

var small = offline.New(offline.Config{Window: 4096})

func TestEarlyFindingsOutliveCompactions(t *testing.T) {
	noise := strings.Repeat("\tsum := md5.Sum(data) // a line that is long enough to fill a small window soon\n\tpanic(sum)\n\ttime.Sleep(1)\n", 150)
	files := map[string]string{"a.go": "package a\nvar c = Config{InsecureSkipVerify: true}\n", "b.go": noise}
	contexts := []policy.Config{{DisableAutoCompact: true}, {SummaryModel: offline.New(offline.Config{Window: 4000}), Strategy: policy.Summarize}}
	for _, strategy := range policy.Strategies() {
		contexts = append(contexts, policy.Config{Strategy: strategy})
	}
	for _, names := range [][]string{{"grep"}, {"list_files", "read_file"}} {
		for _, config := range contexts {
			t.Run(names[0]+"/"+config.Strategy, func(t *testing.T) {
				a := must(agent.New(agent.Config{Model: nudged{small, t}, Tools: toolsOver(t, files, names...), Context: config}))
				result := must(a.Run(t.Context(), "Review the code."))
				holds(t, result.Output, "1. [score 7] a.go:2: certificates", "b.go:1: a broken hash")
				if result.Totals.Compactions == 0 || result.Totals.Steps > 50 {
					t.Errorf("%+v", result.Totals)
				}
			})
		}
	}
}

// nudged fails the test if the agent tells the model that it went wrong.
type nudged struct {
	llm.Model
	t *testing.T
}

func (m nudged) Generate(ctx context.Context, req *llm.Request, onText func(string)) (*llm.Response, error) {
	if last := req.Messages[len(req.Messages)-1]; last.IsError || strings.HasPrefix(last.Text, "You are repeating") {
		m.t.Error(last.Text)
	}
	return m.Model.Generate(ctx, req, onText)
}

func TestLogLinesAreGroupedAndCounted(t *testing.T) {
	var log strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&log, `{"time":"10:%04d","level":"error","msg":"disk %d is gone"}`+"\n", i, i%7)
	}
	log.WriteString(`{"level":"error","msg":"quota reached"}` + "\n")
	a := must(agent.New(agent.Config{Model: small, Tools: toolsOver(t, map[string]string{"x.log": log.String()}, "grep")}))
	holds(t, must(a.Run(t.Context(), "Find the errors in the logs.")).Output, "x.log:1: an error (the first of 3000 lines", "x.log:3001: an error (no other", "sampled")
}

func TestAFurtherMessageStartsAfresh(t *testing.T) {
	a := must(agent.New(agent.Config{Model: small, Tools: must(builtin.Files("testdata"))}))
	session := must(a.Session("garden"))
	holds(t, must(session.Run(t.Context(), "roses")).Output, "garden.txt:1")
	if answer := must(session.Run(t.Context(), "ferns in absent.txt")).Output; strings.Contains(answer, "roses") {
		t.Error(answer)
	} else {
		holds(t, answer, "garden.txt:3", "absent.txt could not be searched")
	}
	holds(t, must(session.Run(t.Context(), "orchids")).Output, "No LLM was used, and the rules found nothing")
}

func TestItSaysWhenItHasNothingToWorkOn(t *testing.T) {
	holds(t, must(must(agent.New(agent.Config{Model: small})).Run(t.Context(), "Write a poem.")).Output, "No LLM", "nothing to work on")
}

func TestTypedOutput(t *testing.T) {
	type answer struct {
		Summary  string `json:"summary"`
		Findings []struct {
			Path  string `json:"path"`
			Line  int    `json:"line"`
			Quote string `json:"quote"`
		} `json:"findings"`
	}
	a := must(agent.New(agent.Config{Model: small, Tools: must(builtin.Files("testdata")), Output: agent.OutputOf[answer]()}))
	got := must(agent.Decode[answer](must(a.Run(t.Context(), "ferns")).Output))
	holds(t, got.Summary, "No LLM")
	holds(t, fmt.Sprint(got.Findings), "[{garden.txt 3 The ferns need water once a week.}]")

	schema := `{"type":"array","minItems":2,"items":{"$ref":"#/$defs/x"},"$defs":{"x":{"type":"object","required":["level","n"],
		"properties":{"level":{"enum":["high","low"]},"n":{"type":"integer","minimum":3},"title":{"type":"string","maxLength":4}}}}}`
	a = must(agent.New(agent.Config{Model: small, Tools: must(builtin.Files("testdata")), Output: agent.OutputMatching([]byte(schema))}))
	holds(t, must(a.Run(t.Context(), "ferns")).Output, `[{"level":"low","n":3,"title":"ment"},`)
}

func TestSupervisorAsksEveryMember(t *testing.T) {
	cfg := team.Config{Model: small, Process: team.Supervised}
	for i := range 6 {
		name := fmt.Sprintf("f%d.txt", i)
		cfg.Members = append(cfg.Members, team.Member{Role: fmt.Sprint("r", i), Tools: toolsOver(t, map[string]string{name: "ferns\n"}, "grep")})
	}
	holds(t, must(must(team.New(cfg)).Run(t.Context(), "ferns")).Output, "f0.txt:1", "f3.txt:1", "f5.txt:1")
}

// says is a model with one answer.
type says struct {
	llm.Model
	text string
}

func (m says) Generate(context.Context, *llm.Request, func(string)) (*llm.Response, error) {
	return &llm.Response{Message: &llm.Message{Role: llm.Assistant, Text: m.text}, Stop: llm.StopEnd}, nil
}

func TestReviewChecksCitations(t *testing.T) {
	for draft, approved := range map[string]bool{"See garden.txt:3.": true, "See garden.txt:4.": false, "See lawn.txt:1.": false, "Trust me.": false} {
		tm := must(team.New(team.Config{Model: small, Constraints: []string{"Cite lines"}, Members: []team.Member{{
			Role: "writer", Model: says{small, draft}, Review: &team.Review{Model: small, Tools: must(builtin.Files("testdata")), Rounds: 1},
		}}}))
		if _, err := tm.Run(t.Context(), "ferns"); (err == nil) != approved {
			t.Errorf("%q: %v", draft, err)
		}
	}
}

func TestAMessageGoesToTheRoleThatHasItsWords(t *testing.T) {
	desk := must(team.New(team.Config{Model: small, Members: []team.Member{
		{Role: "triage", Instructions: "Greet the customer.", Handoffs: []string{"billing", "shipping"}},
		{Role: "billing", Instructions: "Settle charges and refunds.", Handoffs: []string{"shipping"}, OnCall: true},
		{Role: "shipping", Instructions: "Track parcels.", Handoffs: []string{"billing"}, OnCall: true},
	}}))
	chat := must(desk.Session(""))
	for _, turn := range []struct {
		message, holder string
		handoffs        int
	}{
		{"I was charged twice.", "billing", 1},
		{"Thank you.", "billing", 0},
		{"Where is my parcel?", "shipping", 1},
		{"A refund for the parcel.", "shipping", 0},
	} {
		if result := must(chat.Run(t.Context(), turn.message)); result.Holder != turn.holder || len(result.Handoffs) != turn.handoffs {
			t.Errorf("%q ended with %s, after %v", turn.message, result.Holder, result.Handoffs)
		}
	}
}
