package overlap

import (
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"
)

var seed = maphash.MakeSeed()

// A Line is one line of a text.
type Line struct {
	Text string // with its line end
	// Pair stands for the line and the one before it, so that lines match only in
	// their order. The numbers of a numbered listing are left out, since an edit shifts them.
	Pair Hash
}

// AppendLines adds the lines of text to a list.
func AppendLines(lines []Line, text string) []Line {
	previous, expected := offset, -1
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		number, rest := cutNumber(content)
		if number == expected {
			content = rest
		}
		own := Hash(maphash.String(seed, content))
		lines = append(lines, Line{line, offset.with(previous).with(own)})
		previous, expected = own, number+1
	}
	return lines
}

// noNumber is returned for a line without one. No line has it, or the number after it.
const noNumber = -3

func cutNumber(line string) (number int, rest string) {
	if line == "" || line[0] < '0' || line[0] > '9' {
		return noNumber, line
	}
	rest = strings.TrimLeft(line, "0123456789")
	number, err := strconv.Atoi(line[:len(line)-len(rest)])
	content := strings.TrimLeft(rest, " \t:|→")
	if err != nil || rest != "" && content == rest {
		return noNumber, line
	}
	return number, content
}

// leastRun is the fewest bytes that are worth a marker, and the break in reading.
const leastRun = 200

// Without returns the lines with a marker in place of each long run that is shown
// elsewhere, and how many lines it left out. The lines at a run's ends stay, so that
// what lies between the runs can be placed.
func Without(lines []Line, shown func(Hash) bool) (text string, leftOut int) {
	var b strings.Builder
	for from := 0; from < len(lines); {
		to, size := from, 0
		for to < len(lines) && shown(lines[to].Pair) && (to+1 == len(lines) || shown(lines[to+1].Pair)) {
			size += len(lines[to].Text)
			to++
		}
		switch {
		case to-from == len(lines):
			return "", len(lines)
		case size >= leastRun:
			fmt.Fprintf(&b, "[… %d lines as in the later result …]\n", to-from)
			leftOut += to - from
		default:
			to = max(to, from+1)
			for _, line := range lines[from:to] {
				b.WriteString(line.Text)
			}
		}
		from = to
	}
	return b.String(), leftOut
}
