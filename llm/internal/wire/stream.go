package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agentteam/agentteam/llm"
)

// The limits on what a server sends. The longest reply that any model may write
// is about 2 MiB, and about 120 MiB as a stream of events.
const (
	maxEvent  = 16 << 20 // one event, however many lines, or a reply that comes whole
	maxReply  = 16 << 20 // the text, arguments and reasoning of one reply
	maxParts  = 4096     // its calls and blocks
	maxStream = 512 << 20

	// drainTime is how long a server gets to close a finished stream, so that
	// its connection can be used again.
	drainTime  = 100 * time.Millisecond
	drainBytes = 4 << 10

	// peekBuffer is the smallest that bufio makes. Longer reads pass straight through it.
	peekBuffer = 16
)

// An Assembler builds a [Reply] from what a server sends.
type Assembler interface {
	// Event reads one event of a stream, and reports whether it is the last.
	Event(event gjson.Result) (last bool, err error)
	// Whole reads a reply that was not streamed.
	Whole(reply gjson.Result) error
	// Finish completes the reply. closed says that the server ended it on purpose.
	Finish(closed bool)
}

// read assembles the reply in res. It goes by the body and not by its label:
// servers answer a request for a stream with a whole reply, or mislabel a stream.
func (m *Model) read(res *http.Response, w *watchdog, a Assembler, reply *Reply) error {
	w.body = res.Body
	body := bufio.NewReaderSize(w, peekBuffer)
	first, err := skipSpace(body)
	closed := true
	switch {
	case errors.Is(err, io.EOF):
		return Unavailable("the server sent an empty reply")
	case err != nil:
	case first == '<':
		return rejected("the server sent a web page: check the base URL")
	case first == '{', first == '[':
		err = readWhole(body, a)
	default:
		// The blank line completes a last event that lacks it.
		events := &http.Response{Header: http.Header{}, Body: io.NopCloser(io.MultiReader(body, strings.NewReader("\n\n")))}
		closed, err = m.readEvents(events, w, a, reply)
	}
	if err != nil {
		return err
	}
	a.Finish(closed)
	if reply.Stop == "" {
		return Unavailable("the reply ended early")
	}
	return reply.Check()
}

// skipSpace also skips a byte-order mark, which would hide the first event. It returns the character that comes next.
func skipSpace(r *bufio.Reader) (rune, error) {
	for {
		next, _, err := r.ReadRune()
		if err != nil {
			return 0, err
		}
		if !unicode.IsSpace(next) && next != '\uFEFF' {
			return next, r.UnreadRune()
		}
	}
}

func readWhole(body io.Reader, a Assembler) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	whole, err := parse(data)
	if err != nil {
		return err
	}
	return a.Whole(whole)
}

func (m *Model) readEvents(res *http.Response, w *watchdog, a Assembler, reply *Reply) (closed bool, err error) {
	for data, err := range m.spec.SDK.Events(res) {
		if tooLong := w.check(); tooLong != nil {
			return false, tooLong
		}
		if err != nil && reply.Stop != "" {
			break // The reply is whole, and only its usage was lost.
		}
		if err != nil {
			return false, err
		}
		w.event = 0
		closed, err = readEvent(bytes.TrimSpace(data), a, reply)
		if err != nil {
			return false, err
		}
		if reply.size+reply.parts > 0 {
			reply.Begin()
		}
		if closed {
			w.drain()
			break
		}
	}
	return closed, nil
}

// readEvent reads the data of one event, and reports whether it is the last.
func readEvent(data []byte, a Assembler, reply *Reply) (last bool, err error) {
	if len(data) == 0 {
		return false, nil
	}
	if string(data) == "[DONE]" {
		return true, nil
	}
	// After a reply is cut off, OpenRouter passes on its upstream's complaint about that, with the usage.
	cutOff := reply.Stop == llm.StopLength
	event, err := parse(data)
	if err == nil || cutOff {
		last, err = a.Event(event)
	}
	if err != nil && !cutOff {
		return false, err
	}
	return last, reply.Check()
}

// parse reads an event or a whole reply, either of which may be an error report.
func parse(data []byte) (gjson.Result, error) {
	if !isValidJSON(data) {
		return gjson.Result{}, Unavailable("the server sent broken JSON")
	}
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	value := gjson.ParseBytes(data)
	if value.IsArray() {
		value = value.Get("0")
	}
	if bytes.Contains(data, []byte(`"error"`)) {
		report := value.Get("error")
		if report.IsObject() || report.Str != "" || value.Get("type").Str == "error" || value.Get("object").Str == "error" {
			return value, Failure(value)
		}
	}
	return value, nil
}
