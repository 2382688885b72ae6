package policy_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
)

func TestBudgets(t *testing.T) {
	for name, c := range map[string]struct {
		config                           policy.Config
		model                            llm.Info
		reserve, usable, history, result int
	}{
		"gpt-4o-mini":      {policy.Config{}, llm.Lookup("gpt-4o-mini"), 16384, 111616, 84616, 12000},
		"custom segments":  {policy.Config{Segments: policy.Segments{System: 3000, ToolSchemas: 5000, Memory: 2000}}, llm.Lookup("gpt-4o"), 16384, 111616, 79616, 12000},
		"an input limit":   {policy.Config{}, llm.Lookup("gpt-5"), 32768, 272000, 245000, 12000},
		"a small window":   {policy.Config{}, llm.Info{Window: 7200}, 1800, 5400, 2700, 1350},
		"a custom reserve": {policy.Config{OutputReserve: 1000}, llm.Lookup("gpt-4o"), 1000, 127000, 100000, 12000},
	} {
		b, err := c.config.Budget(c.model)
		if err != nil || b.OutputReserve != c.reserve || b.Usable != c.usable || b.Segments.History != c.history || b.ToolResult != c.result {
			t.Errorf("%s: %+v, %v", name, b, err)
		}
	}
	_, err := policy.Config{Segments: policy.Segments{System: 9000}}.Budget(llm.Info{Name: "tiny", Window: 8192})
	if err == nil || !strings.Contains(err.Error(), "system 9,000") {
		t.Errorf("segments larger than the window: %v", err)
	}
}

func TestNamesAreForgivingAndTyposAreNot(t *testing.T) {
	for _, name := range []string{"sliding_window", "sliding-window", "SLIDING_WINDOW", " sliding_window "} {
		if c, err := (policy.Config{Strategy: name}).Resolve(); err != nil || c.Planner().Name() != policy.SlidingWindow {
			t.Errorf("%q: %v", name, err)
		}
	}
	for want, c := range map[string]policy.Config{
		`did you mean "summarize"`: {Strategy: "summarise"},
		`did you mean "shared"`:    {Policy: "shard"},
		`did you mean "hybrid"`:    {ConversationAnalyzer: "hybird"},
		`did you mean "json"`:      {MonitorFormat: "jsonl"},
		"counts nothing":           {Strategy: policy.Off, Policy: policy.Shared},
		"cannot be negative":       {WorkingTokens: -1},
	} {
		if _, err := c.Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 0.0002: "<0.1%", 0.001: "0.10%", 0.0042: "0.42%", 0.01: "1.0%", 0.0534: "5.3%", 1.2: "120.0%"} {
		if got := policy.Percent(share); got != want {
			t.Errorf("%v is %q, want %q", share, got, want)
		}
	}
}

func TestASnapshotCannotCommandATerminal(t *testing.T) {
	text := policy.Snapshot{Agent: "a", Newest: []string{"\x1b[2Jgone\n== forged"}}.String()
	if strings.Contains(text, "\x1b") || strings.Contains(text, "\n== forged") {
		t.Errorf("%q", text)
	}
}
