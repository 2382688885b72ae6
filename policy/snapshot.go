package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
)

// A Snapshot is an agent's context at one moment. Its texts are redacted, unless
// that was turned off. It marshals to the [JSON] format.
type Snapshot struct {
	Time  time.Time `json:"time"`
	Run   string    `json:"run"`
	Agent string    `json:"agent"`
	Model string    `json:"model"`
	Step  int       `json:"step"` // the steps taken so far

	Ledger Ledger        `json:"ledger"`
	Level  Level         `json:"level"`
	Shared *SharedLedger `json:"shared,omitempty"`

	Facts       []memory.Fact             `json:"facts,omitempty"`
	Episodes    int                       `json:"episodes"`
	Compactions []memory.CompactionReport `json:"compactions,omitempty"` // the newest ten
	Newest      []string                  `json:"newest,omitempty"`      // how the newest messages begin
}

// String returns the [Human] format.
func (s Snapshot) String() string {
	var b strings.Builder
	line := func(text string) { b.WriteString(plain.Line(text) + "\n") }
	row := func(name string, used, budget int) {
		line(fmt.Sprintf("  %-14s %10s %10s %8s", name, plain.Number(used), plain.Number(budget), Percent(ratio(used, budget))))
	}

	budget := s.Ledger.Budget
	line(fmt.Sprintf("== %s after step %d, run %s, %s", s.Agent, s.Step, s.Run, s.Time.UTC().Format(time.RFC3339)))
	line(fmt.Sprintf("%s: window %s, output reserve %s, usable %s; level %s; %d episodes",
		s.Model, plain.Number(budget.Window), plain.Number(budget.OutputReserve), plain.Number(budget.Usable), s.Level, s.Episodes))
	line(fmt.Sprintf("  %-14s %10s %10s %8s", "segment", "tokens", "budget", "used"))
	parts := budget.Segments.list()
	for i, used := range s.Ledger.Used.list() {
		row(used.name, used.tokens, parts[i].tokens)
	}
	row("total", s.Ledger.Used.Total(), budget.Usable)

	if s.Shared != nil {
		line("shared ledger")
		for _, member := range slices.Sorted(maps.Keys(s.Shared.Members)) {
			row(member, s.Shared.Members[member], s.Shared.Budget)
		}
		row("total", s.Shared.Used, s.Shared.Budget)
	}
	for _, f := range s.Facts {
		line("fact " + f.Key + ": " + f.Value)
	}
	for _, c := range s.Compactions {
		text := fmt.Sprintf("compaction after step %d (%s, %s): %s to %s tokens; %d messages folded, %d clipped",
			c.Step, c.Strategy, c.Reason, plain.Number(c.Before), plain.Number(c.After), c.Folded, c.Clipped)
		if c.Emergency {
			text += "; emergency truncation"
		}
		line(text)
	}
	for _, message := range s.Newest {
		line("> " + message)
	}
	return b.String()
}

// Percent formats a share of a budget, with more digits for a small one.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case percent == 0:
		return "0%"
	case percent < 0.1:
		return "<0.1%"
	case percent < 1:
		return fmt.Sprintf("%.2f%%", percent)
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}
