package offline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/lazy"
	"github.com/agentteam/agentteam/llm"
)

const (
	pagesPerSearch = 4
	perRule        = 2 // findings of one rule in code, so that one habit cannot fill the report
	filesToRead    = 8
	maxReads       = 40
	pathWidth      = 80

	wordsBefore, wordsAfter = 3, 4 // around a match, by which a kind of log line is known

	sampled = "Some searches matched more lines than were read; those were sampled."
	widened = " could not be searched, so the whole folder was."
	counted = " like it)"
)

var (
	grepLine   = lazy.Regexp(`^(.+?):(\d+):(.*)$`)
	grepFooter = lazy.Regexp(`\[matches \d+-(\d+) of (\d+)[^\n]*\]$`)
	readLine   = lazy.Regexp(`^(\d+)\t(.*)$`)
	longLine   = lazy.Regexp(`^\[\d+ bytes …\] | \[… \d+ more bytes in this line\]$`)
	logWord    = lazy.Regexp(`[\pL\d_-]+`)
)

type hit struct {
	path string
	line int
	text string
}

// A page is a result of grep.
type page struct {
	hits  []hit
	read  int // how many matches came before any cut
	total int
}

func readPage(e exchange) (p page) {
	footer := grepFooter().FindStringSubmatch(e.text)
	if e.failed || footer == nil {
		return p
	}
	for _, line := range wholeLines(e.text) {
		// A path in quotes holds control characters, and could not be cited as it is.
		if m := grepLine().FindStringSubmatch(line); m != nil && line[0] != '"' {
			p.hits = append(p.hits, hit{m[1], number(m[2]), m[3]})
		}
	}
	p.read, p.total = number(footer[1])-e.args.Offset, number(footer[2])
	if cut := slices.IndexFunc(strings.Split(e.text, "\n"), isCutMarker); cut >= 0 {
		p.read = max(cut-1, 1)
	}
	return p
}

// scope returns the path to search in, or "" for the whole folder.
func (w *work) scope() string {
	if slices.ContainsFunc(w.remarks, func(remark string) bool { return strings.HasSuffix(remark, widened) }) {
		return ""
	}
	return w.namedPath()
}

func (w *work) grep(pattern string, offset int) []llm.ToolCall {
	args := arguments{Pattern: pattern, Path: w.scope(), Offset: offset}
	if args.Path == "" || strings.HasSuffix(args.Path, "/") {
		args.Glob = w.glob()
	}
	return call("grep", args)
}

// search returns the stage that greps for one rule. Where there are more matches than
// its pages hold, it spreads the pages evenly from the first to the last.
func (w *work) search(r rule) stage {
	return func(round int, last []exchange) []llm.ToolCall {
		w.doing = "Searching for: " + r.why + "."
		if round == 0 {
			return w.grep(r.pattern().String(), 0)
		}
		e := last[0]
		switch {
		case e.failed && e.args.Path != "" && round == 1:
			w.remark(excerpt(e.args.Path, 0, pathWidth) + widened)
			return w.grep(r.pattern().String(), 0)
		case e.failed:
			w.remark("A search failed: " + e.text)
		}
		p := readPage(e)
		for _, h := range p.hits {
			w.consider(h, r, p.total)
		}
		next := e.args.Offset + p.read
		if next >= p.total {
			return nil
		}
		if round >= pagesPerSearch {
			w.remark(sampled)
			return nil
		}
		if spread := (p.total - p.read) * round / (pagesPerSearch - 1); spread > next {
			w.remark(sampled)
			next = spread
		}
		return w.grep(r.pattern().String(), next)
	}
}

// consider ranks a line in, which a search for a rule found among so many.
func (w *work) consider(h hit, searched rule, total int) {
	f, r := w.judge(h.path, longLine().ReplaceAllString(h.text, "…"), w.width)
	if f.score == 0 {
		return
	}
	f.where = fmt.Sprintf("%s:%d", h.path, h.line)
	switch {
	case w.byKeyword():
		w.add(f)
		w.trim(w.keep)
	case w.domain == logs:
		kind := w.signature(f)
		if !slices.ContainsFunc(w.findings, func(old finding) bool { return w.signature(old) == kind }) {
			w.add(f)
			w.trim(w.keep)
		}
	default:
		if total > 1 && r.why == searched.why {
			f.why += fmt.Sprintf(" (%d lines match)", total)
		}
		w.add(f)
		n := 0
		w.findings = slices.DeleteFunc(w.findings, func(old finding) bool {
			if !strings.HasPrefix(old.why, r.why) {
				return false
			}
			n++
			return n > perRule
		})
	}
}

