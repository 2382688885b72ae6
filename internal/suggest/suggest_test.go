package suggest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/suggest"
)

func TestNormalize(t *testing.T) {
	if got := suggest.Normalize(" Sliding-Window\n"); got != "sliding_window" {
		t.Errorf("got %q", got)
	}
}

func TestUnknown(t *testing.T) {
	known := []string{"smart", "summarize", "sliding_window", "off"}
	const choices = `choose from "smart", "summarize", "sliding_window", "off"`
	for name, want := range map[string]string{
		"smrt":          `did you mean "smart"?`,
		"samrt":         `did you mean "smart"?`,
		"SUMMARISE":     `did you mean "summarize"?`,
		"slidingwindow": `did you mean "sliding_window"?`,
		"window":        `did you mean "sliding_window"?`,
		"of":            `did you mean "off"?`,
		"fast":          choices,
		"":              choices,
		"\x1b[2J":       choices,
	} {
		want = fmt.Sprintf("unknown strategy %q; %s", name, want)
		if got := suggest.Unknown("strategy", name, known).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnknownWithoutChoices(t *testing.T) {
	if got := suggest.Unknown("tool", "grep", nil).Error(); got != `unknown tool "grep"; there are none to choose from` {
		t.Errorf("got %s", got)
	}
}

func TestUnknownIsBounded(t *testing.T) {
	known := make([]string, 300)
	for i := range known {
		known[i] = fmt.Sprint("tool", i)
	}
	got := suggest.Unknown("tool", strings.Repeat("中", 1<<20), known).Error()
	if len(got) > 500 || !strings.HasSuffix(got, `"tool11" and 288 more`) {
		t.Errorf("got %.600s", got)
	}
}
