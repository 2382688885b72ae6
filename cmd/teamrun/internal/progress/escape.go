package progress

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/agentteam/agentteam/memory"
)

// escape spells out, as JSON would, each character that a terminal would obey or
// that a reader could not see. Newlines stay.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// JSONWriter returns a writer of JSON that is safe on a terminal and means the same.
// Encoders leave the C1 controls and the bidirectional overrides as they are. Each
// write must hold whole characters, and indent with spaces.
func JSONWriter(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ io.Writer }

func (w jsonWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Call returns what an approval would allow. The arguments are whole and not
// redacted, since whatever is hidden would be approved unseen.
func Call(a memory.Approval) string {
	arguments := a.Arguments
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(strings.TrimSpace(arguments)), "", "  ") == nil {
		arguments = indented.String()
	}
	return strings.ReplaceAll(escape(a.Log.Agent+" wants to call "+a.Tool+" with\n"+arguments), "\n", "\n  ")
}
