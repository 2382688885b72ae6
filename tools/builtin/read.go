package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentteam/agentteam/tools"
)

// readWidth is how much of one line read_file shows.
const readWidth = 4000

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"number of lines"`
}

func (f folder) readTool() tools.Tool {
	return fileTool(f, readName, "Read a text file, a page at a time, with line numbers.", read)
}

func read(ctx context.Context, t *tree, args readArgs) (string, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return "", errors.New("offset and limit cannot be negative")
	}
	var p page
	last := 0
	visit := func(l line) bool {
		if last = l.number; l.number < args.Offset {
			return true
		}
		enough := args.Limit > 0 && p.lines == args.Limit
		if enough || !p.add(fmt.Sprintf("%d\t%s", l.number, l.excerpt(0, readWidth))) {
			p.note(fmt.Sprintf("[more lines follow; continue with offset=%d]", l.number))
			return false
		}
		return true
	}

	found, err := t.find(args.Path)
	if err == nil {
		err = t.visitText(found.path, func(_ string, file *textFile) error { return file.scan(ctx, visit) })
	}
	switch {
	case err != nil:
		return "", pathError(args.Path, err)
	case last == 0:
		return "[the file is empty]", nil
	case p.lines == 0:
		return fmt.Sprintf("[no lines at offset=%d; the last is %d]", args.Offset, last), nil
	}
	return p.text.String(), nil
}
