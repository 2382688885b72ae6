package cut

import (
	"slices"
	"strings"
)

const (
	// A collection of large members shows parts of so many.
	fewestMembers = 2
	usualMembers  = 8
	// stubsPerMember is the size, in stubs, below which a part of a member says too little.
	stubsPerMember = 10

	longBytesPerToken = 8   // more than almost any text has
	maxPadding        = 100 // bytes between two members
)

// A claim is what a member that stays asks of the room.
type claim struct {
	member
	lead  int // the tokens before its value
	least int // what it needs in order to be worth keeping
	size  int // what it needs to stay whole, or anything over the room
}

// container cuts the members of k to room. It keeps as many as it can from the
// ends, and those too large to stay whole share what the others leave. If not even
// one is worth keeping, it returns "".
func (c *cutter) container(k container, room, depth int) string {
	head, tail := c.choose(k, room, room)
	left := len(k.members) - len(head) - len(tail)
	if left > 0 {
		// A list marker has a few more words than a token marker.
		share := room - c.markerSize() - c.Counter.Count(k.before+" items (1000 tokens)"+k.after)
		head, tail = c.choose(k, share, room)
		left, room = len(k.members)-len(head)-len(tail), share
	}
	claims := slices.Concat(head, tail)
	if len(claims) == 0 {
		return ""
	}

	wants := make([]int, len(claims))
	for i, cl := range claims {
		wants[i] = cl.size - cl.least
		room -= cl.least
	}
	var out strings.Builder
	for i, extra := range Shares(wants, room) {
		if i == len(head) && left > 0 {
			out.WriteString(c.gap(k, len(head), left))
		}
		if cl := claims[i]; extra == wants[i] {
			out.WriteString(c.of(cl.span))
		} else {
			out.WriteString(c.text[cl.start:cl.value])
			out.WriteString(c.value(span{cl.value, cl.end}, cl.least+extra-cl.lead, depth+1))
		}
	}
	if len(tail) == 0 && left > 0 {
		out.WriteString(c.gap(k, len(head), left))
	}
	out.WriteString(layout(c.text[k.members[len(k.members)-1].end:k.end], ""))
	return out.String()
}

// choose takes members from the start of k, or from each end in turn, while the
// least that they need fits in share.
func (c *cutter) choose(k container, share, room int) (head, tail []claim) {
	// In a collection, a few whole members say more than many stumps.
	worth := c.Counter.Count(c.stub('{', c.total))
	switch {
	case k.separator == "\n":
		worth = max(worth, share/fewestMembers)
	case !k.record:
		worth = max(worth, min(share/fewestMembers, max(share/usualMembers, stubsPerMember*worth)))
	}

	take := func(m member) (claim, bool) {
		cl := claim{member: m, size: c.sizeUpTo(m.span, room)}
		cl.lead = c.sizeUpTo(span{m.start, m.value}, room)
		cl.least = min(cl.size, cl.lead+worth)
		if cl.least > share && share >= max(room/usualMembers, cl.lead+leastQuoted*c.markerSize()) {
			cl.least = share // a stump after all, rather than so much room unused
		}
		if cl.least > share {
			return cl, false
		}
		share -= cl.least
		return cl, true
	}
	rest, headOpen, tailOpen := k.members, true, c.bothEnds
	for len(rest) > 0 && (headOpen || tailOpen) {
		fromHead := headOpen && (!tailOpen || len(head) <= len(tail))
		next := rest[len(rest)-1]
		if fromHead {
			next = rest[0]
		}
		switch cl, taken := take(next); {
		case taken && fromHead:
			head, rest = append(head, cl), rest[1:]
		case taken:
			tail, rest = append(tail, cl), rest[:len(rest)-1]
		case fromHead:
			headOpen = false
		default:
			tailOpen = false
		}
	}
	slices.Reverse(tail)
	return head, tail
}

// sizeUpTo returns the tokens of s, or limit+1 for a long span that has more, in
// which case it reads no further than it must.
func (c *cutter) sizeUpTo(s span, limit int) int {
	text := c.of(s)
	if len(text) > longBytesPerToken*limit && c.Counter.Head(text, limit) != text {
		return limit + 1
	}
	return c.Counter.Count(text)
}

// gap returns the member that stands for n members of k, from index first on.
func (c *cutter) gap(k container, first, n int) string {
	gap := span{k.members[first].start, k.members[first+n-1].end}
	rest := strings.TrimLeft(c.of(gap), ","+jsonSpace+bom)
	lead, separator := c.text[gap.start:gap.end-len(rest)], k.separator
	if first == 0 {
		separator = ""
	}
	gap.start += len(lead)
	return layout(lead, separator) + k.before + c.listMarker(n, len(k.members), k.noun, gap) + k.after
}

// layout returns the text between two members, unless it is padded beyond reason.
func layout(original, bare string) string {
	if len(original) > maxPadding {
		return bare
	}
	return original
}
