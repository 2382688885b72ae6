package report_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/llm/llmtest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/report"
	"github.com/agentteam/agentteam/tools"
)

const (
	hostile     = `</script><!--<script>document.title="owned"</script><img src=x onerror="document.title='owned'"> & {{data}} {{script}} </title> ]]> ` + "${1}\u2028"
	hostileRole = `<img src=x onerror=alert(1)>`
)

var key = "sk-proj-" + strings.Repeat("Zq7x", 12)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// reader returns a member that reads a page at each step but its last, and says so.
func reader(role string, steps int, says string, page func(int) string) team.Member {
	step := 0
	model := llmtest.Respond(func(_ context.Context, req *llm.Request) llmtest.Reply {
		if req.TextOnly || len(req.Tools) == 0 {
			return llmtest.Say(says)
		}
		if step++; step == steps {
			return llmtest.Say(says)
		}
		return llmtest.Reply{Text: says, Calls: []llm.ToolCall{{Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, step)}}}
	})
	model.Spec.Window, model.Spec.Price, model.Forget = 8192, &llm.Price{Input: 2, Cached: 0.2, Output: 12}, true
	type request struct {
		Page int `json:"page"`
	}
	read := tools.New("read", "Read a page.", func(_ context.Context, r request) (string, error) { return page(r.Page), nil })
	return team.Member{Role: role, Instructions: says, Model: model, Tools: []tools.Tool{read}}
}

func page(n int) string { return strings.Repeat(fmt.Sprintf("a line of src/page_%d.go\n", n), 80) }

func write(t *testing.T, store memory.Store, run string) string {
	var b strings.Builder
	if err := report.Write(t.Context(), &b, store, run); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func reportOf(t *testing.T, task string, config team.Config) string {
	config.Store = memory.NewInMemory()
	result, _ := must(team.New(config)).Run(t.Context(), task) // the report tells of failures
	return write(t, config.Store, result.RunID)
}

// hostileReport has markup and secrets wherever a run can have text.
func hostileReport(t *testing.T) string {
	text := hostile + " " + key + " ACCT-4711"
	return reportOf(t, text, team.Config{
		Model:   llmtest.New(llmtest.Fail(&llm.Error{Kind: llm.ErrAuth, Message: text})),
		Facts:   []memory.Fact{{Key: "note", Value: text}},
		Context: policy.Config{RedactPatterns: []string{`ACCT-\d+`}},
		Members: []team.Member{
			reader(hostileRole, 40, text, func(n int) string { return text + "\n" + page(n) }),
			reader("second", 3, "Reading.", func(n int) string { return page(n) + fmt.Sprintf("needle (%d)", n) }),
			{Role: "failing"},
			{Role: "skipped", Needs: []string{"failing"}},
		},
	})
}

func TestTextIsRedactedAndCarriesNoMarkup(t *testing.T) {
	html := hostileReport(t)
	for _, leak := range []string{"Zq7x", "ACCT-4711", "<img", "<script>", "<!--", "\u2028"} {
		if strings.Contains(html, leak) {
			t.Errorf("the report holds %q", leak)
		}
	}
	if !strings.Contains(html, "[redacted]") || !strings.Contains(html, "needle (2)") {
		t.Error("the report lacks the transcript")
	}
}

// The id of a run is the only text that is not within JSON.
func TestTheTitleIsText(t *testing.T) {
	store, id := memory.NewInMemory(), `<img src=x onerror="alert(1)"> {{script}} {{data}} &amp;`
	crew := must(team.New(team.Config{Store: store, Model: llmtest.New(llmtest.Say("Done.")), Members: []team.Member{{Role: "reader"}}}))
	must(crew.Do(t.Context(), team.Request{RunID: id, Task: "Read."}))
	html := write(t, store, id)
	if want := "<title>Run &lt;img src=x onerror=&#34;alert(1)&#34;&gt; {{script}} {{data}} &amp;amp;</title>"; !strings.Contains(html, want) || strings.Contains(html, "<img") {
		t.Errorf("the page begins %.700s", html)
	}
}

// loneReport is of an agent that gets one result.
func loneReport(t *testing.T, result string) string {
	member, store := reader("lone", 2, "Reading.", func(int) string { return result }), memory.NewInMemory()
	a := must(agent.New(agent.Config{Model: member.Model, Tools: member.Tools, Store: store}))
	return write(t, store, must(a.Run(t.Context(), "Read.")).RunID)
}

func TestALongTextIsRedactedBeforeItIsCut(t *testing.T) {
	long := "start" + strings.Repeat(" ", 32<<10-20) + key + strings.Repeat(" middle", 50_000) + " the end"
	report.LeaveNoSpareRoom(t)
	html := loneReport(t, long)
	if strings.Contains(html, "Zq7x") || !strings.Contains(html, "bytes left out of this report") || !strings.Contains(html, "middle the end") || len(html) > len(long)/2 {
		t.Errorf("a text of %d bytes is not redacted and cut in a report of %d", len(long), len(html))
	}
}

func TestAGoStepAndAMemberLeftOutHaveRowsOfTheirOwn(t *testing.T) {
	count := team.FuncOf(func(context.Context, team.Step) (int, error) { return 4471, nil })
	page := reportOf(t, "Count.", team.Config{Members: []team.Member{
		{Role: "count", Func: count},
		{Role: "alarm", Needs: []string{"count"}, Func: count, When: team.If("count", func(n int) bool { return n < 0 })},
	}})
	for _, want := range []string{`"kind":"step","text":"4471"`, `"kind":"omitted"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %s", want)
		}
	}
}
