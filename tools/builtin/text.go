package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	sniffBytes   = 8000    // as in git, a NUL this early makes a file binary
	maxLineBytes = 1 << 20 // how much of one line is held in memory
)

// A textFile reads as UTF-8, whatever its byte-order mark said. It borrows its
// tree's reader, so a tree has one open at a time.
type textFile struct {
	io.Closer
	reader *bufio.Reader
	size   int64
}

func (t *tree) openText(name string) (*textFile, error) {
	// Opening a device can have effects of its own, so look first.
	if _, err := regular(t.root.Stat(name)); err != nil {
		return nil, err
	}
	// It may have become a FIFO since.
	file, err := t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := regular(file.Stat())
	if err == nil {
		t.reader.Reset(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		err = sniff(t.reader)
	}
	if err != nil {
		_ = file.Close() // only read
		return nil, err
	}
	return &textFile{file, t.reader, info.Size()}, nil
}

func regular(info fs.FileInfo, err error) (fs.FileInfo, error) {
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		return nil, errSpecial
	}
	return info, nil
}

func sniff(r *bufio.Reader) error {
	head, err := r.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return errBinary
	}
	return nil
}

// A line is valid until the next is read.
type line struct {
	number int
	text   []byte // without its ending, and at most maxLineBytes long
	size   int    // the length of the whole line
}

// scan gives visit each line until it returns false.
func (f *textFile) scan(ctx context.Context, visit func(line) bool) error {
	for l := (line{number: 1}); ctx.Err() == nil; {
		part, more, err := f.reader.ReadLine()
		if errors.Is(err, io.EOF) {
			if l.size > 0 { // an unended line that filled the buffer exactly
				visit(l)
			}
			return nil
		}
		if err != nil {
			return err
		}
		l.text = append(l.text, part[:min(len(part), maxLineBytes-len(l.text))]...)
		l.size += len(part)
		if more {
			continue
		}
		if !visit(l) {
			return nil
		}
		l = line{number: l.number + 1, text: l.text[:0]}
	}
	return ctx.Err()
}
