package progress

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// escape spells out, as JSON would, each character that a terminal would obey or
// that a reader could not see. Newlines and tabs stay.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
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
// write must hold whole characters.
func JSONWriter(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ io.Writer }

func (w jsonWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Writer, escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
