package offline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/lazy"
)

const (
	maxScore    = 9
	maxRemarks  = 5
	remarkWidth = 160
	longWord    = 20 // as far as an excerpt looks for a space to start at
	remarkMark  = "Note: "
)

var (
	findingForm  = lazy.Regexp(`(?m)^\d+\. \[score (\d)\] (.+?): (.+)\n   > (.+)$`)
	citationForm = lazy.Regexp(`^(.+):(\d+)$`)
)

// A finding is a line of a file, or the result of a query.
type finding struct {
	score int
	where string // path:line, or a table
	why   string
	quote string // the line, or the SQL
}

// cites returns the finding's path and line, or its table and zero.
func (f finding) cites() (path string, line int) {
	if m := citationForm().FindStringSubmatch(f.where); m != nil {
		return m[1], number(m[2])
	}
	return f.where, 0
}

func (f finding) same(other finding) bool {
	_, line := f.cites()
	return f.where == other.where && (line > 0 || f.quote == other.quote)
}

// A report has one written form for notes, summaries and answers, so that the model
// can read back whichever of them a prompt holds. A cut leaves whole findings or none.
type report struct {
	findings []finding // best first
	remarks  []string
}

func parseReport(text string) (r report) {
	for _, m := range findingForm().FindAllStringSubmatch(text, -1) {
		r.add(finding{number(m[1]), m[2], m[3], m[4]})
	}
	for _, line := range wholeLines(text) {
		if remark, ok := strings.CutPrefix(line, remarkMark); ok {
			r.remark(remark)
		}
	}
	return r
}

func (r *report) String() string {
	var lines []string
	for i, f := range r.findings {
		lines = append(lines, fmt.Sprintf("%d. [score %d] %s: %s\n   > %s", i+1, f.score, f.where, f.why, f.quote))
	}
	for i, remark := range r.remarks {
		if i == 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, remarkMark+remark)
	}
	return strings.Join(lines, "\n")
}

// add ranks findings in. Of two on one line the better stays, and of two equals the earlier leads.
func (r *report) add(findings ...finding) {
	for _, f := range findings {
		f.score = max(1, min(f.score, maxScore))
		if at := slices.IndexFunc(r.findings, f.same); at < 0 {
			r.findings = append(r.findings, f)
		} else if f.score > r.findings[at].score {
			r.findings[at] = f
		}
	}
	slices.SortStableFunc(r.findings, func(a, b finding) int { return b.score - a.score })
}

func (r *report) remark(text string) {
	const others = "There were more notes than fit here."
	text = excerpt(text, 0, remarkWidth)
	if len(r.remarks) >= maxRemarks && !slices.Contains(r.remarks, text) {
		text = others
	}
	if !slices.Contains(r.remarks, text) {
		r.remarks = append(r.remarks, text)
	}
}

func (r *report) trim(n int) { r.findings = r.findings[:min(n, len(r.findings))] }

// within drops the last findings until what render makes of r fits.
func (r *report) within(fits func(string) bool, render func() string) string {
	for len(r.findings) > 0 && !fits(render()) {
		r.trim(len(r.findings) - 1)
	}
	return render()
}

// wholeLines returns the lines of text but for the marker of a cut and its two
// neighbours, of which a part may be missing.
func wholeLines(text string) (whole []string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !slices.ContainsFunc(lines[max(0, i-1):min(i+2, len(lines))], isCutMarker) {
			whole = append(whole, line)
		}
	}
	return whole
}

func isCutMarker(line string) bool { return strings.HasPrefix(line, "[… ") }

// excerpt returns about width bytes of text on one line, among them the byte at focus.
// It cuts between words where it can.
func excerpt(text string, focus, width int) string {
	start, end := 0, len(text)
	if len(strings.TrimSpace(text)) > width {
		if focus > width*2/3 {
			start = min(focus-width/4, len(text)-width)
			start += strings.IndexByte(text[start:min(focus, start+longWord)], ' ') + 1
		}
		end = min(start+width, len(text))
		if space := strings.LastIndexByte(text[start:end], ' '); end < len(text) && space > width*3/4 {
			end = start + space
		}
	}
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	shown := strings.Join(strings.Fields(strings.ToValidUTF8(text[start:end], "")), " ")
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(text) {
		shown += "…"
	}
	return shown
}

// number reads digits that a pattern has matched. Anything else is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
