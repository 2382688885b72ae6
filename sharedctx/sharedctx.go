// Package sharedctx is all that one member of a team sees of the others, with its
// wording and its budgets. A member needs to know what the others found, not how.
//
//   - A [SharedContext] is what every member has: the objective, its role and the constraints.
//   - A [Brief] is what one is asked, with the results that it needs as [Input]s.
//   - A [Record] is those inputs in a prompt. If it does not fit, they are [Divide]d for digests.
//   - A [Post] is how any other peer's result begins, which a [Reader] is shown.
//   - A [History] is what has been said in a session.
//
// It does no I/O. Package team decides who gets what, and package agent logs it.
// Programs need only SharedContext and the constants; the rest serves those two, and changes freely.
package sharedctx

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/internal/phrase"

	"github.com/agentteam/agentteam/internal/plain"
)

// DefaultExcerptLength is how many characters of a peer's result a member is shown.
const DefaultExcerptLength = 200

// NoExcerpts is the length with which peers are shown nothing of each other's results.
const NoExcerpts = -1

// A SharedContext is the part of a team's context that every member has.
type SharedContext struct {
	Objective     string
	Constraints   []string
	ExcerptLength int // in characters; zero for [DefaultExcerptLength], or [NoExcerpts]
}

// For returns the context targeted at one role.
func (c SharedContext) For(role string) string {
	var b strings.Builder
	if c.Objective != "" {
		b.WriteString(phrase.Objective + c.Objective + "\n")
	}
	b.WriteString(phrase.Role + role)
	if len(c.Constraints) > 0 {
		b.WriteString("\n" + phrase.Constraints)
	}
	for _, constraint := range c.Constraints {
		b.WriteString("\n- " + constraint)
	}
	return b.String()
}

// HasExcerpts reports whether peers are shown how each other's results begin.
func (c SharedContext) HasExcerpts() bool { return c.ExcerptLength >= 0 }

func (c SharedContext) excerptLength() int { return cmp.Or(c.ExcerptLength, DefaultExcerptLength) }

// ExcerptRule returns the rule for a member whose result some peer sees only as an excerpt.
func (c SharedContext) ExcerptRule() string {
	return phrase.Excerpted + fmt.Sprintf("%d characters of your result, so lead with your finding.", c.excerptLength())
}

// Excerpt returns the line that peers are shown of a role's result. It ends at a word, and
// says how much it leaves out. It is one line, so a result cannot pose as another peer's.
func (c SharedContext) Excerpt(role, result string) string {
	result = strings.TrimSpace(result)
	shown := opening(result, c.excerptLength())
	line := "- " + role + ": " + strings.Join(strings.Fields(shown), " ")
	if rest := strings.TrimSpace(result[len(shown):]); rest != "" {
		line += fmt.Sprintf(" [… %d more characters]", utf8.RuneCountInString(rest))
	}
	return line
}

// opening returns at most so many characters of a text. It leaves out a word that it would
// split, since "41" must not stand for "412", unless the text has no other place to end.
func opening(text string, characters int) string {
	lastBreak, previous := 0, ' '
	for at, r := range text {
		if unicode.IsSpace(r) || standsAlone(r) || standsAlone(previous) && !unicode.IsMark(r) {
			lastBreak = at
		}
		if characters <= 0 {
			return text[:cmp.Or(lastBreak, at)]
		}
		characters--
		previous = r
	}
	return text
}

// standsAlone reports whether a character is of a script that puts no spaces between its words.
func standsAlone(r rune) bool {
	return plain.Unspaced(r) && !unicode.IsMark(r)
}
