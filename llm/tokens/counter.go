// Package tokens counts the tokens of texts, messages and requests, offline.
package tokens

import (
	"sort"
	"sync"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

// A Counter counts tokens in one encoding. It is safe for concurrent use.
type Counter struct {
	name    string
	once    sync.Once
	encoder *tiktoken.Tiktoken
}

var (
	o200k    = Counter{name: "o200k_base"}
	cl100k   = Counter{name: "cl100k_base"}
	estimate = Counter{name: "estimate"}
)

// For returns the shared counter of an encoding.
func For(encoding string) *Counter {
	if encoding == cl100k.name {
		return &cl100k
	}
	return &o200k
}

// Estimate returns a counter that guesses from the length of a text.
func Estimate() *Counter { return &estimate }

// Count returns the number of tokens in text.
func (c *Counter) Count(text string) int {
	if c == &estimate {
		return (len(text) + 3) / 4
	}
	c.once.Do(func() {
		ranks, _ := loader.NewOfflineLoader().LoadTiktokenBpe(c.name + ".tiktoken")
		bpe, _ := tiktoken.NewCoreBPE(ranks, nil, `[^\r\n\p{L}\p{N}]?\p{L}{1,200}|\p{N}{1,3}| ?[^\s\p{L}\p{N}]{1,200}[\r\n]{0,9}|\s{1,200}(?!\S)|\s`)
		c.encoder = tiktoken.NewTiktoken(bpe, nil, nil)
	})
	return len(c.encoder.EncodeOrdinary(text))
}

// Head returns the longest prefix of text of at most n tokens.
func (c *Counter) Head(text string, n int) string {
	end := sort.Search(min(len(text), 8*n), func(i int) bool { return c.Count(text[:i+1]) > n })
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:max(end, 0)]
}

// Tail returns the longest suffix of text of at most n tokens.
func (c *Counter) Tail(text string, n int) string {
	start := len(text) - sort.Search(min(len(text), 8*n), func(i int) bool { return c.Count(text[len(text)-i-1:]) > n })
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return text[start:]
}
