// Package linematch finds the lines that match a regular expression, many times
// faster than package regexp does. It skips to lines that hold a literal which every
// match needs, and decides on them with an automaton that it builds as it goes.
package linematch

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// minLiteral is the length below which a literal is too common to be worth a search of its own.
const minLiteral = 2

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	program *syntax.Prog
	literal []byte // every match holds it
}

// Compile takes the syntax of package regexp.
func Compile(expr string) (*Pattern, error) {
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	return &Pattern{program, []byte(requiredLiteral(parsed))}, err
}

// requiredLiteral returns the longest text that it can tell is in every match of re.
func requiredLiteral(re *syntax.Regexp) (longest string) {
	switch {
	case re.Op == syntax.OpLiteral:
		// U+FFFD also matches any byte that is not UTF-8.
		if re.Flags&syntax.FoldCase == 0 && !slices.Contains(re.Rune, utf8.RuneError) {
			return string(re.Rune)
		}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		for _, part := range re.Sub {
			if literal := requiredLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

// A Matcher searches for a pattern on one goroutine.
type Matcher struct {
	literal   []byte
	automaton *automaton
}

// Matcher returns a new matcher, which gets faster with use.
func (p *Pattern) Matcher() *Matcher { return &Matcher{p.literal, newAutomaton(p.program)} }

// Count returns how many lines match. Every line, the last too, must end in "\n".
func (m *Matcher) Count(lines []byte) (count int) {
	if len(m.literal) < minLiteral {
		return m.automaton.count(lines)
	}
	for {
		at := bytes.Index(lines, m.literal)
		if at < 0 {
			return count
		}
		start := bytes.LastIndexByte(lines[:at], '\n') + 1
		end := at + bytes.IndexByte(lines[at:], '\n') + 1
		count += m.automaton.count(lines[start:end])
		lines = lines[end:]
	}
}
