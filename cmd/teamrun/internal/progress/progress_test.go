package progress_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

const hostile = "a\x1b]0;title\a\x1b[2J\u009b2J\r\u202eb"

// A screen collects what a display writes.
type screen struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.Write(p)
}

// take returns what was written since it was last called.
func (s *screen) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.buf.Reset()
	return s.buf.String()
}

// frame returns the next frame of the live table.
func (s *screen) frame() string {
	synctest.Wait()
	s.take()
	time.Sleep(100 * time.Millisecond)
	synctest.Wait()
	return s.take()
}

func runOf(agents int) *team.Result {
	run := &team.Result{RunID: "r", Status: memory.Done}
	for i := range agents {
		run.Agents = append(run.Agents, team.AgentResult{Path: fmt.Sprintf("読む人-%d", i), Outcome: memory.Outcome{Status: memory.Pending}})
	}
	return run
}

func finished(name string, status memory.Status, reason string) agent.Event {
	return agent.Event{Kind: agent.Finished, Agent: name, Result: &agent.Result{Outcome: memory.Outcome{Status: status, Error: reason}}}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestLiveTableFitsAnyTerminalAndShowsWhoWorks(t *testing.T) {
	for _, size := range [][2]int{{200, 60}, {80, 24}, {50, 6}, {20, 3}, {1, 1}} {
		synctest.Test(t, func(t *testing.T) {
			var out screen
			d := progress.New(progress.Config{Out: &out, Size: func() (int, int) { return size[0], size[1] }})
			d.Start(runOf(500), "title")
			defer d.Stop()
			for i := range 300 {
				d.Event(finished(fmt.Sprintf("読む人-%d", i), memory.Done, ""))
			}
			d.Event(agent.Event{
				Kind: agent.Request, Agent: "読む人-400", Totals: memory.Totals{Steps: 17, Compactions: 3, Spend: memory.Spend{Cost: 1.5}},
				Ledger: &policy.Ledger{Budget: policy.Budget{Usable: 8000}, Used: policy.Segments{History: 4000}},
			})
			d.Event(agent.Event{Kind: agent.ToolStarted, Agent: "読む人-401", Tool: "grep", Text: hostile + strings.Repeat(" long", 100)})

			frame := out.frame()
			lines := strings.Split(ansi.Strip(frame), "\n")
			if len(lines) > size[1] {
				t.Errorf("%d lines on a terminal of %v", len(lines), size)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] {
					t.Errorf("%q is too wide for a terminal of %v", line, size)
				}
			}
			if strings.Contains(frame, "\x1b]") || strings.Contains(frame, "\x1b[2J") || strings.Contains(frame, ansi.ResetStyle) {
				t.Errorf("a frame without colour has other codes than its own: %q", frame)
			}
			if size[0] >= 50 {
				wantAll(t, frame, "読む人-400", "17", "$1.50", "2 running, 300 done, 198 pending")
			}
			if size[0] >= 80 {
				wantAll(t, frame, "█████░░░░░", "4,000")
			}
		})
	}
}

func TestNoTextCanCommandTheTerminal(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		var out screen
		d := progress.New(progress.Config{Out: &out, JSON: asJSON})
		d.Start(runOf(1), hostile)
		for _, kind := range []agent.EventKind{agent.ToolStarted, agent.ToolFinished, agent.Retry, agent.Warning, agent.ApprovalNeeded} {
			d.Event(agent.Event{Kind: kind, Agent: hostile, Tool: hostile, Text: hostile, Failed: true})
		}
		d.Event(finished(hostile, memory.Failed, hostile))
		d.Summary(&team.Result{Agents: []team.AgentResult{{Path: hostile}}})
		d.Notice(hostile)
		d.Error(hostile)
		if text := out.take(); strings.ContainsAny(text, "\x1b\a\r\u009b\u202e") || !strings.Contains(text, "title") {
			t.Errorf("JSON %t: %q", asJSON, text)
		}
	}
}

func TestEscapedJSONMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + hostile
		var out bytes.Buffer
		var back string
		if err := errors.Join(json.NewEncoder(progress.JSONWriter(&out)).Encode(text), json.Unmarshal(out.Bytes(), &back)); err != nil || back != text {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
	})
}

func TestUnknownWindowIsSaidOnce(t *testing.T) {
	const warning = "the window of m is unknown, so 8,192" + phrase.AssumedWindow
	for _, asJSON := range []bool{false, true} {
		var out screen
		d := progress.New(progress.Config{Out: &out, JSON: asJSON})
		logger := d.Logger()
		for _, name := range []string{"a", "b", "c"} {
			logger.Warn().Msg(warning)
			d.Event(agent.Event{Kind: agent.Warning, Agent: name, Text: warning})
		}
		if text := out.take(); strings.Count(text, warning) != 1 {
			t.Errorf("JSON %t:\n%s", asJSON, text)
		}
	}
}

