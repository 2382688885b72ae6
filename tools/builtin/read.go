package builtin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/tools"
)

type readArgs struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"number of lines, at most 300"`
	Column   int    `json:"column,omitempty" jsonschema:"first byte of a long line, from 1"`
	Encoding string `json:"encoding,omitempty" jsonschema:"if not UTF-8"`
}

func (f folder) readTool() tools.Tool {
	return fileTool(f, readName, "Read a text file, a page at a time, with line numbers.", read)
}

func read(ctx context.Context, t *tree, args readArgs) (tools.Result, error) {
	if args.Offset < 0 || args.Limit < 0 || args.Column < 0 {
		return tools.Result{}, errors.New("offset, limit and column cannot be negative")
	}
	assumed, err := textenc.Named(args.Encoding)
	if err != nil {
		return tools.Result{}, err
	}
	p := &filePage{reader: newTextReader(assumed), first: max(args.Offset, 1), limit: args.Limit, skip: max(args.Column-1, 0)}
	seen, err := t.fill(ctx, p, args.Path)
	if err != nil {
		return tools.Result{}, pathError(args.Path, err)
	}
	return tools.Result{Text: p.finish(), Seen: seen}, nil
}

// fill reads a file to its end, for the total of its lines and for its version.
func (t *tree) fill(ctx context.Context, p *filePage, given string) (seen map[string]string, err error) {
	found, err := t.find(given)
	if err != nil {
		return nil, err
	}
	file, info, err := openRegular(t.root, found.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	writable := info.Size() <= maxWriteBytes // no other file needs a version
	hash := sha256.New()
	var source io.Reader = file
	if writable {
		source = io.TeeReader(file, hash)
	}
	if err := p.reader.start(source); err != nil {
		return nil, err
	}
	if err := p.reader.eachLine(ctx, p.visit); err != nil || !writable {
		return nil, err
	}
	return t.seen(found.path, versionOf(hash.Sum(nil), p.reader.encoding)), nil
}

// A filePage is the part of a file that one call shows.
type filePage struct {
	page
	reader *textReader
	first  int // line
	limit  int // of lines, or zero
	skip   int // bytes of the first line

	total      int
	nextColumn int // if the page ends within its first line
	garbled    int // the first line shown that is not valid in the encoding
}

func (p *filePage) visit(number int, line []byte) bool {
	p.total = number
	if number < p.first || p.full {
		return true
	}
	line = withoutEnd(line)
	start := 0
	if number == p.first {
		start = min(p.skip, len(line))
	}
	text, end := excerpt(line, start, pageBytes)
	if !p.add(fmt.Sprintf("%d\t%s", number, text)) {
		return true
	}
	if end < len(line) {
		p.nextColumn = end + 1
	}
	if p.garbled == 0 && p.reader.encoding.Garbled(line) {
		p.garbled = number
	}
	p.full = p.lines == p.limit || p.nextColumn > 0
	return true
}

func (p *filePage) finish() string {
	if p.garbled > 0 {
		p.note(fmt.Sprintf(`[line %d is not valid %s, so some bytes are shown as \xNN or U+FFFD; %s]`, p.garbled, p.reader.encoding.Name, encodingAdvice))
	}
	switch last := p.first + p.lines - 1; {
	case p.total == 0:
		p.note("[the file is empty]")
	case p.lines == 0:
		p.note(fmt.Sprintf("[no lines at offset=%d; the last is %d]", p.first, p.total))
	case p.nextColumn > 0:
		p.note(fmt.Sprintf("[part of line %d of %d; continue with offset=%[1]d column=%[3]d]", last, p.total, p.nextColumn))
	case last < p.total:
		p.note(fmt.Sprintf("[lines %d-%d of %d; continue with offset=%d]", p.first, last, p.total, last+1))
	default:
		p.note(fmt.Sprintf("[lines %d-%d of %d]", p.first, last, p.total))
	}
	return p.text.String()
}
