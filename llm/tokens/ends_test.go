package tokens_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentteam/agentteam/llm/tokens"
)

func checkEnds(t *testing.T, c *tokens.Counter, text string, n int) {
	t.Helper()
	head, tail := c.Head(text, n), c.Tail(text, n)
	after, isPrefix := strings.CutPrefix(text, head)
	before, isSuffix := strings.CutSuffix(text, tail)
	_, next := utf8.DecodeRuneInString(after)
	_, previous := utf8.DecodeLastRuneInString(before)
	characters := utf8.RuneCountInString

	var fault string
	switch {
	case !isPrefix || !isSuffix:
		fault = "are not its ends"
	case c.Count(head) > max(n, 0) || c.Count(tail) > max(n, 0):
		fault = "are too long"
	case characters(head)+characters(after) != characters(text), characters(before)+characters(tail) != characters(text):
		fault = "split a character"
	case after != "" && c.Count(text[:len(head)+next]) <= n, before != "" && c.Count(text[len(before)-previous:]) <= n:
		fault = "could be longer"
	case c.Count(text) <= n && after+before != "":
		fault = "are not the whole text, which fits"
	default:
		return
	}
	t.Fatalf("the %d-token ends of %.200q %s: %.200q and %.200q", n, text, fault, head, tail)
}

func TestHeadAndTail(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, c := range []*tokens.Counter{tokens.For("o200k_base"), tokens.For("cl100k_base"), tokens.Estimate()} {
		for range 5000 {
			checkEnds(t, c, mix(random, fragments, random.IntN(25)), random.IntN(25)-1)
		}
		for _, alphabet := range runs {
			checkEnds(t, c, "one "+mix(random, alphabet, 1200)+" two", 30)
		}
	}
}

func FuzzHeadAndTail(f *testing.F) {
	f.Add(strings.Join(fragments, ""), 20)
	f.Fuzz(func(t *testing.T, text string, n int) {
		for _, encoding := range encodings {
			checkEnds(t, tokens.For(encoding), text, n)
		}
	})
}

func BenchmarkHeadAndTail(b *testing.B) {
	for name, text := range map[string]string{
		"prose":    strings.Repeat("The quick brown fox jumps over the lazy dog.\n", 500_000),
		"unbroken": mix(rand.New(rand.NewPCG(6, 6)), []string{"A", "C", "G", "T"}, 20_000_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				tokens.For("").Head(text, 1000)
				tokens.For("").Tail(text, 1000)
			}
		})
	}
}
