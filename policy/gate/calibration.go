package gate

import (
	"math"

	"github.com/agentteam/agentteam/llm"
)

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

func (c *calibration) add(s sample) {
	if s.reported > (1+maxExtra)*s.counted+maxOffset {
		return // no tokenizer explains it, and believing it would leave no room for a prompt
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

// Observe learns from the prompt size that the provider reported for req. It
// returns true, and lowers the limit, if that size shows that the server has
// silently dropped part of the prompt.
func (g *Gate) Observe(req *llm.Request, size Measure, reported int) (truncated bool) {
	if reported == 0 || g.Off() {
		return false
	}
	now := sample{size.counted, reported, len(req.Messages)}
	// The hosted models in the table refuse what is too long.
	if g.wasTruncated(req, now) && llm.Lookup(g.Model.Name).Assumed {
		g.Lower(max(g.scale.largest, reported, now.counted*3/5))
		return true
	}
	g.scale.add(now)
	return false
}

// Overflowed learns from a refusal of req, once the gate has been resized to
// what the refusal revealed. Afterwards req no longer fits, so every retry is smaller.
func (g *Gate) Overflowed(req *llm.Request, size Measure, refusal *llm.Error) {
	counted := size.counted
	if refusal.Prompt > 0 {
		g.scale.add(sample{counted, refusal.Prompt, len(req.Messages)})
	}
	if counted <= g.limit() && req.MaxOutput <= g.Budget.OutputReserve {
		g.Lower(g.scale.real(counted) * 3 / 4)
	}
}