// signature returns a pattern for the log lines that say what a finding's does: what its
// rule matched, between the nearest words that hold no digit. It is "" for any other finding.
func (w *work) signature(f finding) string {
	at := slices.IndexFunc(w.rules, func(r rule) bool { return strings.HasPrefix(f.why, r.why) })
	if w.domain != logs || at < 0 {
		return ""
	}
	pattern := w.rules[at].pattern()
	match := pattern.FindStringIndex(f.quote)
	if match == nil {
		return ""
	}
	words := func(text string) []string {
		return slices.DeleteFunc(logWord().FindAllString(text, -1), func(word string) bool {
			return len(word) < 2 || strings.ContainsAny(word, "0123456789")
		})
	}
	matched := regexp.QuoteMeta(f.quote[match[0]:match[1]])
	if strings.ContainsAny(matched, "0123456789") {
		matched = "(?:" + pattern.String() + ")"
	}
	before, after := words(f.quote[:match[0]]), words(f.quote[match[1]:])
	return strings.Join(slices.Concat(before[max(0, len(before)-wordsBefore):], []string{matched}, after[:min(len(after), wordsAfter)]), ".*")
}

// count finds, for each finding in a log, how often its kind of line occurs, and the first of them.
func (w *work) count(round int, last []exchange) []llm.ToolCall {
	uncounted := func(f finding) bool { return !strings.HasSuffix(f.why, counted) && w.signature(f) != "" }
	if at := slices.IndexFunc(w.findings, uncounted); at >= 0 && round > 0 {
		f, p := w.findings[at], readPage(last[0])
		if last[0].args.Pattern != w.signature(f) || len(p.hits) == 0 {
			return nil
		}
		if first := p.hits[0]; p.total == 1 {
			f.why += " (no other line" + counted
		} else {
			// The first line may match a better rule too. It stands for this one.
			seen, _ := w.judge(first.path, longLine().ReplaceAllString(first.text, "…"), w.width)
			if seen.score > 0 {
				f.where, f.quote = fmt.Sprintf("%s:%d", first.path, first.line), seen.quote
			}
			f.why += fmt.Sprintf(" (the first of %d lines%s", p.total, counted)
			f.score += min(len(fmt.Sprint(p.total))-1, 2)
		}
		w.findings = slices.Delete(w.findings, at, at+1)
		w.add(f)
	}
	at := slices.IndexFunc(w.findings, uncounted)
	if at < 0 || round >= w.keep {
		return nil
	}
	w.doing = "Counting the lines like " + w.findings[at].where + "."
	return w.grep(w.signature(w.findings[at]), 0)
}

// browse serves an agent that cannot grep: it reads the likeliest files, page by page.
func (w *work) browse(round int, last []exchange) []llm.ToolCall {
	offset := 0
	switch named := w.namedPath(); {
	case round == 0 && named != "" && !strings.HasSuffix(named, "/"):
		w.queue = []string{named}
	case round == 0 && w.has("list_files"):
		w.doing = "Listing the files."
		return call("list_files", arguments{Path: named, Pattern: w.glob()})
	case round == 0:
		w.remark("The task names no file, and there is no tool to list them.")
	case last[0].failed:
		w.remark(last[0].tool + " failed: " + last[0].text)
		w.queue = w.queue[min(1, len(w.queue)):]
	case last[0].tool == "list_files":
		w.queue = w.likeliest(last[0].text, filesToRead, "files")
	default:
		offset = w.readOn(last[0])
		if offset == 0 {
			w.queue = w.queue[min(1, len(w.queue)):]
		}
	}
	if len(w.queue) > 0 && round >= maxReads {
		w.remark(fmt.Sprintf("Reading stopped after %d pages; with grep, all files would be searched.", maxReads))
		w.queue = nil
	}
	if len(w.queue) == 0 {
		return nil
	}
	w.doing = "Reading."
	return call("read_file", arguments{Path: w.queue[0], Offset: offset})
}

// readOn considers a page of a file, and returns the line to go on from, or zero at the end.
func (w *work) readOn(e exchange) (next int) {
	head, _, cut := strings.Cut(e.text, "\n[… ")
	lines := strings.Split(head, "\n")
	if cut && len(lines) > 1 {
		lines = lines[:len(lines)-1]
	}
	for _, line := range lines {
		if m := readLine().FindStringSubmatch(line); m != nil {
			w.consider(hit{e.args.Path, number(m[1]), m[2]}, rule{}, 0)
			next = number(m[1]) + 1
		}
	}
	if !cut && !strings.Contains(lines[len(lines)-1], "; continue with offset=") {
		return 0
	}
	return next
}

// likeliest returns the n names in a listing whose lines hold the most keywords.
func (w *work) likeliest(listing string, n int, what string) (names []string) {
	lines := slices.DeleteFunc(wholeLines(listing), func(line string) bool { return !strings.Contains(line, "\t") })
	slices.SortStableFunc(lines, func(a, b string) int { return len(w.keywordsIn(b)) - len(w.keywordsIn(a)) })
	if len(lines) > n {
		w.remark(fmt.Sprintf("Only %d of the %s were read.", n, what))
	}
	for _, line := range lines[:min(n, len(lines))] {
		name, _, _ := strings.Cut(line, "\t")
		names = append(names, name)
	}
	return names
}
