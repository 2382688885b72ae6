package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrOther is the error for a file that is something else.
var ErrOther = errors.New("not a recording")

// Load reads a recording's file.
func Load(path string) (*Recording, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(Recording)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	switch err := decoder.Decode(r); {
	case r.Version > version:
		return nil, fmt.Errorf("%s is a recording of version %d, and this release reads up to %d; upgrade it", path, r.Version, version)
	case r.Version == 0 && !bytes.Contains(data, []byte("agentteam_recording:")):
		return nil, fmt.Errorf("%s is %w", path, ErrOther)
	case err != nil:
		return nil, fmt.Errorf("the recording %s is damaged: %w", path, err)
	case !r.Whole || len(r.Models) == 0 || slices.Contains(r.Events, nil):
		return nil, fmt.Errorf("the recording %s is not whole; record it again", path)
	}
	return r, nil
}

// Save writes the recording, and replaces an older one only when that has succeeded.
func (r *Recording) Save(path string) error {
	r.Version, r.Whole = version, true
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone if all went well
	if err := errors.Join(r.write(file), file.Close()); err != nil {
		return fmt.Errorf("writing the recording %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}

// write encodes one event at a time, since the library holds all of a document at many times its size.
// Each is encoded between its neighbours in the file, so that it is indented and ended as it is there.
func (r *Recording) write(w io.Writer) error {
	const noEvents, beforeEvents, afterEvents = "events: []\n", "events:\n", "whole: true\n"
	head := *r
	head.Events = nil
	text, err := encode(head)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, strings.TrimSuffix(text, noEvents+afterEvents), beforeEvents)
	for _, e := range r.Events {
		text, err := encode(map[string]any{"events": []*Event{e}, "whole": true})
		if err != nil {
			return err
		}
		fmt.Fprint(out, text[len(beforeEvents):len(text)-len(afterEvents)])
	}
	fmt.Fprint(out, afterEvents)
	return out.Flush()
}

func encode(document any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return text.String(), err
}
