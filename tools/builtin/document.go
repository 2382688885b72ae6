package builtin

import (
	"strings"

	"github.com/agentteam/agentteam/internal/textenc"
)

// A document is a text as a model sees it, and all else that it takes to give the
// file's bytes back.
type document struct {
	text     string   // with "\n" for every line end
	ends     []string // what each "\n" stands for
	mark     string   // the byte-order mark, or ""
	encoding textenc.Encoding
}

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
func splitEnds(text string) (plain string, ends []string) {
	var b strings.Builder
	for {
		at := strings.IndexAny(text, "\r\n")
		if at < 0 {
			return b.String() + text, ends
		}
		end := text[at : at+1]
		if strings.HasPrefix(text[at:], "\r\n") {
			end = "\r\n"
		}
		b.WriteString(text[:at])
		b.WriteByte('\n')
		ends, text = append(ends, end), text[at+len(end):]
	}
}

func (d document) encode() ([]byte, error) {
	var b strings.Builder
	b.WriteString(d.mark)
	rest := d.text
	for i, end := range d.ends {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if line == "" && end == "\n" && i > 0 && strings.HasSuffix(b.String(), "\r") {
			end = "\r\n" // or the two line ends would read as one
		}
		b.WriteString(line)
		b.WriteString(end)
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
	var ends []string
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
	d.text, d.ends = text.String()+d.text[done:], append(ends, d.ends[line:]...)
	return d
}
