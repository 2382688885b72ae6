package offline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/llm"
)

const (
	tablesToProfile = 4
	breakdowns      = 2
	columnsToCheck  = 8
	labelWidth      = 40

	rowsScore = 3 // of any result, before its keywords count
	flawScore = 6 // of one that shows missing or negative values
)

var (
	numericType = lazy.Regexp(`(?i)int|real|floa|doub|num|dec`)
	keyName     = lazy.Regexp(`(?i:^id$|_id$)|[a-z]I[dD]$`)
	dateName    = lazy.Regexp(`(?i)date|time|^day$|_(at|on)$`)
	amountName  = lazy.Regexp(`(?i)total|amount|revenue|sales|cost|value`)
	plainName   = lazy.Regexp(`^[a-z]+_[a-z_]+$`) // no keyword that could stand alone has this form
)

// profile describes the tables that suit the task best, and sums each of them up in SQLite's SQL.
func (w *work) profile(round int, last []exchange) []llm.ToolCall {
	if round == 0 {
		w.doing = "Listing the tables."
		return call("list_tables", arguments{})
	}
	for _, e := range last {
		switch {
		case e.failed:
			w.remark(e.tool + " failed: " + e.text)
		case e.tool == "list_tables":
			w.queue = append([]string{""}, w.likeliest(e.text, tablesToProfile, "tables")...)
		case len(w.queue) == 0:
		case e.tool == "describe_table":
			w.doing = "Querying."
			return w.queries(w.queue[0], e.text)
		default:
			w.readRows(w.queue[0], e)
		}
	}
	// The head of the queue is the table just done, or the blank that stands for the listing.
	w.queue = w.queue[min(1, len(w.queue)):]
	if len(w.queue) == 0 {
		return nil
	}
	w.doing = "Reading a table's columns."
	return call("describe_table", arguments{Table: w.queue[0]})
}

// columns are a table's, by use, with those that the task mentions first.
type columns struct{ all, numbers, dates, labels []string }

func (w *work) columnsIn(description string) (c columns) {
	lines := wholeLines(description)
	lines = lines[min(1, len(lines)):]
	weight := func(line string) int {
		name, _, _ := strings.Cut(line, "\t")
		return 2*len(w.keywordsIn(name)) + len(amountName().FindAllString(name, 1))
	}
	slices.SortStableFunc(lines, func(a, b string) int { return weight(b) - weight(a) })
	for _, line := range lines {
		name, rest, ok := strings.Cut(line, "\t")
		kind, _, _ := strings.Cut(rest, "\t")
		switch {
		case !ok:
			continue
		case keyName().MatchString(name) || strings.EqualFold(kind, "blob"):
		case dateName().MatchString(name) || dateName().MatchString(kind):
			c.dates = append(c.dates, name)
		case numericType().MatchString(kind):
			c.numbers = append(c.numbers, name)
		default:
			c.labels = append(c.labels, name)
		}
		c.all = append(c.all, name)
	}
	return c
}

func identifier(name string) string {
	if plainName().MatchString(name) && !strings.HasPrefix(name, "current_") {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// queries asks for a table's gaps, or else for its size and its largest groups.
func (w *work) queries(table, description string) (calls []llm.ToolCall) {
	c := w.columnsIn(description)
	ask := func(selected []string, rest string) {
		calls = append(calls, call("query", arguments{SQL: "SELECT " + strings.Join(selected, ", ") + " FROM " + identifier(table) + rest})...)
	}
	as := func(form, column, label string) string {
		return fmt.Sprintf(form, identifier(column)) + " AS " + identifier(label+"_"+column)
	}
	totals := []string{"count(*) AS row_count"}

	if mentions(w.role+" "+w.instructions(), "quality missing") > 0 {
		for _, name := range c.all[:min(len(c.all), columnsToCheck)] {
			totals = append(totals, as("sum(%s IS NULL)", name, "missing"))
		}
		ask(totals, "")
		for _, name := range c.numbers[:min(len(c.numbers), breakdowns)] {
			ask([]string{as("sum(%s < 0)", name, "negative")}, "")
		}
		return calls
	}

	if len(c.numbers) > 0 {
		totals = append(totals, as("round(sum(%s), 2)", c.numbers[0], "sum"))
	}
	overview := slices.Clone(totals)
	if len(c.dates) > 0 {
		overview = append(overview, as("min(%s)", c.dates[0], "first"), as("max(%s)", c.dates[0], "last"))
	}
	ask(overview, "")
	for _, name := range c.labels[:min(len(c.labels), breakdowns)] {
		ask(append([]string{identifier(name)}, totals...), fmt.Sprintf(" WHERE %s IS NOT NULL GROUP BY 1 HAVING count(*) > 1 ORDER BY %d DESC LIMIT 3", identifier(name), len(totals)+1))
	}
	return calls
}

// readRows words a query's result, a header and rows with tabs between the cells, as a finding.
func (w *work) readRows(table string, e exchange) {
	lines := slices.DeleteFunc(wholeLines(e.text), func(line string) bool { return strings.HasPrefix(line, "[no rows") })
	if len(lines) < 2 {
		return
	}
	header := strings.Split(lines[0], "\t")
	grouped := len(header) > 1 && header[1] == "row_count"
	f := finding{score: rowsScore + min(len(w.keywordsIn(table)), 1) + 2*len(w.keywordsIn(lines[0])), where: table, quote: excerpt(e.args.SQL, 0, 2*w.width)}
	var rows []string
	for _, line := range lines[1:] {
		var cells []string
		for i, cell := range strings.Split(line, "\t") {
			if i >= len(header) {
				break
			}
			flaw := strings.HasPrefix(header[i], "missing_") || strings.HasPrefix(header[i], "negative_")
			switch {
			case grouped && i == 0:
				cells = append(cells, excerpt(cell, 0, labelWidth)+":")
			case flaw && number(cell) == 0:
			case flaw:
				f.score = flawScore
				fallthrough
			default:
				cells = append(cells, header[i]+"="+cell)
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	f.why = strings.Join(rows, "; ")
	if grouped {
		f.why = "the largest by " + header[0] + " are " + f.why
	} else if strings.Contains(lines[0], "missing_") && !strings.Contains(f.why, "missing_") {
		f.score, f.why = 1, f.why+", with no value missing in the columns checked"
	}
	if f.why != "" && f.quote != "" {
		w.add(f)
	}
}
