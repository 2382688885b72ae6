package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentteam/agentteam/internal/ratio"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
)

const (
	// How far above our figure a provider's may be: usually, and while all that we have is an estimate.
	usualMargin, estimateMargin ratio.Ratio = 0.125, 0.5
	// A report below this share of our figure has left something out, as a gateway may what was cached.
	leastCredible ratio.Ratio = 0.5
	// The share of a prompt that is tried next, after a server has refused it or silently cut it.
	afterRefusal, afterTruncation ratio.Ratio = 0.75, 0.6
)

// A Measure is the size of one request's prompt, as its provider is expected to report it.
type Measure struct {
	Tokens int
	AtMost int // with a margin, for what must not be passed

	counted int // zero if it was not counted
}

// Counted reports whether the measure is of exact counts. If not, AtMost may be several times too high.
func (m Measure) Counted() bool { return m.counted > 0 }

// Check has the last word on a request. It counts one only if a bound does not
// show that it is far from the window's end. The error is a [*policy.FitError].
func (g *Gate) Check(req *llm.Request) (Measure, error) {
	limit := min(g.Model.Window-req.MaxOutput, cmp.Or(g.Model.MaxInput, math.MaxInt), g.ceiling)
	if g.roomy {
		if size, ok := g.bound(req); ok && size.AtMost <= min(limit, g.threshold()) {
			return size, nil
		}
	}
	size := g.Count(req)
	if g.Off() || size.Tokens <= limit {
		return size, nil
	}
	schemas := g.Counter.Tools(req.Tools)
	used := policy.Segments{ToolSchemas: schemas, History: size.Tokens - schemas}
	return size, &policy.FitError{Model: g.Model.Name, Limit: limit, Pinned: size.Tokens, Used: used}
}

// Count measures a request by exact counts.
func (g *Gate) Count(req *llm.Request) Measure {
	scale, counted := &g.exactly().scale, g.sent.of(req, g.Counter)
	size := scale.real(counted)
	margin := usualMargin
	if g.Off() || g.Model.Encoding == "" && scale.last.counted < slopeSpan {
		margin = estimateMargin
	}
	return Measure{Tokens: size, AtMost: size + margin.Of(size), counted: counted}
}

// A receipt is the last request whose size the provider has reported, and can be trusted with.
type receipt struct {
	tokens   int // zero if there is none
	messages []*llm.Message
	tools    []*llm.ToolSpec
	rough    int  // its size by the rough ruler
	pending  bool // the exact ruler has yet to learn from it
}

// bound measures a request with no exact count, if there is a receipt: leaving a message
// out adds nothing, and a new one adds no more than its bytes.
func (g *Gate) bound(req *llm.Request) (_ Measure, ok bool) {
	last := &g.receipt
	if last.tokens == 0 || !slices.Equal(req.Tools, last.tools) {
		return Measure{}, false
	}
	size := Measure{AtMost: max(last.tokens, last.rough)} // the next report may have what this one left out
	for _, m := range addedTo(last.messages, req.Messages) {
		size.AtMost += g.Counter.AtMost(m)
	}
	size.Tokens = min(last.tokens*g.roughSize(req)/last.rough, size.AtMost)
	return size, true
}

// addedTo returns the messages of a newer list that are not in an older.
func addedTo(older, newer []*llm.Message) []*llm.Message {
	if len(older) <= len(newer) && slices.Equal(older, newer[:len(older)]) {
		return newer[len(older):]
	}
	known := make(map[*llm.Message]bool, len(older))
	for _, m := range older {
		known[m] = true
	}
	return slices.DeleteFunc(slices.Clone(newer), func(m *llm.Message) bool {
		defer delete(known, m) // a hook may have repeated it
		return known[m]
	})
}

func (g *Gate) roughSize(req *llm.Request) int { return g.rough.counter.Request(req) }

// Observe learns from the prompt size that the provider reported for req. It
// returns true, and lowers the limit, if that size shows that the server has
// silently dropped part of the prompt.
func (g *Gate) Observe(req *llm.Request, size Measure, reported int) (truncated bool) {
	if g.Off() || reported == 0 && g.mayTruncate {
		return false
	}
	if reported == 0 { // The log has our count in its place, and a playback of that must plan alike.
		reported = g.Count(req).Tokens
	}
	if size.Counted() {
		scale, now := &g.exactly().scale, sample{size.counted, reported, len(req.Messages)}
		if g.mayTruncate && g.wasTruncated(req, now) {
			g.Lower(max(scale.largest, reported, afterTruncation.Of(now.counted)))
			return true
		}
		scale.add(now)
	}
	g.keepReceipt(req, size, reported)
	return false
}

// keepReceipt replaces the receipt, or leaves none if the next request should be counted.
func (g *Gate) keepReceipt(req *llm.Request, size Measure, reported int) {
	last := &g.receipt
	last.tokens, last.pending = 0, false
	if !g.roomy || g.mayTruncate {
		return
	}
	rough := g.roughSize(req)
	if reported < leastCredible.Of(rough) || isInflated(reported, rough) {
		return
	}
	last.tokens, last.rough, last.pending = reported, rough, !size.Counted()
	last.messages = append(last.messages[:0], req.Messages...) // a copy, since a hook may write to a request's
	last.tools = req.Tools
}

// exactly returns the exact ruler, once it has learnt from a request that went uncounted.
func (g *Gate) exactly() *ruler {
	if last := &g.receipt; last.pending {
		counted := g.sent.of(&llm.Request{Messages: last.messages, Tools: last.tools}, g.Counter)
		g.exact.scale.add(sample{counted, last.tokens, len(last.messages)})
		last.pending = false
	}
	return &g.exact
}

// Overflowed learns from a refusal of req, once the gate has been resized to
// what the refusal revealed. Afterwards req no longer fits, so every retry is smaller.
func (g *Gate) Overflowed(req *llm.Request, refusal *llm.Error) {
	counted, exact := g.Count(req).counted, g.exactly()
	g.receipt = receipt{}
	if refusal.Prompt > 0 {
		exact.scale.add(sample{counted, refusal.Prompt, len(req.Messages)})
	}
	if counted <= exact.limit() && req.MaxOutput <= g.Budget.OutputReserve {
		g.Lower(afterRefusal.Of(exact.scale.real(counted)))
	}
}
