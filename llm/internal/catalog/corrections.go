package catalog

import "strings"

// additions come before the catalogue: models that it lacks, and prices that
// have changed since. Remove each once the catalogue has caught up.
var additions = []Model{
	{"claude-opus-5-6", 1_000_000, 0, 128_000, true, Price{Input: 4, Cached: 0.20, CacheWrite: 5, Output: 20}},
	{"claude-sonnet-5-6", 1_000_000, 0, 128_000, true, Price{Input: 2, Cached: 0.10, CacheWrite: 2.50, Output: 10}},
	// The introductory price ended with 2026.
	{"gemini-3.7-flash", 1_048_576, 0, 65_536, true, Price{Input: 1.50, Cached: 0.15, Output: 7.50}},
	{"gemini-3.8-flash", 1_048_576, 0, 65_536, true, Price{Input: 1.50, Cached: 0.15, Output: 7.50}},
}

// gptOutput is the part of the window that OpenAI keeps for the reply, from gpt-5 on.
const gptOutput = 128_000

// corrected mends the fields that mean something else in the catalogue than they do here.
func corrected(m Model) Model {
	// The catalogue has one figure for these, which is now the window and now the input limit.
	if strings.HasPrefix(m.ID, "gpt-") {
		for _, window := range []int{400_000, 1_050_000} {
			if m.Window == window || m.Window == window-gptOutput {
				m.Window, m.MaxInput = window, window-gptOutput
			}
		}
	}
	// It says whether a model can think. Before Claude 5, none does unless it is asked to.
	if _, name, ok := strings.Cut(m.ID, "claude-"); ok {
		if at := strings.IndexAny(name, "0123456789"); at >= 0 && name[at] < '5' {
			m.Reasons = false
		}
	}
	return m
}
