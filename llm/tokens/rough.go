package tokens

import (
	"math"

	"github.com/agentteam/agentteam/llm"
)

const (
	sampleBytes  = 40
	windowBytes  = 2 * sampleBytes // in which a sample is looked for
	sampleEvery  = 20 * sampleBytes
	leastSamples = 3
	wholeUpTo    = leastSamples * windowBytes // a shorter text is counted exactly

	// mostFraming is more than any chat template puts around a message or a call.
	mostFraming = 50
)

// Rough returns a counter that counts a twentieth of a long text, in short
// samples. In any language, a text is seldom a quarter off and a long prompt a
// twentieth. It suits weighing one thing against another, not limits.
func (c *Counter) Rough() *Counter {
	rough := *c
	rough.samples = c.encoding != &guess
	return &rough
}

func (c *Counter) sampled(text string) int {
	samples := max(leastSamples, len(text)/sampleEvery)
	stretch := len(text) / samples
	tokens, size := 0, 0
	for i := range samples {
		// The place varies, or in a table every sample could fall on the same column.
		_, place := math.Modf(float64(len(text)+i) * math.Phi)
		start, _ := character(text, i*stretch+int(place*float64(stretch-windowBytes)))
		sample := c.wholePieces(prefix(text[start:], windowBytes))
		tokens += c.exactly(sample)
		size += len(sample)
	}
	return tokens * len(text) / size
}

// wholePieces returns a sample from a window that cuts through no word, unless one fills it.
func (c *Counter) wholePieces(window string) string {
	splitter := &c.encoding.load().splitter
	start := splitter.pieceEnd(window, 0)
	if start == len(window) {
		return window
	}
	end := start
	for end < min(len(window), start+sampleBytes) {
		end = splitter.pieceEnd(window, end)
	}
	return window[start:end]
}

// AtMost returns a number of tokens that m does not pass with any tokenizer, as
// none has a token of less than a byte. It counts only a message with attachments.
func (c *Counter) AtMost(m *llm.Message) int {
	most := mostFraming + len(m.CallID) + len(m.Text)
	for _, call := range m.Calls {
		most += mostFraming + len(call.ID) + 2*len(call.Name) + len(call.Arguments)
	}
	if m.State != nil {
		most += m.State.Tokens
	}
	if len(m.Images)+len(m.Files) > 0 {
		most += c.Message(m)
	}
	return most
}
