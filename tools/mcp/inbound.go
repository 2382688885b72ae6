package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// maxMessage bounds one message from a server.
const maxMessage = 16 << 20

var errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessage>>20)

// inbound sees each message of a session before the SDK does.
type inbound struct {
	announce func()       // that the tools have changed
	stray    io.Writer    // takes what a child prints besides messages
	tooLarge atomic.Bool  // the SDK does not always pass on why a stream broke
	status   atomic.Int32 // of the newest HTTP response
}

// exactKey is where, in a result's metadata, [inbound.message] keeps a part as it was written.
const exactKey = "agentteam/exact"

// exact returns a result's structured content or its tools, with their numbers and
// their order intact. The SDK reads them into float64s and maps.
func exact(meta sdk.Meta) string {
	text, _ := meta[exactKey].(string)
	return text
}

// message returns a message as the SDK is to read it, on one line.
func (in *inbound) message(data []byte) []byte {
	if gjson.GetBytes(data, "method").Str == "notifications/tools/list_changed" {
		in.announce()
	}
	var message, result map[string]json.RawMessage
	if !bytes.Contains(data, []byte(`"structuredContent"`)) && !bytes.Contains(data, []byte(`"tools"`)) ||
		json.Unmarshal(data, &message) != nil || json.Unmarshal(message["result"], &result) != nil {
		return data
	}
	part := result["tools"]
	if part == nil {
		part = result["structuredContent"]
	}
	if part == nil {
		return data
	}
	delete(result, "structuredContent")
	// Strings, and JSON that has been parsed, always marshal.
	result["_meta"], _ = json.Marshal(map[string]string{exactKey: string(part)})
	message["result"], _ = json.Marshal(result)
	data, _ = json.Marshal(message)
	return data
}

// lines reads a child's output, and passes over what is no message: servers print banners and debugging there.
func (in *inbound) lines(r io.ReadCloser) io.ReadCloser {
	scanner := newScanner(r)
	return in.reader(r, func() ([]byte, error) {
		for scanner.Scan() {
			line := scanner.Bytes()
			start := 0
			if !isMessage(line) {
				start = bytes.Index(line, []byte(`{"jsonrpc"`)) // after text with no line end
			}
			if start == 0 && json.Valid(line) || start > 0 && isMessage(line[start:]) {
				return append(bytes.Clone(in.message(bytes.TrimSpace(line[start:]))), '\n'), nil
			}
			fmt.Fprintf(in.stray, "%s\n", line)
		}
		return nil, endOf(scanner)
	})
}

func isMessage(line []byte) bool {
	value := gjson.ParseBytes(line)
	return json.Valid(line) && (value.Get("jsonrpc").Exists() || value.IsArray() && value.Get("0.jsonrpc").Exists())
}

// events reads server-sent events.
func (in *inbound) events(r io.ReadCloser) io.ReadCloser {
	scanner := newScanner(r)
	return in.reader(r, func() ([]byte, error) {
		var event, data []byte
		for scanner.Scan() && len(scanner.Bytes()) > 0 {
			if more, ok := bytes.CutPrefix(scanner.Bytes(), []byte("data:")); ok {
				data = append(append(data, ' '), more...)
			} else {
				event = append(append(event, scanner.Bytes()...), '\n')
			}
			if len(event)+len(data) > maxMessage {
				return nil, errTooLarge
			}
		}
		if scanner.Err() != nil || scanner.Bytes() == nil && event == nil && data == nil {
			return nil, endOf(scanner)
		}
		if data != nil {
			event = fmt.Appendf(event, "data: %s\n", in.message(bytes.TrimSpace(data)))
		}
		return append(event, '\n'), nil
	})
}

// whole reads a body that is one message.
func (in *inbound) whole(r io.ReadCloser) io.ReadCloser {
	return in.reader(r, func() ([]byte, error) {
		data, err := io.ReadAll(io.LimitReader(r, maxMessage+1))
		switch {
		case err != nil:
			return nil, err
		case len(data) > maxMessage:
			return nil, errTooLarge
		}
		return in.message(data), io.EOF
	})
}

func newScanner(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxMessage)
	return scanner
}

func endOf(scanner *bufio.Scanner) error {
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errTooLarge
	case err != nil:
		return err
	}
	return io.EOF
}

func (in *inbound) reader(source io.Closer, next func() ([]byte, error)) io.ReadCloser {
	return &messageReader{Closer: source, in: in, next: next}
}

// A messageReader reads what next returns, up to its first error.
type messageReader struct {
	io.Closer
	in   *inbound
	next func() ([]byte, error)
	rest []byte
	err  error
}

func (r *messageReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.rest, r.err = r.next()
		if errors.Is(r.err, errTooLarge) {
			r.in.tooLarge.Store(true)
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
