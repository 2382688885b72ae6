package builtin

import (
	"context"
	"fmt"
	"regexp"

	"github.com/agentteam/agentteam/tools"
)

const (
	grepWidth       = 300 // how much of a matching line is shown
	maxPatternBytes = 4096
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"regular expression (RE2)"`
	Path       string `json:"path,omitempty" jsonschema:"file or folder; by default, all"`
	Glob       string `json:"glob,omitempty" jsonschema:"such as *.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Offset     int    `json:"offset,omitempty" jsonschema:"matches to skip"`
}

func (f folder) grepTool() tools.Tool {
	return fileTool(f, grepName, "Search text files for matching lines, given as path:line:text.", grep)
}

func grep(ctx context.Context, t *tree, args grepArgs) (string, error) {
	pattern, err := args.compile()
	if err != nil {
		return "", err
	}
	found, err := newListing(args.Offset)
	if err != nil {
		return "", err
	}
	overlong := 0
	err = t.eachText(ctx, args.Path, args.Glob, func(name string, file *textFile) error {
		return file.scan(ctx, func(l line) bool {
			if pattern.Match(l.text) {
				found.item(func() string { return fmt.Sprintf("%s:%d:%s", display(name), l.number, around(pattern, l)) })
			} else if l.size > len(l.text) {
				overlong++
			}
			return true
		})
	})
	if err != nil {
		return "", err
	}
	if overlong > 0 {
		found.note(fmt.Sprintf("[%d lines were searched only in their first %d MiB]", overlong, maxLineBytes>>20))
	}
	return found.finish("matches", t.unread), nil
}

func (args grepArgs) compile() (*regexp.Regexp, error) {
	source := args.Pattern
	if source == "" || len(source) > maxPatternBytes {
		return nil, fmt.Errorf("the pattern must have 1 to %d bytes", maxPatternBytes)
	}
	if args.IgnoreCase {
		source = "(?i)" + source
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%w; put a backslash before a character that is meant literally", err)
	}
	return pattern, nil
}

// around returns the part of a matching line that shows the match.
func around(pattern *regexp.Regexp, l line) string {
	start := 0
	if match := pattern.FindIndex(l.text); match[1] > grepWidth {
		start = max(match[0]-grepWidth/3, 0)
	}
	return l.excerpt(start, grepWidth)
}
