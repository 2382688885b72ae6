package progress

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
)

// A style is a terminal's code for a colour or a weight.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

type painter func(style, string) string

func (d *Display) paint(s style, text string) string {
	if !d.config.Color || s == "" || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

func statusStyle(status memory.Status) style {
	switch status {
	case memory.Running:
		return cyan
	case memory.Done:
		return green
	case memory.Failed:
		return red
	case memory.Pending, memory.Skipped, memory.Omitted:
		return faint
	}
	return yellow
}

// eventWidth is how much of an event's line is shown.
const eventWidth = 200

// describe returns an event as one safe line, or "" if it is not worth one.
func describe(e agent.Event) string {
	var text string
	switch e.Kind {
	case agent.Started:
		text = "started"
	case agent.ToolStarted:
		text = e.Tool + " " + e.Text
	case agent.ToolFinished:
		if e.Failed {
			text = e.Tool + " failed: " + e.Text
		}
	case agent.ApprovalNeeded:
		text = "needs approval to call " + e.Tool
		if e.Approval != nil && e.Approval.Question != "" {
			text = "has a question"
		}
	case team.HandedOff:
		text = "hands the conversation to " + e.Text
	case agent.Retry:
		text = "retrying: " + e.Text
	case agent.Compacted:
		text = "compacted " + plain.Number(e.Compaction.Before) + " to " + plain.Number(e.Compaction.After) + " tokens"
		if e.Compaction.Emergency {
			text += " by emergency truncation"
		}
		if e.Compaction.Reason != "" {
			text += ": " + history.Why(e.Compaction.Reason)
		}
	case agent.Finished:
		text = string(e.Result.Status)
		if e.Result.Status == memory.Failed || e.Result.Status == memory.Skipped {
			text += ": " + e.Result.Error
		}
	}
	return plain.Line(plain.Opening(text, eventWidth))
}

// Cost returns a spend in dollars, or "?" if a price is unknown.
func Cost(s memory.Spend) string {
	if s.Unpriced {
		return "?"
	}
	return plain.Dollars(s.Cost)
}

// shortName fits a path to a width. Its end says the most, so that is what stays.
func shortName(path string, width int) string {
	path = plain.Line(path)
	if over := ansi.StringWidth(path) - width; over > 0 {
		return ansi.TruncateLeft(path, over+1, "…")
	}
	return path
}

// Table lines up rows of cells. Align has an 'l' or an 'r' for each column, for the
// side that it keeps to. The cells must be safe to print already.
func Table(align string, rows [][]string) []string {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if gap := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)); align[i] == 'r' {
				line.WriteString(gap + cell + "  ")
			} else {
				line.WriteString(cell + gap + "  ")
			}
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}
