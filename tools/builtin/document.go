package builtin

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/textenc"
)

// A document is a text as a model sees it, and all else that it takes to give the
// file's bytes back.
type document struct {
	text     string    // with "\n" for every line end
	ends     []lineEnd // what each "\n" stands for
	mark     string    // the byte-order mark, or ""
	encoding textenc.Encoding
}

// A lineEnd takes one byte, since a large file has millions.
type lineEnd byte

const (
	lf lineEnd = iota
	crlf
	cr
)

var lineEnds = [...]string{lf: "\n", crlf: "\r\n", cr: "\r"}

func decodeDocument(data []byte, assumed textenc.Encoding) (document, error) {
	d := document{encoding: assumed.Of(data)}
	text, err := d.encoding.Decode(data)
	if err != nil {
		return document{}, err
	}
	if strings.HasPrefix(text, textenc.Mark) {
		d.mark = textenc.Mark
	}
	d.text, d.ends = splitEnds(text[len(d.mark):])
	return d, nil
}

// splitEnds returns text with "\n" for each LF, CRLF or CR, and those line ends.
func splitEnds(text string) (plain string, ends []lineEnd) {
	if !strings.Contains(text, "\r") {
		return text, slices.Repeat([]lineEnd{lf}, strings.Count(text, "\n"))
	}
	var b strings.Builder
	b.Grow(len(text))
	for {
		at := strings.IndexAny(text, "\r\n")
		if at < 0 {
			b.WriteString(text)
			return b.String(), ends
		}
		end := lf
		switch {
		case strings.HasPrefix(text[at:], "\r\n"):
			end = crlf
		case text[at] == '\r':
			end = cr
		}
		b.WriteString(text[:at])
		b.WriteByte('\n')
		ends, text = append(ends, end), text[at+len(lineEnds[end]):]
	}
}

func (d document) encode() ([]byte, error) {
	var b strings.Builder
	b.Grow(len(d.mark) + len(d.text) + len(d.ends))
	b.WriteString(d.mark)
	rest := d.text
	for i, end := range d.ends {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if line == "" && end == lf && i > 0 && strings.HasSuffix(b.String(), "\r") {
			end = crlf // or the two line ends would read as one
		}
		b.WriteString(line)
		b.WriteString(lineEnds[end])
	}
	b.WriteString(rest)
	return d.encoding.Encode(b.String())
}

// replace returns d with replacement in the place of old at each of starts. A line that
// stays keeps its end, and a new one takes that of the line in whose place it stands.
func (d document) replace(starts []int, old, replacement string) document {
	replacement, ownEnds := splitEnds(replacement)
	origins := lineOrigins(old, replacement)
	var text strings.Builder
	text.Grow(len(d.text) + len(starts)*(len(replacement)-len(old)))
	var ends []lineEnd
	done, line := 0, 0 // how far d has been copied, in bytes and in line ends
	for _, start := range starts {
		kept := strings.Count(d.text[done:start], "\n")
		text.WriteString(d.text[done:start])
		text.WriteString(replacement)
		ends = append(ends, d.ends[line:line+kept]...)
		line += kept
		for i, end := range ownEnds {
			if len(d.ends) > 0 {
				end = d.ends[min(line+origins[i], len(d.ends)-1)]
			}
			ends = append(ends, end)
		}
		done, line = start+len(old), line+strings.Count(old, "\n")
	}
	text.WriteString(d.text[done:])
	d.text, d.ends = text.String(), append(ends, d.ends[line:]...)
	return d
}
