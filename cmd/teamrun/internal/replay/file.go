package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest file that [ReadFile] takes.
const MaxFileBytes = 64 << 20

// ReadFile reads Chat Completions messages: a JSON array of them, an object with
// "messages" and perhaps "tools", or JSON Lines of messages, arrays or objects. An
// array or object that begins with all the messages of the one before replaces
// it, as in a log of requests; any other is a session of its own.
func ReadFile(path string) (Conversation, error) {
	file, err := os.Open(path)
	if err != nil {
		return Conversation{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return Conversation{}, err
	}
	if len(data) > MaxFileBytes {
		return Conversation{}, fmt.Errorf("%s is larger than %d MiB; split it, or replay its start", path, MaxFileBytes>>20)
	}
	return parse(path, data)
}

func parse(name string, data []byte) (Conversation, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Conversation{}, fmt.Errorf("%s: %w", name, err)
	}
	t := &transcript{name, data}
	records, err := t.records()
	if err != nil {
		return Conversation{}, err
	}
	c := Conversation{Name: name}
	for i, r := range records {
		if len(records) > 1 {
			name = fmt.Sprintf("%s, session %d", c.Name, i+1)
		}
		s, err := t.script(name, r)
		if err != nil {
			return Conversation{}, err
		}
		c.scripts = append(c.scripts, s)
	}
	return c, nil
}

// A transcript is the text of a file.
type transcript struct {
	name string
	data []byte
}

// A record is the messages of one session, as the file spells them.
type record struct {
	Messages []json.RawMessage
	Tools    []chatTool

	offset int
	loose  bool // each message was a value of its own
}

func (t *transcript) errorAt(offset int, err error) error {
	return fmt.Errorf("%s:%d: %w", t.name, 1+bytes.Count(t.data[:min(offset, len(t.data))], []byte("\n")), err)
}

func (t *transcript) records() ([]*record, error) {
	offset := 0
	for line := range bytes.Lines(t.data) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, t.errorAt(offset, errors.New("this is not UTF-8 text; save the file as UTF-8"))
		}
		offset += len(line)
	}

	var records []*record
	for decoder := json.NewDecoder(bytes.NewReader(t.data)); ; {
		start := len(t.data) - len(bytes.TrimLeft(t.data[decoder.InputOffset():], " \t\r\n"))
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF) && records == nil:
			return nil, fmt.Errorf("%s is empty", t.name)
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, t.notJSON(start, err)
		}
		r, err := decodeRecord(value)
		if err != nil {
			return nil, t.errorAt(start, misshapen(err))
		}
		r.offset = start
		records = addRecord(records, r)
	}
}

// notJSON places the error of the value that begins at start.
func (t *transcript) notJSON(start int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return t.errorAt(start, errors.New("the file ends inside the JSON value that begins here; it may have been cut off"))
	}
	// A decoder's offsets leave out some of the space between values, so ask again of this one.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(t.data[start:], new(json.RawMessage))); ok {
		start += max(int(syntax.Offset)-1, 0)
	}
	return t.errorAt(start, fmt.Errorf("this is not valid JSON: %w", err))
}

func decodeRecord(value json.RawMessage) (*record, error) {
	var r record
	if value[0] == '[' {
		return &r, json.Unmarshal(value, &r.Messages)
	}
	err := json.Unmarshal(value, &r)
	if r.Messages == nil {
		r = record{Messages: []json.RawMessage{value}, loose: true}
	}
	return &r, err
}

func addRecord(records []*record, r *record) []*record {
	if len(records) == 0 {
		return append(records, r)
	}
	same := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
	switch last := records[len(records)-1]; {
	case r.loose:
		last.Messages = append(last.Messages, r.Messages...)
	case len(r.Messages) > len(last.Messages) && slices.EqualFunc(last.Messages, r.Messages[:len(last.Messages)], same):
		*last = *r
	default:
		return append(records, r)
	}
	return records
}

func (t *transcript) script(name string, r *record) (*script, error) {
	w := newScriptWriter(name)
	for _, tool := range r.Tools {
		if f := tool.Function; f.Name != "" {
			w.declare(f.Name, f.Description, json.RawMessage(valueText(f.Parameters)))
		}
	}
	offset := r.offset
	for i, data := range r.Messages {
		offset += bytes.Index(t.data[offset:], data)
		m, err := decodeMessage(data)
		if err == nil {
			err = w.add(m)
		}
		if err != nil {
			return nil, t.errorAt(offset, fmt.Errorf("message %d: %w", i+1, err))
		}
		offset += len(data)
	}
	s, err := w.finish()
	if err != nil {
		return nil, t.errorAt(r.offset, err)
	}
	return s, nil
}
