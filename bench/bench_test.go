//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/internal/work"
)

// tiny returns a bench whose window is so small that both sides have to summarise.
func tiny(t *testing.T) *bench {
	t.Helper()
	return &bench{
		sizes: sizes{
			textBytes: 200_000, window: 16_000, steps: 60, history: 3000, requests: 3,
			agents: 20, latency: time.Millisecond, shortRun: 5, longRun: 50, fewItems: 3, manyItems: 30,
		},
		runs: 1, recorded: t.TempDir(), profiles: t.TempDir(), scratch: t.TempDir(), built: map[string]string{},
	}
}

func TestGoComparisonsRunAtATinySize(t *testing.T) {
	b := tiny(t)
	var out strings.Builder
	if err := b.compare(t.Context(), &out, []string{"step", "http", "agents", "chain", "off", "sqlite", "items", "start"}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"GOROOT", "| A step in process", "| A step over HTTP", "| 20 live agents", "`chain`: skipped",
		"| A step under `off`", "time to resume", "| 30 items", "| The `teamrun` binary", "| `teamrun list`",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	for _, name := range []string{"step.cpu.prof", "agents.heap.prof", "resume.cpu.prof"} {
		if info, err := os.Stat(filepath.Join(b.profiles, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}

// The run reads a passage, then more than a small window holds, and then quotes the passage.
func TestTheRefereeBillsWhatHasToBeReadAgain(t *testing.T) {
	const passage = "the ferry leaves the north quay at dawn and is back before the market closes at noon"
	messages := []string{`{"role":"user","content":"Find the ferry."}`}
	for _, result := range append([]string{passage}, slices.Repeat([]string{strings.Repeat("nothing here ", 500)}, 20)...) {
		messages = append(messages,
			`{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"read","arguments":"{}"}}]}`,
			fmt.Sprintf(`{"role":"tool","tool_call_id":"c","content":%q}`, result))
	}
	b := tiny(t)
	run := fmt.Sprintf(`{"messages":[%s,{"role":"assistant","content":%q}]}`, strings.Join(messages, ","), passage)
	if err := os.WriteFile(filepath.Join(b.recorded, "ferry.json"), []byte(run), 0o600); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]score{
		"":                        {Served: 1},
		"-window 8192":            {Rereads: 1},
		"-window 8192 -no-reread": {},
	} {
		got, err := b.score(t.Context(), entrant{flags: flags, folder: ourDriver, args: []string{"-strategy", "truncate"}})
		if err != nil || got.Finished != 1 || got.Served != want.Served || got.Rereads != want.Rereads {
			t.Errorf("with %q: %+v, %v", flags, got, err)
		}
	}
}

func TestScriptRefusesWorkThatWasNotDone(t *testing.T) {
	b := tiny(t)
	if err := b.writeCorpus(t.Context()); err != nil {
		t.Fatal(err)
	}
	script, err := work.NewScript(b.job(work.Steps))
	if err != nil {
		t.Fatal(err)
	}
	first, err := script.Reply("", "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := script.Reply(first.CallID, script.Text(0)[:100]); err == nil {
		t.Error("a result that was cut short passed")
	}
	if _, err := script.Reply("", ""); err == nil {
		t.Error("a prompt without its newest result passed")
	}
	if script.Check(work.Answer) == nil {
		t.Error("an answer with no page read passed")
	}
}

func TestLineIsJudgedByItsTarget(t *testing.T) {
	for want, l := range map[string]line{
		"w|50 µs|p|1,000 µs|0.05x|≤ 0.1x|yes": {work: "w", against: "p", unit: "µs", ours: 50, theirs: 1000, atMost: 0.1},
		"w|40 MB/s|p|10 MB/s|4x|≥ 5x|**no**":  {work: "w", against: "p", unit: "MB/s", ours: 40, theirs: 10, atLeast: 5},
		"w|60 ms||||≤ 50 ms|**no**":           {work: "w", unit: "ms", ours: 60, atMost: 50},
	} {
		if got := strings.Join(l.cells(), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
