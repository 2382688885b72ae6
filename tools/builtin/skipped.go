package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A reason is why a walk left something out. It reads well after a number.
type reason string

const (
	binary     reason = "binary"
	ignored    reason = "ignored by git"
	irregular  reason = "linked or special"
	overlong   reason = "with too long a line"
	secret     reason = "that may hold secrets"
	unreadable reason = "unreadable"
)

// namesPerReason is enough to show what kind of thing was left out.
const namesPerReason = 2

// skipped has the paths that a walk left out. A folder's ends in "/", and stands for all that it holds.
type skipped map[reason][]string

func (s skipped) add(why reason, name string) { s[why] = append(s[why], name) }

// notice says what was not listed or searched, or is empty.
func (s skipped) notice(done string) string {
	if len(s) == 0 {
		return ""
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, fmt.Sprintf("%d %s%s", len(s[why]), why, s.examples(why)))
	}
	return fmt.Sprintf("[files or folders not %s: %s]", done, strings.Join(parts, "; "))
}

func (s skipped) examples(why reason) string {
	if why == secret || why == ignored { // not even their names are the model's to see
		return ""
	}
	var names []string
	for _, name := range s[why][:min(len(s[why]), namesPerReason)] {
		names = append(names, display(name))
	}
	if len(s[why]) > namesPerReason {
		names = append(names, "…")
	}
	return " (" + strings.Join(names, ", ") + ")"
}
