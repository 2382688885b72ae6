package tokens

import "unicode/utf8"

// maxStep is how far [Counter.Head] and [Counter.Tail] look for the next seam.
const maxStep = 1024

// Head returns the longest prefix of text that has at most n tokens and ends
// between characters: one more character would be too many. It takes time in
// proportion to the prefix, not to text.
func (c *Counter) Head(text string, n int) string {
	end := 0
	for i := 1; c.encoding != &guess && i < min(len(text), end+maxStep); i++ {
		if c.isSeam(text, i) {
			size := c.Count(text[end:i])
			if size > n {
				break
			}
			end, n = i, n-size
		}
	}
	return text[:end+c.longest(prefix, text[end:], n)]
}

// Tail is like [Counter.Head] for the end of text.
func (c *Counter) Tail(text string, n int) string {
	start := len(text)
	for i := start - 1; c.encoding != &guess && i > max(0, start-maxStep); i-- {
		if c.isSeam(text, i) {
			size := c.Count(text[i:start])
			if size > n {
				break
			}
			start, n = i, n-size
		}
	}
	return text[start-c.longest(suffix, text[:start], n):]
}

// isSeam reports whether a word or number ends at i in a way that ends a piece
// whatever surrounds it, so that the counts of the two sides add up.
func (c *Counter) isSeam(text string, i int) bool {
	if !utf8.RuneStart(text[i]) || text[i] == '\'' {
		return false
	}
	s := &c.encoding.load().splitter
	if after, _ := s.at(text, i); after&(sign|space|newline) == 0 {
		return false
	}
	_, size := utf8.DecodeLastRuneInString(text[:i])
	before, _ := s.at(text[:i], i-size)
	return before&(letter|digit) != 0
}

// longest returns the length of the longest part of text that has at most n tokens.
func (c *Counter) longest(part func(text string, size int) string, text string, n int) int {
	fits := func(size int) bool { return c.Count(part(text, size)) <= n }

	low, high := 0, min(len(text), maxTokenBytes)
	for fits(high) {
		if high == len(text) {
			return high
		}
		low, high = high, min(len(text), 2*high)
	}
	// Part of a word can have more tokens than all of it.
	if len(text)-high <= maxTokenBytes && fits(len(text)) {
		return len(text)
	}
	for high-low > 1 {
		if middle := (low + high) / 2; fits(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return len(part(text, low))
}

// prefix returns the whole characters in the first size bytes of text.
func prefix(text string, size int) string {
	if size >= len(text) {
		return text
	}
	start, _ := character(text, size)
	return text[:start]
}

// suffix returns the whole characters in the last size bytes of text.
func suffix(text string, size int) string {
	if size >= len(text) {
		return text
	}
	_, end := character(text, len(text)-size-1)
	return text[end:]
}

// character returns the bounds of the character that holds text[i]. An invalid
// byte is a character of its own.
func character(text string, i int) (start, end int) {
	for start = i; start >= max(0, i-utf8.UTFMax+1); start-- {
		if _, size := utf8.DecodeRuneInString(text[start:]); size > 1 && start+size > i {
			return start, start + size
		}
	}
	return i, i + 1
}
