// Package textenc turns people's files into UTF-8 and back. It never guesses: a
// byte-order mark decides, then the name that it is given, and otherwise text is UTF-8.
package textenc

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

const (
	// UTF8 is the name of the default encoding.
	UTF8 = "utf-8"
	// Mark is the byte-order mark, which decoding leaves at the start of the text.
	Mark = "\uFEFF"
	// HeadBytes is how much of a file's start [Encoding.Of] needs.
	HeadBytes = len(Mark)
)

// An Encoding is one of those in the WHATWG Encoding Standard.
type Encoding struct {
	Name  string
	codec encoding.Encoding
}

// Default is UTF-8.
var Default = Encoding{UTF8, unicode.UTF8}

// Named returns the encoding with a label, such as "latin1". The empty label is UTF-8.
func Named(label string) (Encoding, error) {
	codec, err := htmlindex.Get(cmp.Or(label, UTF8))
	if err != nil {
		return Encoding{}, fmt.Errorf("the encoding %.40q is not known; name one such as windows-1252, shift_jis, gbk or utf-16le", label)
	}
	name, err := htmlindex.Name(codec)
	return Encoding{name, codec}, err
}

// Of returns the encoding of a file that starts with head: that of its mark, or else e.
func (e Encoding) Of(head []byte) Encoding {
	if len(head) == 0 || head[0] < utf8.RuneSelf { // no mark begins with ASCII, as most files do
		return e
	}
	_, name, _ := charset.DetermineEncoding(head, "text/plain; charset="+e.Name)
	marked, _ := Named(name) // the name is the library's own
	return marked
}

// Reader returns r as UTF-8. Where r is not valid, [Encoding.Garbled] finds it.
func (e Encoding) Reader(r io.Reader) io.Reader {
	if e.Name == UTF8 {
		return r
	}
	return e.codec.NewDecoder().Reader(r)
}

// Garbled reports whether text from [Encoding.Reader] has bytes that stood for no character.
func (e Encoding) Garbled(text []byte) bool {
	if e.Name == UTF8 {
		return !utf8.Valid(text)
	}
	return bytes.ContainsRune(text, utf8.RuneError)
}

// Decode returns data as UTF-8, if [Encoding.Encode] would give the same bytes back.
// Otherwise the error names the first line that it would not.
func (e Encoding) Decode(data []byte) (string, error) {
	if e.Name == UTF8 && utf8.Valid(data) {
		return string(data), nil
	}
	text, err := e.codec.NewDecoder().Bytes(data)
	if err != nil {
		return "", err
	}
	again, _ := encoding.ReplaceUnsupported(e.codec.NewEncoder()).Bytes(text) // a failure shows as a difference
	if bytes.Equal(again, data) {
		return string(text), nil
	}
	same := 0
	for same < min(len(again), len(data)) && again[same] == data[same] {
		same++
	}
	before, _ := e.codec.NewDecoder().Bytes(data[:same])
	return "", fmt.Errorf("line %d is not valid %s", bytes.Count(before, []byte("\n"))+1, e.Name)
}

// Encode returns text in the encoding, or names a character that the encoding lacks.
func (e Encoding) Encode(text string) ([]byte, error) {
	if e.Name == UTF8 && utf8.ValidString(text) {
		return []byte(text), nil
	}
	encoder := e.codec.NewEncoder()
	data, err := encoder.Bytes([]byte(text))
	if err == nil {
		return data, nil
	}
	for _, r := range text {
		if _, err := encoder.String(string(r)); err != nil {
			return nil, fmt.Errorf("%s has no character %q (%U)", e.Name, r, r)
		}
	}
	return nil, err
}

// Escape returns text with each byte that is not part of a UTF-8 character written as \xNN.
func Escape(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02X`, text[0])
		} else {
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}
