package builtin

import (
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
	"github.com/agentteam/agentteam/tools/builtin/internal/linematch"
)

const (
	grepWidth       = 300 // how much of a line is shown
	grepLead        = 100 // how much of that comes before a match far into the line
	maxPatternBytes = 4096
	maxContext      = 20 // lines on each side, so that a match with its context fits a page
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"regular expression (RE2)"`
	Path       string `json:"path,omitempty" jsonschema:"file or folder; by default, all"`
	Glob       string `json:"glob,omitempty" jsonschema:"such as *.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"lines to show on each side"`
	Offset     int    `json:"offset,omitempty" jsonschema:"matches to skip"`
	Encoding   string `json:"encoding,omitempty" jsonschema:"if not UTF-8"`
}

func (f folder) grepTool() tools.Tool {
	return fileTool(f, grepName, "Search text files for matching lines, given as path:line:text.", grep)
}

// A search counts the matches in all files side by side, and then reads again the
// few files that its page shows. So its memory does not grow with the matches.
type search struct {
	*listing
	pattern  *linematch.Pattern
	position *regexp.Regexp // the same pattern, to find a match within a long line
	context  int
	encoding textenc.Encoding
}

func grep(ctx context.Context, t *tree, args grepArgs) (tools.Result, error) {
	s, err := newSearch(args)
	if err != nil {
		return tools.Result{}, err
	}
	files := survey{tree: t, path: args.Path, glob: args.Glob, encoding: s.encoding, newSurveyor: func() surveyor { return s.counter(ctx) }}
	texts, err := files.run(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	for _, file := range texts {
		passed := max(s.offset-s.total, 0)
		s.total += file.matches
		if s.full || passed >= file.matches {
			continue
		}
		if err := s.show(ctx, t, file.path, passed); err != nil {
			return tools.Result{}, pathError(file.path, err)
		}
	}
	s.note(garbledNotice(texts, s.encoding))
	s.note(files.skipped.notice("searched"))
	return tools.Result{Text: s.finish("matches")}, nil
}

func newSearch(args grepArgs) (s *search, err error) {
	source := args.Pattern
	switch {
	case source == "" || len(source) > maxPatternBytes:
		return nil, fmt.Errorf("the pattern must have 1 to %d bytes", maxPatternBytes)
	case args.Context < 0 || args.Context > maxContext:
		return nil, fmt.Errorf("context must be from 0 to %d", maxContext)
	case args.IgnoreCase:
		source = "(?i)" + source
	}
	s = &search{context: args.Context}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; put a backslash before a character that is meant literally", err)
	}
	acceptBothForms(parsed)
	source = parsed.String()
	s.position, err = regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	s.pattern, err = linematch.Compile(source)
	if err != nil {
		return nil, err
	}
	s.encoding, err = textenc.Named(args.Encoding)
	if err != nil {
		return nil, err
	}
	s.listing, err = newListing(args.Offset)
	return s, err
}

// acceptBothForms makes the literals of re match an accented letter whether it is saved
// as one character or as a letter and its accent.
func acceptBothForms(re *syntax.Regexp) {
	for _, part := range re.Sub {
		acceptBothForms(part)
	}
	text := string(re.Rune)
	if re.Op != syntax.OpLiteral || norm.NFC.String(text) == norm.NFD.String(text) {
		return
	}
	either := syntax.Regexp{Op: syntax.OpAlternate}
	for _, form := range []string{text, norm.NFC.String(text), norm.NFD.String(text)} {
		either.Sub = append(either.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune(form)})
	}
	*re = either
}

func (s *search) counter(ctx context.Context) surveyor {
	matcher := s.pattern.Matcher()
	return func(file *textFile, reader *textReader) error {
		return reader.eachBlock(ctx, func(lines []byte) bool {
			file.matches += matcher.Count(lines)
			file.garbled = file.garbled || reader.encoding.Garbled(lines)
			return true
		})
	}
}

// show adds a file's matches to the page, after passing over so many.
func (s *search) show(ctx context.Context, t *tree, name string, pass int) error {
	file, _, err := openListed(t.root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, matcher := newTextReader(s.encoding), s.pattern.Matcher()
	if err := reader.start(file); err != nil {
		return err
	}

	name = display(name)
	var before []string  // the latest lines that are not on the page
	shown, until := 0, 0 // the last line on the page, and the last that belongs there as context
	return reader.eachLine(ctx, func(number int, line []byte) bool {
		matches := matcher.Count(line) > 0
		if matches && pass > 0 {
			pass--
			matches = false
		}
		if !matches && s.context == 0 {
			return true
		}
		if !matches {
			text, _ := excerpt(withoutEnd(line), 0, grepWidth)
			before = append(before[max(len(before)+1-s.context, 0):], text)
			if number <= until {
				s.note(strings.Join(contextLines(name, number, before), "\n"))
				before, shown = nil, number
			}
			return true
		}
		lines := append(contextLines(name, number-1, before), fmt.Sprintf("%s:%d:%s", name, number, s.around(withoutEnd(line))))
		if s.context > 0 && s.lines > 0 && (shown == 0 || number-len(before) > shown+1) {
			lines = slices.Insert(lines, 0, "--")
		}
		before, shown, until = nil, number, number+s.context
		return s.add(strings.Join(lines, "\n"))
	})
}

// contextLines labels texts, which are the lines up to the last.
func contextLines(name string, last int, texts []string) []string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = fmt.Sprintf("%s-%d-%s", name, last-len(texts)+1+i, text)
	}
	return lines
}

// around returns the part of a matching line that shows the match.
func (s *search) around(line []byte) string {
	start := 0
	if match := s.position.FindIndex(line); match != nil && match[1] > grepWidth {
		start = max(match[0]-grepLead, 0)
	}
	text, _ := excerpt(line, start, grepWidth)
	return text
}

func garbledNotice(texts []*textFile, assumed textenc.Encoding) string {
	garbled := slices.DeleteFunc(slices.Clone(texts), func(file *textFile) bool { return !file.garbled })
	if len(garbled) == 0 {
		return ""
	}
	which := display(garbled[0].path) + " is"
	if len(garbled) > 1 {
		which = fmt.Sprintf("%s and %d more are", display(garbled[0].path), len(garbled)-1)
	}
	return fmt.Sprintf("[%s not valid %s, so matches beyond ASCII may be missing there; %s]", which, assumed.Name, encodingAdvice)
}
