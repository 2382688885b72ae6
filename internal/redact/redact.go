// Package redact hides credentials in text that is shown or logged: vendors' API
// keys, bearer and Basic credentials, passwords in URLs and assignments, and
// private keys. It goes by their form or their label, so it misses a secret that
// looks like a word and has no name beside it, unless that is [Known].
package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Placeholder is what stands in the place of a secret.
const Placeholder = "[redacted]"

// Config says what to hide besides credentials.
type Config struct {
	Patterns []string // regular expressions, whose whole matches are hidden
	Emails   bool
}

// A Redactor is safe for concurrent use. A nil Redactor changes nothing.
type Redactor struct {
	all, custom []finder
	emails      bool
	known       *Known // nil if it learns nothing
}

// A finder calls hide with the bounds of each secret of one kind in s. It takes
// linear time.
type finder func(s string, hide func(start, end int))

// New returns a Redactor, or an error for a pattern that does not compile.
func New(cfg Config) (*Redactor, error) {
	r := &Redactor{all: []finder{vendorKeys, authorizations, urlPasswords, logons, privateKeys, keyLines, assignments, flags, besideNames, commands}, emails: cfg.Emails}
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

// OrDefault returns r, or a Redactor with the default rules if r is nil.
func (r *Redactor) OrDefault() *Redactor {
	if r == nil {
		return Default()
	}
	return r
}

// Default returns a Redactor with the default rules.
func Default() *Redactor {
	r, _ := New(Config{}) // only a pattern can fail
	return r
}

// Sharing returns a Redactor with r's rules that adds each secret it meets to known,
// and hides all that are there.
func (r *Redactor) Sharing(known *Known) *Redactor {
	if r == nil {
		return nil
	}
	shared := *r
	shared.known = known
	return &shared
}

// Learn adds the secrets in s to those that r shares.
func (r *Redactor) Learn(s string) {
	if r != nil && s != "" {
		p := pass{rules: r}
		p.redact(s, 0)
		r.known.learn(p.hidden)
	}
}

// LearnFrom is [Redactor.Learn] by other's rules.
func (r *Redactor) LearnFrom(other *Redactor, s string) {
	if r.known != nil {
		other.Sharing(r.known).Learn(s)
	}
}

// String returns s with "[redacted]" for each secret. If s is JSON or JSON Lines,
// so is the result, and patterns apply to each decoded string and each number.
func (r *Redactor) String(s string) string {
	if r == nil {
		return s
	}
	r.known.catchUp()
	p := pass{rules: r, known: r.known}
	clean := p.redact(s, 0)
	if r.known.learn(p.hidden) {
		return p.redact(s, 0) // s itself may repeat them
	}
	return clean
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

// A pass goes through one text.
type pass struct {
	rules  *Redactor
	known  *Known
	hidden []string // the secrets that it has recognised
}

// redact is String for text that is quoted in so many layers of JSON.
func (p *pass) redact(s string, layers int) string {
	if layers < maxLayers && isJSON(s) {
		return p.json(s, layers)
	}

	var edits []edit
	hide := func(start, end int) {
		if start < end {
			edits = append(edits, edit{start, end, Placeholder})
		}
	}
	// Most of the strings in JSON are too short for a key and have no other clue.
	finders := p.rules.all
	if len(s) < shortestKey && !strings.ContainsAny(s, ":=@- \t\n<(") {
		finders = p.rules.custom
	}
	for _, find := range finders {
		find(s, hide)
	}
	for _, e := range edits {
		p.hidden = append(p.hidden, s[e.start:e.end])
	}
	if p.rules.emails {
		emails(s, hide)
	}
	p.known.find(s, hide)
	sortEdits(edits)
	return apply(s, edits)
}

// An edit puts text in the place of a range of bytes.
type edit struct {
	start, end int
	text       string
}

func sortEdits(edits []edit) {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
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
