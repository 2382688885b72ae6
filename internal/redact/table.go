package redact

import (
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
)

// margin matches the number, and any path, that a tool shows before a line.
var margin = lazy.Regexp(`^(?: *\d+\t|[^\s,;|:]+:\d+:)`)

// A table is CSV, TSV, or rows between bars as Markdown and database shells print them.
type table struct {
	separator byte
	columns   []secrecy
	margined  bool
}

// columns finds the cells under a heading that is a secret's name.
func columns(s string, names []secretName, hide func(start, end int)) {
	done := 0
	for _, name := range names {
		if name.start < done {
			continue
		}
		from := strings.LastIndexByte(s[:name.start], '\n') + 1
		heading, _, _ := strings.Cut(s[from:], "\n")
		done = from + len(heading) + 1
		t, ok := tableUnder(heading)
		if !ok || done >= len(s) {
			continue
		}
		above := s[:max(0, from-1)]
		if t.cells(above[strings.LastIndexByte(above, '\n')+1:]) == nil { // or it is a row, and no heading
			done = t.hideRows(s, done, hide)
		}
	}
}

// tableUnder returns the table that a line heads, if the line is only names.
func tableUnder(heading string) (table, bool) {
	names := strings.TrimRight(heading[len(margin().FindString(heading)):], "\r")
	at := strings.IndexAny(names, ",;\t|")
	if at < 0 {
		return table{}, false
	}
	t := table{separator: names[at], margined: margin().MatchString(heading)}
	if t.separator != '|' && (startsWithAny(names, " \t") || names[len(names)-1] == t.separator) {
		return t, false // a line of code
	}
	for _, c := range split(names, 0, t.separator) {
		name := names[c.start:c.end]
		const mostWords = 3
		if strings.ContainsAny(name, "=:<>"+openers+closers) || strings.Count(name, " ") >= mostWords {
			return t, false
		}
		t.columns = append(t.columns, secrecyOf(strings.ReplaceAll(name, " ", "_")))
	}
	return t, true
}

// hideRows hides the secrets of the rows from s[at] on, and returns where they end.
// After the first it passes over lines of another shape, such as the note of a cut.
func (t table) hideRows(s string, at int, hide func(start, end int)) int {
	begun := false
	for line := range strings.Lines(s[at:]) {
		cells := t.cells(line)
		isRule := strings.Trim(line[len(margin().FindString(line)):], "-+=:| \r\n") == ""
		if strings.TrimSpace(line) == "" || cells == nil && !begun && !isRule {
			break
		}
		for i, c := range cells {
			if value := line[c.start:c.end]; !isRule && t.columns[i].covers(value) && !isLabel(value) {
				hide(at+c.start, at+c.end)
			}
		}
		begun, at = begun || cells != nil, at+len(line)
	}
	return at
}

// A cell is where a value stands in its line, without padding or quotes.
type cell struct{ start, end int }

// cells returns nil if the line is no row of t.
func (t table) cells(line string) []cell {
	from := 0
	if t.margined {
		from = len(margin().FindString(line))
	}
	if cells := split(line, from, t.separator); len(cells) == len(t.columns) {
		return cells
	}
	return nil
}

// split is not encoding/csv, which does not say where a cell ends and refuses a row that is cut.
func split(line string, at int, separator byte) (cells []cell) {
	line = strings.TrimRight(line, "\r\n")
	for at <= len(line) {
		start := skipAny(line, at, " ")
		end, quoted := start, startsWithAny(line[start:], `"`)
		for inQuotes := false; end < len(line) && (inQuotes || line[end] != separator); end++ {
			inQuotes = inQuotes != (quoted && line[end] == '"')
		}
		at = end + 1
		value := strings.TrimRight(line[start:end], " ")
		if quoted {
			start, value = start+1, strings.TrimSuffix(value[1:], `"`)
		}
		cells = append(cells, cell{start, start + len(value)})
	}
	return cells
}