func TestSummaryOfALargeTeamIsShortAndAddsUp(t *testing.T) {
	run := runOf(500)
	for i := range run.Agents {
		run.Agents[i].Outcome = memory.Outcome{Status: memory.Done, Totals: memory.Totals{
			Steps: 2, Spend: memory.Spend{Usage: llm.Usage{Input: 1000, Cached: 250, Output: 10}, Cost: 0.01},
		}}
	}
	run.Agents[333].Status = memory.Failed
	run.Agents[444].Totals.Spend.Output += 1000
	var out screen
	progress.New(progress.Config{Out: &out}).Summary(run)
	text := out.take()
	if lines := strings.Count(text, "\n"); lines > 24 {
		t.Errorf("%d lines", lines)
	}
	wantAll(t, strings.Join(strings.Fields(text), " "), "読む人-333 failed", "読む人-444 done", "480 more 960 480,000", "total done 1,000 500,000 25% 6,000 0 $5.00")
}

func TestAsk(t *testing.T) {
	approval := memory.Approval{Log: memory.LogID{Agent: "w"}, Tool: "shell", Arguments: "{\"command\":\"ls\u202e\u200b \\u001b\"}"}
	for name, c := range map[string]struct {
		early, typed string
		want         agent.Decision
		err          error
	}{
		"yes":                     {typed: " Y \n", want: agent.Decision{Approve: true}},
		"no, with a reason":       {typed: "no, too risky\n", want: agent.Decision{Reason: "too risky"}},
		"always":                  {typed: "a\n", want: agent.Decision{Approve: true, Always: true}},
		"later":                   {typed: "l\n", err: agent.ErrPaused},
		"end of input":            {err: agent.ErrPaused},
		"unclear, so asked again": {typed: "\nyes but not that file\nn\n"},
		"typed before the call":   {early: "y\ny\n", typed: "n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out screen
				answers, keyboard := io.Pipe()
				go func() {
					defer keyboard.Close()
					fmt.Fprint(keyboard, c.early)
					time.Sleep(time.Second)
					fmt.Fprint(keyboard, c.typed)
				}()
				got, err := progress.New(progress.Config{Out: &out, Answers: answers}).Ask(t.Context(), approval)
				if got != c.want || !errors.Is(err, c.err) {
					t.Errorf("got %+v, %v; want %+v, %v", got, err, c.want, c.err)
				}
				wantAll(t, out.take(), "w wants to call shell", `"ls\u202e\u200b \u001b"`)
			})
		})
	}
}

func TestADiffIsColouredAndAnAllowedToolIsNotAskedAboutAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		answers, keyboard := io.Pipe()
		defer keyboard.Close()
		time.AfterFunc(time.Second, func() { fmt.Fprintln(keyboard, "always") })
		d := progress.New(progress.Config{Out: &out, Answers: answers, Color: true})
		for range 2 {
			got, err := d.Ask(t.Context(), memory.Approval{Tool: "edit_file", Preview: "--- a\n+++ a\n@@ -1 +1 @@\n-\told\n+\tnew\r\x1b[2K"})
			if err != nil || !got.Approve {
				t.Errorf("got %+v, %v", got, err)
			}
		}
		wantAll(t, out.String(), "\n  \x1b[31m-\told\x1b[m\n  \x1b[32m+\tnew\\u000d\\u001b[2K\x1b[m\n")
		if asked := strings.Count(out.String(), "Allow it?"); asked != 1 {
			t.Errorf("asked %d times", asked)
		}
	})
}

func TestTheFailureOfAnApprovedCallStaysOnTheScreen(t *testing.T) {
	var out strings.Builder
	d := progress.New(progress.Config{Out: &out, Size: func() (int, int) { return 80, 24 }})
	d.Event(agent.Event{Kind: agent.ApprovalNeeded, Agent: "w", Tool: "edit_file"})
	for _, tool := range []string{"grep", "edit_file"} {
		d.Event(agent.Event{Kind: agent.ToolFinished, Agent: "w", Tool: tool, Failed: true, Text: "it has changed"})
	}
	if out.String() != "w: edit_file failed: it has changed\n" {
		t.Errorf("the screen holds %q", out.String())
	}
}

func TestAQuestionHasTheScreenToItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out screen
		answers, keyboard := io.Pipe()
		defer keyboard.Close()
		d := progress.New(progress.Config{Out: &out, Answers: answers, Size: func() (int, int) { return 80, 24 }})
		d.Start(runOf(2), "title")
		defer d.Stop()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			if _, err := d.Ask(ctx, memory.Approval{Tool: "shell"}); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled question ended in %v", err)
			}
		}()
		time.Sleep(time.Second)
		out.take()
		d.Event(agent.Event{Kind: agent.Warning, Agent: "a", Text: "meanwhile"})
		time.Sleep(time.Second)
		if text := out.take(); text != "" {
			t.Errorf("written over the question: %q", text)
		}
		cancel()
		time.Sleep(time.Second)
		wantAll(t, out.take(), "meanwhile", "2 pending")
	})
}
