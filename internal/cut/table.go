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
	sampleRows = 5  // that [Table] keeps at each end
	longTable  = 20 // rows, header included, that [Table] leaves whole

	maxNameWords = 6 // in the name of a column

	delimiters = "\t|;," // the less likely to occur by chance, the earlier
)

// A table is a text read as rows. Blank lines and quoted newlines make none.
type table struct {
	rows    []int // where each row starts
	headers int   // one, or two with a rule under the first
	regular bool  // the first row names the columns of all the others
}

// table keeps the header and as many whole rows as fit, up to most from each end.
func (c *cutter) table(t table, most int) (string, bool) {
	rows := t.rows[t.headers:]
	if len(rows) == 0 {
		return "", false
	}
	header := span{0, rows[0]}
	frame := c.sizeUpTo(header, c.Tokens) + c.Counter.Count(c.listMarker(len(rows), len(rows), "rows", span{rows[0], len(c.text)})) + 1
	return c.fit(func(room int) string {
		head, tail := c.endRows(rows, most, room-frame)
		if head+tail == 0 {
			return ""
		}
		gap := span{rows[head], c.rowStart(rows, len(rows)-tail)}
		lineBreak := "\n"
		if strings.HasSuffix(c.text[:gap.start], "\r\n") {
			lineBreak = "\r\n"
		}
		return c.text[:gap.start] + c.listMarker(len(rows)-head-tail, len(rows), "rows", gap) + lineBreak + c.text[gap.end:]
	})
}

// endRows takes rows from each end in turn while they fit in room, and leaves at least one out.
func (c *cutter) endRows(rows []int, most, room int) (head, tail int) {
	take := func(i int) bool {
		size := c.sizeUpTo(span{rows[i], c.rowStart(rows, i+1)}, max(room, 0))
		if size > room || head+tail == len(rows)-1 {
			return false
		}
		room -= size
		return true
	}
	for headOpen, tailOpen := true, true; headOpen || tailOpen; {
		headOpen = headOpen && head < most && take(head)
		if headOpen {
			head++
		}
		tailOpen = tailOpen && tail < most && take(len(rows)-1-tail)
		if tailOpen {
			tail++
		}
	}
	return head, tail
}

// rowStart returns where row i starts, or the end of the text if there is none.
func (c *cutter) rowStart(rows []int, i int) int {
	if i == len(rows) {
		return len(c.text)
	}
	return rows[i]
}

// detectTable reads text as a table only if it is clearly one: the lines of a
// log or of code are not rows.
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
			strings.Count(name, " ") >= maxNameWords:
			return false
		}
	}
	return len(cells) > 1
}
