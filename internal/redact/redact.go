// Package redact hides credentials in text that is shown or logged.
package redact

import (
	"fmt"
	"regexp"
)

// Config says what to hide besides credentials.
type Config struct {
	Patterns []string // regular expressions
	Emails   bool
}

// A Redactor hides credentials. A nil Redactor changes nothing.
type Redactor struct{ patterns []*regexp.Regexp }

// New returns a Redactor, or an error for a pattern that does not compile.
func New(cfg Config) (*Redactor, error) {
	r := &Redactor{}
	for _, p := range append([]string{`\bsk-[\w-]{20,}`}, cfg.Patterns...) {
		re, err := regexp.Compile(p)
		if err != nil {
			return nil, fmt.Errorf("redaction pattern: %w", err)
		}
		r.patterns = append(r.patterns, re)
	}
	return r, nil
}

// String returns s with its secrets replaced.
func (r *Redactor) String(s string) string {
	if r == nil {
		return s
	}
	for _, re := range r.patterns {
		s = re.ReplaceAllLiteralString(s, "[redacted]")
	}
	return s
}

// Error returns err with its text redacted.
func (r *Redactor) Error(err error) error {
	if r == nil || err == nil {
		return err
	}
	return &redacted{r.String(err.Error()), err}
}

type redacted struct {
	text string
	err  error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.err }
