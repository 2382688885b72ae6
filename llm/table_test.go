package llm_test

import (
	"math"
	"testing"

	"github.com/agentteam/agentteam/llm"
)

func TestLookupResolvesOtherNamesOfAModel(t *testing.T) {
	for name, model := range map[string]string{
		"gpt-4o-2024-08-06":           "gpt-4o",
		"gpt-4o-mini-2024-07-18":      "gpt-4o-mini",
		"openai/GPT-5.6-terra":        "gpt-5.6-terra",
		"claude-haiku-4-5-20251001":   "claude-haiku-4-5",
		"claude-sonnet-4-5@20250929":  "claude-sonnet-4-5",
		"anthropic/claude-sonnet-4.5": "claude-sonnet-4-5",
		"models/gemini-2.5-pro":       "gemini-2.5-pro",
	} {
		got, want := llm.Lookup(name), llm.Lookup(model)
		if got.Assumed || got.Name != name || got.Window != want.Window || *got.Price != *want.Price {
			t.Errorf("Lookup(%q) = %+v, want it to be like %+v", name, got, want)
		}
	}
}

func TestLookupGuessesNothingFromAPrefix(t *testing.T) {
	for _, name := range []string{"", "/", "gpt-5-pro", "gpt-5.7", "gpt-4o-audio-preview", "o1-mini-2024-09-12", "claude-opus-5-9", "llama3:8b"} {
		if got, want := llm.Lookup(name), (llm.Info{Name: name, Window: 8192, Assumed: true}); got != want {
			t.Errorf("Lookup(%q) = %+v, want %+v", name, got, want)
		}
	}
}

func TestCost(t *testing.T) {
	llm.Lookup("gpt-4o").Price.Input = 0 // changes a copy
	for _, c := range []struct {
		model string
		usage llm.Usage
		want  float64
	}{
		{"gpt-4o", llm.Usage{Input: 100_000, Cached: 60_000, Output: 1000}, 0.1 + 0.075 + 0.01},
		{"gpt-4o-2024-05-13", llm.Usage{Input: 100_000}, 0.5},
		{"gpt-5.6-terra", llm.Usage{Input: 272_000, CacheWrite: 72_000}, 0.4 + 0.18},
		{"gpt-5.6-terra", llm.Usage{Input: 300_000, Output: 1000}, 1.2 + 0.018},
		{"claude-haiku-5-5", llm.Usage{Input: 200_000, Output: 2000}, 0.1 + 0.005},
	} {
		if got := llm.Lookup(c.model).Price.Cost(c.usage); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v on %s costs %v, want %v", c.usage, c.model, got, c.want)
		}
	}
}
