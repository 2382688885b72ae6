package gate

import (
	"slices"

	"github.com/agentteam/agentteam/llm"
)

const (
	smallestWindow = 2048 // that any server has
	tellingGrowth  = 200  // a prompt that grows by less says nothing of the server
)

// An anchor is an earlier request that the newest one only appends to.
type anchor struct {
	sample
	edited int
}

// wasTruncated reports whether the server's count has stopped following ours. It
// errs towards no: a wrong yes would shrink the context for nothing.
func (g *Gate) wasTruncated(req *llm.Request, now sample) bool {
	from, last := g.anchor, g.exact.scale.last
	appended := from.counted > 0 && req.Edited == from.edited && now.counted > last.counted && now.messages > max(last.messages, from.messages)
	if appended && now.counted-from.counted <= tellingGrowth {
		return false
	}
	g.anchor = anchor{now, req.Edited}
	// A server that gives one figure for everything is not counting.
	if now.counted < smallestWindow || now.reported == g.exact.scale.first.reported {
		return false
	}
	// Our counts of these are upper bounds, and may be far too high.
	overcounted := func(m *llm.Message) bool {
		return len(m.Images)+len(m.Files) > 0 || g.exact.count(m) > 50+len(m.Text)/2 && len(m.Calls) == 0
	}
	if !appended {
		return now.reported >= smallestWindow/2 && now.reported < now.counted/2 && !slices.ContainsFunc(req.Messages, overcounted)
	}

	added, grown := req.Messages[from.messages:], now.counted-from.counted
	for _, m := range added {
		if m.State != nil {
			grown -= m.State.Tokens
		}
	}
	// After a user message, templates leave out the reasoning of earlier turns.
	sheds := slices.ContainsFunc(added, func(m *llm.Message) bool { return m.Role == llm.User }) &&
		slices.ContainsFunc(req.Messages, func(m *llm.Message) bool { return m.State != nil })
	return grown > tellingGrowth/2 && now.reported-from.reported < grown/4 && from.reported > from.counted/2 &&
		!sheds && !slices.ContainsFunc(added, overcounted)
}
