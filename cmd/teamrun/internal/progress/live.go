package progress

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
)

const (
	maxRows    = 30 // more would not be read
	barCells   = 10
	roomyWidth = 72 // below it, the columns take a short form

	nameShare      = 4 // an agent's name has a quarter of the width
	leastNameWidth = 8
)

// urgency lists the statuses in the order in which they get a row when not all fit.
var urgency = []memory.Status{
	memory.Running, memory.Failed, memory.Paused, memory.Stopped, memory.Partial, memory.Done, memory.Skipped, memory.Omitted, memory.Pending,
}

// A liveTable has a row for each agent, and is drawn again and again while they work.
type liveTable struct {
	rows    []*row
	byPath  map[string]*row
	started time.Time
	events  int
}

type row struct {
	path    string
	status  memory.Status
	totals  memory.Totals
	ledger  *policy.Ledger
	doing   string
	changed int // the number of its newest event
}

func newLiveTable(run *team.Result) *liveTable {
	t := &liveTable{byPath: map[string]*row{}, started: time.Now()}
	for _, a := range run.Agents {
		r := t.row(a.Path)
		r.totals = a.Totals
		if a.Status.Answered() { // the others are about to be tried again
			r.status = a.Status
		}
	}
	return t
}

func (t *liveTable) row(path string) *row {
	r := t.byPath[path]
	if r == nil {
		r = &row{path: path, status: memory.Pending}
		t.byPath[path], t.rows = r, append(t.rows, r)
	}
	return r
}

func (t *liveTable) apply(e agent.Event, text string) {
	t.events++
	r := t.row(e.Agent)
	r.status, r.totals, r.changed = memory.Running, e.Totals, t.events
	r.ledger, r.doing = cmp.Or(e.Ledger, r.ledger), cmp.Or(text, r.doing)
	switch e.Kind {
	case agent.Finished:
		r.status = e.Result.Status
		r.doing = strings.TrimLeft(strings.TrimPrefix(text, string(r.status)), ": ")
	case agent.Started:
		// A team or a fan-out has no events of its own until it ends.
		top, _, _ := strings.Cut(e.Agent, "/")
		if parent := t.byPath[top]; parent != nil && parent.status == memory.Pending {
			parent.status = memory.Running
		}
	}
}

// frame returns the table in at most width columns and height lines, and at least one line.
func (t *liveTable) frame(width, height int, paint painter) []string {
	var lines []string
	if shown := t.choose(min(height-2, maxRows)); len(shown) > 0 {
		cells := [][]string{{"AGENT", "STATUS", "STEP", "CONTEXT", "COMPACTIONS", "COST"}}
		if width < roomyWidth {
			cells[0][3], cells[0][4] = "CTX", "CMP"
		}
		for _, r := range shown {
			cells = append(cells, r.cells(width, paint))
		}
		lines = Table("llrlrrl", cells)
		lines[0] = paint(faint, lines[0])
	}
	lines = append(lines, t.footer())
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, max(width, 1), "…")
	}
	return lines
}

// choose returns the n rows that matter most, in their usual order.
func (t *liveTable) choose(n int) []*row {
	chosen := map[*row]bool{}
	for _, status := range urgency {
		if len(chosen) >= n {
			break
		}
		rows := slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return r.status != status })
		if status != memory.Running { // those keep their places, or they would flicker
			slices.SortStableFunc(rows, func(x, y *row) int { return y.changed - x.changed })
		}
		for _, r := range rows[:min(len(rows), n-len(chosen))] {
			chosen[r] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.rows), func(r *row) bool { return !chosen[r] })
}

func (r *row) cells(width int, paint painter) []string {
	cells := []string{shortName(r.path, max(width/nameShare, leastNameWidth)), paint(statusStyle(r.status), fmt.Sprintf("%-7s", r.status)), "", "", "", "", paint(faint, r.doing)}
	if r.totals != (memory.Totals{}) || r.ledger != nil {
		cells[2], cells[4], cells[5] = strconv.Itoa(r.totals.Steps), strconv.Itoa(r.totals.Compactions), Cost(r.totals.Spend)
	}
	switch {
	case r.ledger == nil:
	case width < roomyWidth:
		cells[3] = fmt.Sprintf("%3.0f%%", 100*r.ledger.Share())
	default:
		cells[3] = bar(r.ledger, paint) + fmt.Sprintf(" %7s", plain.Number(r.ledger.Used.Total()))
	}
	return cells
}

// bar draws how much of its usable budget the newest request took.
func bar(ledger *policy.Ledger, paint painter) string {
	color := red
	switch ledger.Level() {
	case policy.LevelNormal:
		color = green
	case policy.LevelInfo, policy.LevelNotice:
		color = yellow
	}
	full := min(int(math.Ceil(ledger.Share()*barCells)), barCells)
	return paint(color, strings.Repeat("█", full)) + paint(faint, strings.Repeat("░", barCells-full))
}

// footer sums up all the rows, shown or not.
func (t *liveTable) footer() string {
	var spend memory.Spend
	counts := map[memory.Status]int{}
	for _, r := range t.rows {
		spend = spend.Add(r.totals.Spend)
		counts[r.status]++
	}
	var statuses []string
	for _, status := range urgency {
		if counts[status] > 0 {
			statuses = append(statuses, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	parts := []string{strings.Join(statuses, ", "), plain.Number(spend.Total()) + " tokens"}
	if !spend.Unpriced {
		parts = append(parts, Cost(spend))
	}
	return strings.Join(append(parts, time.Since(t.started).Truncate(time.Second).String()), " · ")
}
