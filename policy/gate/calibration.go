package gate

import "math"

// A calibration maps our counts to a provider's, as a line through what it has
// reported: an offset for its template, a slope for its tokenizer. It only ever
// corrects upwards, since a low report may hide a truncation.
type calibration struct {
	first, last sample
	largest     int // the largest prompt reported
	offset      int
	extra       float64 // the slope, less one
}

type sample struct{ counted, reported, messages int }

const (
	slopeSpan = 1000 // below this difference in size, two prompts tell nothing of the slope
	maxExtra  = 2
	maxOffset = 4000
)

func (c *calibration) real(counted int) int {
	return counted + c.offset + int(math.Ceil(c.extra*float64(counted)))
}

func (c *calibration) counted(reported int) int {
	return int(float64(reported-c.offset) / (1 + c.extra))
}

// isInflated reports whether no tokenizer explains a report. Believing it would leave no room for a prompt.
func isInflated(reported, counted int) bool { return reported > (1+maxExtra)*counted+maxOffset }

func (c *calibration) add(s sample) {
	if isInflated(s.reported, s.counted) {
		return
	}
	if c.first.counted == 0 {
		c.first = s
	}
	c.last, c.largest = s, max(c.largest, s.reported)
	slope := 1.0
	if span := s.counted - c.first.counted; span >= slopeSpan {
		slope = float64(s.reported-c.first.reported) / float64(span)
	} else if s.counted >= slopeSpan {
		slope = float64(s.reported) / float64(s.counted)
	}
	c.extra = min(max(slope-1, 0), maxExtra)
	c.offset = max(0, s.reported-s.counted-int(c.extra*float64(s.counted)))
}
