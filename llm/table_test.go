package llm_test

import (
	"math"
	"testing"

	"github.com/agentteam/agentteam/llm"
)

func TestLookupResolvesOtherNamesOfAModel(t *testing.T) {
	for name, model := range map[string]string{
		"gpt-4o-2024-08-06":                     "gpt-4o",
		"gpt-4o-mini-2024-07-18":                "gpt-4o-mini",
		"openai/GPT-5.6-terra":                  "gpt-5.6-terra",
		"claude-haiku-4-5-20251001":             "claude-haiku-4-5",
		"claude-sonnet-4-5@20250929":            "claude-sonnet-4-5",
		"anthropic/claude-sonnet-4.5":           "claude-sonnet-4-5",
		"openai/gpt-5.6-terra:nitro":            "gpt-5.6-terra",
		"claude-opus-5-5@default":               "claude-opus-5-5",
		"global.anthropic.claude-opus-5-6-v1:0": "claude-opus-5-6",
		"models/gemini-2.5-pro":                 "gemini-2.5-pro",
	} {
		got, want := llm.Lookup(name), llm.Lookup(model)
		if got.Assumed || got.Name != name || got.Window != want.Window || *got.Price != *want.Price {
			t.Errorf("Lookup(%q) = %+v, want it to be like %+v", name, got, want)
		}
	}
}

func TestLookupKnowsCurrentModels(t *testing.T) {
	for _, want := range []llm.Info{
		{Name: "gemini-4-carbon", Window: 1_048_576, MaxOutput: 1_048_576, Reasons: true},
		{Name: "gemini-flash-latest", Window: 1_048_576, MaxOutput: 65_536, Reasons: true},
		{Name: "deepseek-v4-flash", Window: 1_000_000, MaxOutput: 393_216, Reasons: true},
		{Name: "claude-sonnet-4-6", Window: 1_000_000, MaxOutput: 128_000},
		{Name: "claude-sonnet-5-6", Window: 1_000_000, MaxOutput: 128_000, Reasons: true},
		{Name: "gpt-5.6", Window: 1_050_000, MaxInput: 922_000, MaxOutput: 128_000, Encoding: "o200k_base", Reasons: true},
		{Name: "gpt-5.5-pro", Window: 1_050_000, MaxInput: 922_000, MaxOutput: 128_000, Encoding: "o200k_base", Reasons: true},
		{Name: "gpt-5-mini", Window: 400_000, MaxInput: 272_000, MaxOutput: 128_000, Encoding: "o200k_base", Reasons: true},
		{Name: "gpt-4-turbo", Window: 128_000, MaxOutput: 4_096, Encoding: "cl100k_base"},
	} {
		got := llm.Lookup(want.Name)
		want.Price = got.Price
		if got != want || got.Price == nil {
			t.Errorf("got %+v, want %+v with a price", got, want)
		}
	}
}

func TestANewNameGetsItsFamilysLimitsAndNoPrice(t *testing.T) {
	for name, relative := range map[string]string{
		"gpt-5.7":                           "gpt-5.6",
		"gpt-7-nova":                        "gpt-5.6",
		"gpt-7-mini":                        "gpt-5.4-mini",
		"openai/gpt-6.4-sol-pro:nitro":      "gpt-6.2-sol",
		"o5-mini":                           "o4-mini",
		"claude-opus-5-9":                   "claude-opus-5-6",
		"claude-haiku-4-9-20270301":         "claude-haiku-4-5",
		"claude-sonnet-4@20250514":          "anthropic.claude-sonnet-4-20250514-v1:0",
		"claude-lyric-6":                    "claude-opus-5-6",
		"~anthropic/claude-sonnet-latest":   "claude-sonnet-5-6",
		"eu.anthropic.claude-opus-6-v1:0":   "claude-opus-5-6",
		"gemini-5-flash":                    "gemini-3.8-flash",
		"deepseek-v5-pro":                   "deepseek-v4-pro",
		"deepseek/deepseek-v4-flash:free":   "deepseek-v4-flash",
		"ft:gpt-4o-mini-2024-07-18:acme::a": "gpt-4o-mini",
	} {
		want := llm.Lookup(relative)
		want.Name, want.Price = name, nil
		if got := llm.Lookup(name); got != want || got.Assumed {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestLookupGuessesNothingOfOtherModels(t *testing.T) {
	for _, name := range []string{
		"", "/", "llama3:8b", "gpt2", "gpt-oss-120b", "gpt-4o-realtime", "deepseek-r1", "deepseek-v4-flash:q4",
		"claude-opus-4-6-distill-27b", "claude-2", "olmo-2", "mistral-small",
	} {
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
		{"claude-fable-5-2", llm.Usage{Input: 100_000, Cached: 100_000}, 0.02},
		{"gpt-5.6-sol", llm.Usage{Input: 100_000, Output: 1000}, 0.5 + 0.03},
		{"gemini-3.8-flash", llm.Usage{Input: 100_000}, 0.15},
		{"us.anthropic.claude-opus-5-5", llm.Usage{Input: 100_000}, 0.44},
		{"claude-haiku-5-5", llm.Usage{Input: 200_000, Output: 2000}, 0.1 + 0.005},
	} {
		if got := llm.Lookup(c.model).Price.Cost(c.usage); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v on %s costs %v, want %v", c.usage, c.model, got, c.want)
		}
	}
}

func TestAServiceTierCostsEachModelsOwnRate(t *testing.T) {
	for _, c := range []struct {
		name, tier string
		dollars    float64 // for a million tokens of output
	}{
		{"gpt-5.5", "priority", 75}, {"gpt-5.5", "fast", 75}, {"gpt-5.5", "flex", 15}, {"gpt-4o", "priority", 17},
		{"gpt-5.6-terra", "priority", 24}, {"gpt-6.2-sol", "ultrafast", 30}, {"gpt-6.1-sol", "ultrafast", 60},
	} {
		if got := llm.Lookup(c.name).Price.AtTier(c.tier).Output; got != c.dollars {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
