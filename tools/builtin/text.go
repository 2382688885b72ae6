package builtin

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/agentteam/agentteam/internal/textenc"
)

const (
	sniffBytes   = 8000     // as in git, a NUL this early makes a file binary
	blockBytes   = 64 << 10 // read at a time
	maxLineBytes = 64 << 20 // a line is held in memory whole
)

var errLongLine = fmt.Errorf("it has a line of over %d MiB, which the file tools do not read", maxLineBytes>>20)

// encodingAdvice follows the news that a file is not valid in the encoding that was assumed.
const encodingAdvice = "give the file's real encoding, such as windows-1252 or shift_jis, as the encoding argument"

// openRegular opens a file for reading, unless that could block or have effects.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	if _, err := regular(root.Stat(name)); err != nil {
		return nil, nil, err
	}
	return openListed(root, name)
}

// openListed opens what was a regular file a moment ago, and may have become a FIFO since.
func openListed(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := regular(file.Stat())
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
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

func isBinary(head []byte) bool { return bytes.IndexByte(head[:min(len(head), sniffBytes)], 0) >= 0 }

// A textReader reads one file after another as UTF-8 with "\n" after every line,
// whatever their encodings and line ends.
type textReader struct {
	assumed  textenc.Encoding // of a file with no byte-order mark
	encoding textenc.Encoding // of the current file

	raw, decoded *bufio.Reader
	buffer       []byte
}

func newTextReader(assumed textenc.Encoding) *textReader {
	return &textReader{
		assumed: assumed,
		raw:     bufio.NewReaderSize(nil, sniffBytes),
		decoded: bufio.NewReaderSize(nil, sniffBytes),
		buffer:  make([]byte, blockBytes),
	}
}

// start turns to a file, unless it is binary.
func (r *textReader) start(file io.Reader) error {
	r.raw.Reset(file)
	head, err := r.raw.Peek(textenc.HeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r.encoding = r.assumed.Of(head)
	r.decoded.Reset(r.encoding.Reader(r.raw))
	head, err = r.decoded.Peek(sniffBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case isBinary(head):
		return errBinary
	case bytes.HasPrefix(head, []byte(textenc.Mark)):
		_, err = r.decoded.Discard(len(textenc.Mark))
		return err
	}
	return nil
}

// eachBlock gives visit many whole lines at a time, until it returns false. They are
// valid only during the call.
func (r *textReader) eachBlock(ctx context.Context, visit func(lines []byte) bool) error {
	scanner := bufio.NewScanner(r.decoded)
	scanner.Buffer(r.buffer, maxLineBytes)
	scanner.Split(wholeLines())
	for ctx.Err() == nil && scanner.Scan() {
		if !visit(withLineFeeds(scanner.Bytes())) {
			break
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errLongLine
	}
	return errors.Join(scanner.Err(), ctx.Err())
}

// wholeLines splits after the last line end that is sure to be complete.
func wholeLines() bufio.SplitFunc {
	searched := 0 // so that a long line is not searched again after each read
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		if atEOF {
			return len(data), data, nil
		}
		sure := bytes.TrimSuffix(data, []byte("\r")) // "\n" may follow it
		last := bytes.LastIndexAny(sure[searched:], "\r\n")
		if last < 0 {
			searched = len(sure)
			return 0, nil, nil
		}
		end := searched + last + 1
		searched = 0
		return end, data[:end], nil
	}
}

func withLineFeeds(lines []byte) []byte {
	if bytes.IndexByte(lines, '\r') >= 0 {
		lines = bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n"))
		lines = bytes.ReplaceAll(lines, []byte("\r"), []byte("\n"))
	}
	if lines[len(lines)-1] != '\n' {
		lines = append(lines, '\n')
	}
	return lines
}

// eachLine gives visit each line with its "\n", numbered from 1, until it returns false.
func (r *textReader) eachLine(ctx context.Context, visit func(number int, line []byte) bool) error {
	number := 0
	return r.eachBlock(ctx, func(lines []byte) bool {
		for line := range bytes.Lines(lines) {
			number++
			if !visit(number, line) {
				return false
			}
		}
		return true
	})
}

func withoutEnd(line []byte) []byte { return line[:len(line)-1] }
