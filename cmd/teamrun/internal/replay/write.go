package replay

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/plain"
)

const note = "No model was called. Summaries are stand-ins that name nothing, and only quoted text counts as used, not what a model reasons from."

const legend = `Bill: all input and the output of summaries and re-reads, with prefix caching, priced in uncached input tokens.
Served: of the results and user's words that a reply quoted, those still in its prompt. Own: the same for its own words.
Re-reads: calls repeated to see such a result again.`

// overflowsListed bounds the list in the text. JSON has them all.
const overflowsListed = 5

// Write prints the comparison as a table and a verdict.
func (c *Comparison) Write(w io.Writer) error {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n") }
	const row = "%-15s  %11s  %11s  %9s  %11s  %9s  %6s  %6s  %6s  %8s"

	model := ""
	if c.Model != "" {
		model = ", as " + c.Model
	}
	line("Replayed %s (%s) in a window of %s tokens%s.", plain.Count(c.Sessions, "session"), plain.Count(c.Unmanaged.Steps, "step"), plain.Number(c.Window), model)
	line("")
	line(row, "strategy", "peak prompt", "compactions", "summaries", "bill", "cost", "vs off", "served", "own", "re-reads")
	for _, s := range append([]Score{c.Unmanaged}, c.Strategies...) {
		cost := "-"
		if s.Dollars != nil {
			cost = fmt.Sprintf("$%.3f", *s.Dollars)
		}
		line(row, s.Strategy, plain.Number(s.Peak), plain.Number(s.Compactions), plain.Number(s.Summaries), plain.Number(s.Bill), cost,
			fmt.Sprintf("%.0f%%", 100*c.relative(s)), percent(s.Served), percent(s.ServedOwn), plain.Number(s.Rereads))
	}
	line("")
	line("%s", c.verdict())
	if c.Unmanaged.Bill < c.Strategies[0].Bill && len(c.Unmanaged.Overflows) == 0 {
		line("At this length, management saves nothing yet.")
	}

	if overflows := c.Unmanaged.Overflows; len(overflows) > 0 {
		line("")
		line("With management off, %s would overflow the %s usable tokens, so that bill is only notional:", plain.Count(len(overflows), "session"), plain.Number(c.Usable))
		for _, o := range overflows[:min(len(overflows), overflowsListed)] {
			line("  %s, at step %d", o.Session, o.Step)
		}
		if more := len(overflows) - overflowsListed; more > 0 {
			line("  and %d more", more)
		}
	}
	var emergencies []string
	for _, s := range c.Strategies {
		if s.Emergencies > 0 {
			emergencies = append(emergencies, fmt.Sprintf("%d under %s", s.Emergencies, s.Strategy))
		}
	}
	if len(emergencies) > 0 {
		line("Sessions that needed an emergency truncation: %s.", strings.Join(emergencies, ", "))
	}
	for _, out := range c.LeftOut {
		line("Left out: %s: %s", out.Session, out.Reason)
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n%s\n", b.String(), legend, c.Note)
	return err
}

func (c *Comparison) verdict() string {
	compacts := func(s Score) bool { return s.Compactions > 0 }
	switch {
	case !slices.ContainsFunc(c.Strategies, compacts) && c.Best != "":
		return fmt.Sprintf("No strategy had to compact, so they differ only from off, which sends no memory tools; %s is the default.", c.Best)
	case c.Best == "":
		most := slices.MaxFunc(c.Strategies, func(a, b Score) int { return a.Served.Shown - b.Served.Shown })
		return fmt.Sprintf("No strategy serves %.0f%% of the text used in this window. The one that serves most is %s, with %s.", 100*enoughServed, most.Strategy, percent(most.Served))
	}
	best := c.Strategies[slices.IndexFunc(c.Strategies, func(s Score) bool { return s.Strategy == c.Best })]
	return fmt.Sprintf("The cheapest strategy that serves %.0f%% or more of the text used is %s, at %.0f%% of the bill with management off.",
		100*enoughServed, c.Best, 100*c.relative(best))
}

// relative returns a bill as a share of that with management off.
func (c *Comparison) relative(s Score) float64 {
	return float64(s.Bill) / float64(max(c.Unmanaged.Bill, 1))
}

// percent rounds down, so that a share which falls short never looks enough.
func percent(s Served) string {
	if s.Uses == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", math.Floor(1000*s.share())/10)
}
