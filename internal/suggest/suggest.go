// Package suggest matches names forgivingly and words the error for one that is
// not known.
package suggest

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxChoices = 12 // names listed in one error
	maxName    = 80 // characters of an unknown name that are compared and shown
)

// Normalize returns the form in which names are compared: lower case, without
// outer spaces, and with "_" for "-".
func Normalize(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
}

// Unknown returns the error for a name that is not among the known ones. It
// offers the nearest of them or, if none is near, lists them. What is the kind of
// thing named, such as "strategy".
func Unknown(what, name string, known []string) error {
	if utf8.RuneCountInString(name) > maxName {
		name = fmt.Sprintf("%.*s…", maxName, name)
	}
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none to choose from", what, name)
	}
	if near, ok := Nearest(name, known); ok {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, near)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", what, name, list(known))
}

// Nearest returns the known name that name misspells or, failing that, the only
// one that it abbreviates or extends.
func Nearest(name string, known []string) (string, bool) {
	name = Normalize(name)
	length := utf8.RuneCountInString(name)

	// One edit in three characters, and two from four on, since swapping neighbours costs two.
	allowed := max(length/3, min(length/2, 2))
	best, least := "", allowed+1
	var related []string
	for _, candidate := range known {
		normal := Normalize(candidate)
		if d := levenshtein.ComputeDistance(name, normal); d < least {
			best, least = candidate, d
		}
		if min(len(name), len(normal)) >= 3 && (strings.Contains(normal, name) || strings.Contains(name, normal)) {
			related = append(related, candidate)
		}
	}
	switch {
	case least <= allowed:
		return best, true
	case len(related) == 1:
		return related[0], true
	}
	return "", false
}

func list(names []string) string {
	quoted := make([]string, min(len(names), maxChoices))
	for i := range quoted {
		quoted[i] = strconv.Quote(names[i])
	}
	text := strings.Join(quoted, ", ")
	if more := len(names) - len(quoted); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
