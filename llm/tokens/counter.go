package tokens

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm"
)

// A Counter counts tokens. It is safe for concurrent use. Get one from [For],
// [ForModel] or [Estimate].
type Counter struct {
	encoding *encoding
	framing  framing
	pricing  pricing
	samples  bool // it is rough
}

// For returns a counter for "o200k_base" or "cl100k_base". Any other name, or
// none, counts as o200k_base. It is cheap: all counters of an encoding share one
// vocabulary, which the first count loads.
func For(encoding string) *Counter {
	return ForModel(llm.Info{Encoding: encoding})
}

// ForModel is like [For], and also knows how the model's family frames tools and
// their calls, and how it prices images. From gpt-5 on, the framing is about 80
// tokens more in a request with tools.
func ForModel(info llm.Info) *Counter {
	model := info.Name[strings.LastIndexByte(info.Name, '/')+1:] // gateways put the vendor first
	c := &Counter{encoding: &o200k, framing: framingOf(model), pricing: pricingOf(model)}
	if info.Encoding == cl100k.name {
		c.encoding = &cl100k
	}
	return c
}

// Estimate returns a counter that loads no vocabulary and guesses from the length
// of a text in bytes, in constant time. It suits reports, not budgets.
func Estimate() *Counter {
	return &Counter{encoding: &guess, framing: framingOf(""), pricing: pricingOf("")}
}

// Count returns the number of tokens in text. Special tokens are ordinary text,
// and each invalid byte counts as U+FFFD, which is what a provider is sent.
//
// An unbroken run of letters, spaces or signs is counted in overlapping windows.
// Should those disagree, a run of over 1 KB counts a token for each byte, which
// is never too few.
func (c *Counter) Count(text string) int {
	if c.samples && len(text) > wholeUpTo {
		return c.sampled(text)
	}
	return c.exactly(text)
}

func (c *Counter) exactly(text string) int {
	if c.encoding == &guess {
		return (len(text) + bytesPerToken - 1) / bytesPerToken
	}
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	return c.encoding.load().count(text)
}

const bytesPerToken = 4 // in English prose and code, roughly

// An encoding is a vocabulary that is loaded when it is first needed.
type encoding struct {
	name      string
	key       uint8 // of its counts in a memo
	size      int   // entries in the vocabulary
	splitCase bool  // words are split where their case changes

	once       sync.Once
	vocabulary *vocabulary
}

var (
	o200k  = encoding{name: "o200k_base", key: 1, size: 199_998, splitCase: true}
	cl100k = encoding{name: "cl100k_base", key: 2, size: 100_256}
	guess  = encoding{name: "estimate", key: 3}
)

func (e *encoding) load() *vocabulary {
	e.once.Do(func() {
		var err error
		if e.vocabulary, err = newVocabulary(e); err != nil {
			panic("tokens: the embedded " + e.name + " is damaged: " + err.Error())
		}
	})
	return e.vocabulary
}
