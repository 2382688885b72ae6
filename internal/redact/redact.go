// Package redact hides credentials in text that is shown or logged: vendors' API
// keys, bearer and Basic credentials, passwords in URLs and assignments, and
// private keys. It goes by their form, so it misses a secret that looks like a word
// and has no name beside it.
package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const placeholder = "[redacted]"

// Config says what to hide besides credentials.
type Config struct {
	Patterns []string // regular expressions, whose whole matches are hidden
	Emails   bool
}

// A Redactor is safe for concurrent use. A nil Redactor changes nothing.
type Redactor struct {
	all, custom []finder
}

// A finder calls hide with the bounds of each secret of one kind in s. It takes
// linear time.
type finder func(s string, hide func(start, end int))

// New returns a Redactor, or an error for a pattern that does not compile.
func New(cfg Config) (*Redactor, error) {
	r := &Redactor{all: []finder{vendorKeys, authorizations, urlPasswords, privateKeys, assignments, flags}}
	if cfg.Emails {
		r.all = append(r.all, emails)
	}
	for _, pattern := range cfg.Patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("redaction pattern %q: %w", pattern, err)
		}
		r.custom = append(r.custom, func(s string, hide func(start, end int)) {
			for _, match := range re.FindAllStringIndex(s, -1) {
				hide(match[0], match[1])
			}
		})
	}
	r.all = append(r.all, r.custom...)
	return r, nil
}

// String returns s with "[redacted]" for each secret. If s is JSON or JSON Lines,
// so is the result, and patterns apply to each decoded string and each number.
func (r *Redactor) String(s string) string {
	if r == nil {
		return s
	}
	return r.redact(s, 0)
}

// Error returns err with its text redacted. [errors.Is] and [errors.As] reach the
// original, whose text is not.
func (r *Redactor) Error(err error) error {
	if r == nil || err == nil {
		return err
	}
	original := err.Error()
	if text := r.String(original); text != original {
		return &redactedError{text, err}
	}
	return err
}

type redactedError struct {
	text string
	err  error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.err }

// redact is String for text that is quoted in so many layers of JSON.
func (r *Redactor) redact(s string, layers int) string {
	if layers < maxLayers && isJSON(s) {
		return r.json(s, layers)
	}

	// Most of the strings in JSON are too short for a key and have no other clue.
	finders := r.all
	if len(s) < shortestKey && !strings.ContainsAny(s, ":=@-") && !strings.Contains(s, "earer ") && !strings.Contains(s, "asic ") {
		finders = r.custom
	}
	if len(finders) == 0 {
		return s
	}

	var edits []edit
	hide := func(start, end int) {
		if start < end {
			edits = append(edits, edit{start, end, placeholder})
		}
	}
	for _, find := range finders {
		find(s, hide)
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return apply(s, edits)
}

// An edit puts text in the place of a range of bytes.
type edit struct {
	start, end int
	text       string
}

// apply makes edits, which are in order. One that overlaps another extends it.
func apply(s string, edits []edit) string {
	if len(edits) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(s[done:e.start])
			out.WriteString(e.text)
		}
		done = max(done, e.end)
	}
	out.WriteString(s[done:])
	return out.String()
}
