// Package sharedctx is what the members of a team know of each other: the
// objective, their own role, the constraints, and how each peer's result begins.
// A member needs to know what the others found, not how they found it.
package sharedctx

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// DefaultExcerptLength is how many characters of a peer's result a member is shown.
const DefaultExcerptLength = 200

// A SharedContext is the part of a team's context that every member has.
type SharedContext struct {
	Objective     string
	Constraints   []string
	ExcerptLength int // in characters; zero for [DefaultExcerptLength]
}

// For returns the context targeted at one role.
func (c SharedContext) For(role string) string {
	var b strings.Builder
	if c.Objective != "" {
		b.WriteString("Team objective: " + c.Objective + "\n")
	}
	b.WriteString("Your role: " + role)
	if len(c.Constraints) > 0 {
		b.WriteString("\nConstraints:")
	}
	for _, constraint := range c.Constraints {
		b.WriteString("\n- " + constraint)
	}
	return b.String()
}

// Excerpt returns the line that peers are shown of a role's result. It says how
// much it leaves out. It is one line, so a result cannot pose as another peer's.
func (c SharedContext) Excerpt(role, result string) string {
	result = strings.TrimSpace(result)
	shown, room := result, cmp.Or(c.ExcerptLength, DefaultExcerptLength)
	for at := range result {
		if room--; room < 0 {
			shown = result[:at]
			break
		}
	}
	line := "- " + role + ": " + strings.Join(strings.Fields(shown), " ")
	if rest := result[len(shown):]; rest != "" {
		line += fmt.Sprintf(" [… %d more characters]", utf8.RuneCountInString(rest))
	}
	return line
}
