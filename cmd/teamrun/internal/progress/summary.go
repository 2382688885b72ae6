package progress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
)

const (
	summaryRows      = 20 // the agents that the closing table names
	summaryNameWidth = 40
)

// Summary shows what each agent of a finished run did and spent. Of a large team it
// names those that failed and those that used the most, and adds up the others.
func (d *Display) Summary(run *team.Result) {
	if d.silent() {
		logger := d.Logger()
		logger.Info().Str("run", run.RunID).Str("status", string(run.Status)).Int("tokens", run.Spend.Total()).Msg("the run ended")
		return
	}
	named := map[string]bool{}
	ranked := slices.Clone(run.Agents)
	slices.SortStableFunc(ranked, func(a, b team.AgentResult) int {
		return cmp.Compare(weight(b), weight(a))
	})
	for _, a := range ranked[:min(len(ranked), summaryRows)] {
		named[a.Path] = true
	}

	rows := [][]string{{"AGENT", "STATUS", "STEPS", "INPUT", "CACHED", "OUTPUT", "COMPACTIONS", "COST"}}
	var all, others memory.Totals
	var each []memory.Totals
	for _, a := range run.Agents {
		all, each = sum(all, a.Totals), append(each, a.Totals)
		if named[a.Path] {
			rows = append(rows, d.summaryRow(shortName(a.Path, summaryNameWidth), a.Status, a.Totals))
		} else {
			others = sum(others, a.Totals)
		}
	}
	if more := len(run.Agents) - len(named); more > 0 {
		rows = append(rows, d.summaryRow(plain.Number(more)+" more", "", others))
	}
	lines := Table("llrrrrrr", append(rows, d.summaryRow("total", run.Status, all)))
	lines[0] = d.paint(faint, lines[0])
	if all.EmergencyTruncated {
		lines = append(lines, "* includes an emergency truncation")
	}
	for _, line := range history.Compactions(each...) {
		lines = append(lines, d.paint(faint, line))
	}
	if all.Refetches > 0 {
		most := slices.MaxFunc(run.Agents, func(a, b team.AgentResult) int { return cmp.Compare(a.Totals.Refetches, b.Totals.Refetches) })
		lines = append(lines, d.paint(faint, shortName(most.Path, summaryNameWidth)+" fetched the most; teamrun inspect with --agent lists them"))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.print(sources(run) + "\n" + strings.Join(lines, "\n"))
}

// sources lists what hosted tools found for the agents, which an answer's own text may not name.
func sources(run *team.Result) string {
	var list strings.Builder
	listed := map[string]bool{}
	for _, citation := range run.Citations() {
		if source := plain.Line(citation.Title + " " + citation.URL); !listed[source] {
			listed[source] = true
			list.WriteString("  " + source + "\n")
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "\nSources:\n" + list.String()
}

func weight(a team.AgentResult) int {
	if a.Status == memory.Failed {
		return math.MaxInt
	}
	return a.Totals.Spend.Total()
}

func (d *Display) summaryRow(name string, status memory.Status, t memory.Totals) []string {
	row := []string{name, d.paint(statusStyle(status), plain.Line(string(status)))}
	if t == (memory.Totals{}) {
		return row
	}
	compactions := strconv.Itoa(t.Compactions)
	if t.EmergencyTruncated {
		compactions = "*" + compactions
	}
	return append(row, plain.Number(t.Steps), plain.Number(t.Spend.Input), fmt.Sprintf("%d%%", 100*t.Spend.Cached/max(t.Spend.Input, 1)),
		plain.Number(t.Spend.Output), compactions, Cost(t.Spend))
}

func sum(a, b memory.Totals) memory.Totals {
	return memory.Totals{
		Spend: a.Spend.Add(b.Spend), Steps: a.Steps + b.Steps, Compactions: a.Compactions + b.Compactions,
		EmergencyTruncated: a.EmergencyTruncated || b.EmergencyTruncated, Refetches: a.Refetches + b.Refetches,
	}
}
