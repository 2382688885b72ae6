package cut

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

const (
	endRows   = 5  // kept at each end of a table
	longTable = 20 // rows, header included, that [Table] leaves whole

	delimiters = "\t|;," // the less likely to occur by chance, the earlier
)

// A table is a text read as rows. Blank lines and quoted newlines make none.
type table struct {
	rows    []int // where each row starts
	headers int   // one, or two with a rule under the first
	regular bool  // the first row names the columns of all the others
}

// table keeps the header and the rows at each end, fewer than five if need be.
func (c *cutter) table(t table) (string, bool) {
	rows := t.rows[t.headers:]
	if len(rows) <= 2*endRows {
		return "", false
	}
	for n := endRows; n > 0; n-- {
		gap := span{rows[n], rows[len(rows)-n]}
		head, tail := span{0, gap.start}, span{gap.end, len(c.text)}
		if c.sizeUpTo(head, c.Tokens)+c.sizeUpTo(tail, c.Tokens) > c.Tokens {
			continue
		}
		lineBreak := "\n"
		if strings.HasSuffix(c.of(head), "\r\n") {
			lineBreak = "\r\n"
		}
		out := c.of(head) + c.listMarker(len(rows)-2*n, len(rows), "rows", gap) + lineBreak + c.of(tail)
		if c.Counter.Count(out) <= c.Tokens {
			return out, true
		}
	}
	return "", false
}

// detectTable reads text as a table only if it is clearly one: ten rows would be
// a poor share of a log or of code.
func detectTable(text string) (table, bool) {
	if first, _ := firstLines(text); !strings.ContainsAny(first, delimiters) {
		return table{}, false
	}
	t := readTable(text)
	return t, t.regular
}

func firstLines(text string) (first, second string) {
	first, text, _ = strings.Cut(strings.TrimLeft(text, bom+"\r\n"), "\n")
	second, _, _ = strings.Cut(text, "\n")
	return first, second
}

// readTable reads any text as rows.
func readTable(text string) table {
	first, second := firstLines(text)
	start := len(text) - len(strings.TrimPrefix(text, bom))
	if strings.Contains(first, "|") && strings.Contains(second, "-") && strings.Trim(second, "-|+: \r") == "" {
		return readRuled(text, start)
	}

	delimiter := ','
	for most, i := 0, 0; i < len(delimiters); i++ {
		if n := strings.Count(first, delimiters[i:i+1]); n > most {
			delimiter, most = rune(delimiters[i]), n
		}
	}
	g := grid{delimiter: delimiter}
	if g.readCSV(text, start) != nil { // its quotes are just characters
		g = grid{delimiter: delimiter}
		for at, line := range lines(text, start) {
			g.add(at, strings.Split(line, string(delimiter)))
		}
	}
	// The last row may be a total, or cut short.
	return table{g.rows, 1, g.named && (g.odd == 0 || g.odd == len(g.rows)-1)}
}

// readRuled reads a table as Markdown and SQL shells draw it.
func readRuled(text string, start int) table {
	t, closed := table{headers: 2, regular: true}, false
	for at, line := range lines(text, start) {
		t.rows = append(t.rows, at)
		t.regular = t.regular && !closed
		closed = len(t.rows) > t.headers && !strings.Contains(line, "|") // one closing line may follow
	}
	return t
}

// lines yields the lines of text[start:] that are not empty, each with its offset.
func lines(text string, start int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for line := range strings.Lines(text[start:]) {
			if bare := strings.TrimRight(line, "\r\n"); bare != "" && !yield(start, bare) {
				return
			}
			start += len(line)
		}
	}
}

// A grid collects delimited rows and watches how regular they are.
type grid struct {
	delimiter rune
	rows      []int
	header    []string
	named     bool // the header holds names, which do not come again in their columns
	odd       int  // the first row of another width than the header's, or zero
}

func (g *grid) readCSV(text string, start int) error {
	r := csv.NewReader(strings.NewReader(text[start:]))
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = g.delimiter, -1, true
	for {
		at := start + int(r.InputOffset())
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		g.add(at, cells)
	}
}

func (g *grid) add(at int, cells []string) {
	switch {
	case len(g.rows) == 0:
		g.header, g.named = slices.Clone(cells), isHeader(cells, g.delimiter)
	case len(cells) != len(g.header):
		g.odd = cmp.Or(g.odd, len(g.rows))
	default:
		for i, cell := range cells {
			g.named = g.named && (cell == "" || cell != g.header[i])
		}
	}
	g.rows = append(g.rows, at)
}

// isHeader reports whether cells look like the names of columns.
func isHeader(cells []string, delimiter rune) bool {
	if delimiter == '|' && len(cells) > 2 && cells[0] == "" && cells[len(cells)-1] == "" {
		cells = cells[1 : len(cells)-1]
	}
	for i, cell := range cells {
		switch name := strings.TrimSpace(cell); {
		case i == 0 && (name == "" && len(cells) > 2 || name == "#"): // an index
		case i > 0 && len(name) == len("2024") && strings.Trim(name, "0123456789") == "": // a year
		case delimiter != '|' && strings.HasPrefix(cell, " "), // prose, or a list of arguments
			!strings.ContainsFunc(name, unicode.IsLetter),
			strings.ContainsAny(name, ":=;{}<>\"`"),
			strings.Count(name, "(") != strings.Count(name, ")"),
			strings.Count(name, "[") != strings.Count(name, "]"),
			strings.Count(name, " ") > 5:
			return false
		}
	}
	return len(cells) > 1
}
