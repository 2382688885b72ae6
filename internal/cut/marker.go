package cut

import "fmt"

// No marker holds a character that JSON would escape.

// tokenMarker stands for a gap in running text that starts at the given byte.
func (c *cutter) tokenMarker(left, total, offset int) string {
	return fmt.Sprintf("[… %d of %d tokens left out%s …]", max(left, 1), total, c.recall(offset))
}

// listMarker stands for whole rows, lines, items or members, which fill gap.
func (c *cutter) listMarker(left, total int, noun string, gap span) string {
	return fmt.Sprintf("[… %d of %d %s (%d tokens) left out%s …]",
		left, total, noun, c.size(gap), c.recall(gap.start))
}

// briefMarker stands for a whole text or value when there is no room for more.
func (c *cutter) briefMarker(size int) string {
	recall := c.recall(0)
	if c.Handle > 0 && c.Base == 0 {
		recall = fmt.Sprintf("; recall handle=%d", c.Handle)
	}
	return fmt.Sprintf("[… %d tokens left out%s …]", size, recall)
}

func (c *cutter) recall(offset int) string {
	if c.Handle <= 0 {
		return ""
	}
	return fmt.Sprintf("; recall handle=%d offset=%d", c.Handle, c.Base+offset)
}

// markerSize returns the most that a token marker takes, on a line of its own.
func (c *cutter) markerSize() int {
	return c.Counter.Count(c.tokenMarker(c.total, c.total, len(c.text))) + 2
}
