package tokens

import (
	"bytes"
	"compress/zlib"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/agentteam/agentteam/llm"
)

const (
	// pageTokens is for a page's text and a picture of it, as providers show both.
	// Anthropic's guide gives about 7,000 tokens for three pages.
	pageTokens = 2300
	// bytesPerPage sizes a PDF whose pages cannot be counted, such as an encrypted one.
	bytesPerPage = 50 << 10
	// maxInflated bounds the work on one PDF's compressed objects.
	maxInflated = 32 << 20
	// maxNesting forgets the dictionaries that binary data seems to open.
	maxNesting = 32
)

// countEntry matches a count. Its second group marks a reference in the place of a number.
var countEntry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/Count\s+(\d{1,6})\b(\s+\d+\s+R)?`) })

func fileTokens(file llm.File) int {
	pages := countPages(file.Data)
	if pages == 0 {
		pages = 1 + len(file.Data)/bytesPerPage
	}
	return pages * pageTokens
}

// countPages returns the count at the root of the page tree, which is the largest, or zero.
func countPages(pdf []byte) int {
	pages := largestCount(pdf)
	budget := int64(maxInflated)
	// Since PDF 1.5 the tree may lie in compressed streams of objects.
	for rest := pdf; budget > 0; {
		_, header, found := bytes.Cut(rest, []byte("/ObjStm"))
		if !found {
			break
		}
		_, rest, _ = bytes.Cut(header, []byte("stream"))
		stream, _, _ := bytes.Cut(rest, []byte("endstream"))
		rest = rest[len(stream):]
		inflater, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(stream, "\r\n")))
		if err != nil {
			continue
		}
		objects, _ := io.ReadAll(io.LimitReader(inflater, budget)) // What a damaged stream gives is still of use.
		budget -= int64(len(objects))
		pages = max(pages, largestCount(objects))
	}
	return pages
}

// largestCount returns the most pages that a node of the page tree has under it.
// Such a node is a dictionary with both kids and a count, in any order.
func largestCount(objects []byte) int {
	type dictionary struct {
		count   int
		hasKids bool
	}
	var open []dictionary
	largest := 0
	for i := 0; i < len(objects); i++ {
		if c := objects[i]; c != '<' && c != '>' && c != '/' {
			continue
		}
		switch rest, last := objects[i:], len(open)-1; {
		case bytes.HasPrefix(rest, []byte("<<")):
			i++
			open = append(open[max(0, len(open)-maxNesting):], dictionary{})
		case last < 0:
		case bytes.HasPrefix(rest, []byte(">>")):
			i++
			if open[last].hasKids {
				largest = max(largest, open[last].count)
			}
			open = open[:last]
		case bytes.HasPrefix(rest, []byte("/Kids")):
			open[last].hasKids = true
		case bytes.HasPrefix(rest, []byte("/Count")):
			if match := countEntry().FindSubmatch(rest); match != nil && match[2] == nil {
				open[last].count, _ = strconv.Atoi(string(match[1])) // The pattern allows only digits.
			}
		}
	}
	return largest
}
