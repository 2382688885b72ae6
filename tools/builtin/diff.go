package builtin

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// lineOrigins returns, for each line of after, the index of the line of before that it repeats or replaces.
func lineOrigins(before, after string) []int {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	origins := make([]int, 0, len(b))
	next := 0 // the first line of a that is not yet accounted for
	keepUntil := func(end int) {
		for ; next < end; next++ {
			origins = append(origins, next)
		}
	}
	for _, change := range changedLines(a, b) {
		keepUntil(change.Start)
		for i := range change.ReplEnd - change.ReplStart {
			origins = append(origins, max(min(change.Start+i, change.End-1), 0))
		}
		next = change.End
	}
	keepUntil(len(a))
	return origins
}

// changedLines compares two lists of lines. The library gives up after about a hundred
// differences and reports all the rest as one, so what it reports is compared again.
func changedLines(a, b []string) (changes []lcs.Diff) {
	pending := []lcs.Diff{{End: len(a), ReplEnd: len(b)}}
	for len(pending) > 0 {
		span := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if span.Start == span.End || span.ReplStart == span.ReplEnd {
			changes = append(changes, span)
			continue
		}
		for _, part := range slices.Backward(lcs.DiffLines(a[span.Start:span.End], b[span.ReplStart:span.ReplEnd])) {
			part.Start, part.End = span.Start+part.Start, span.Start+part.End
			part.ReplStart, part.ReplEnd = span.ReplStart+part.ReplStart, span.ReplStart+part.ReplEnd
			if part == span {
				changes = append(changes, span)
			} else {
				pending = append(pending, part)
			}
		}
	}
	return changes
}

// maxDiffParts is how many changes a diff tells apart. The last stands for all the rest,
// because the library reads the text again for each.
const maxDiffParts = 1000

// unifiedDiff returns the change from before to after, under two labels.
func unifiedDiff(from, to, before, after string) (string, error) {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	offsets := make([]int, len(a)+1)
	for i, line := range a {
		offsets[i+1] = offsets[i] + len(line)
	}
	changes := changedLines(a, b)
	if len(changes) > maxDiffParts {
		changes = changes[:maxDiffParts]
		changes[maxDiffParts-1].End, changes[maxDiffParts-1].ReplEnd = len(a), len(b)
	}
	var edits []udiff.Edit
	for _, change := range changes {
		edits = append(edits, udiff.Edit{Start: offsets[change.Start], End: offsets[change.End], New: strings.Join(b[change.ReplStart:change.ReplEnd], "")})
	}
	return udiff.ToUnified(from, to, before, edits, udiff.DefaultContextLines)
}
