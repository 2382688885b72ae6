package llm

import (
	"errors"
	"fmt"
	"time"
)

// The kinds of [Error], for [errors.Is].
var (
	ErrOverflow    = errors.New("the request is too large for the model")
	ErrRateLimit   = errors.New("rate limited")
	ErrUnavailable = errors.New("the model is unavailable") // server errors, lost connections, streams that stall or end early
	ErrQuota       = errors.New("quota exhausted")
	ErrAuth        = errors.New("not authorised")
	ErrRejected    = errors.New("the request was rejected")
)

// ErrNoKey is why a model for a vendor's own server cannot be made without a key.
var ErrNoKey = errors.New("no API key")

// An Error is a failed model call.
type Error struct {
	Kind    error  // one of the kinds above
	Status  int    // the HTTP status, if there was one
	Code    string // the provider's code, if it gave one
	Message string // the provider's own words, without credentials

	RetryAfter time.Duration // how long the provider asked us to wait

	Usage  Usage // what the provider had reported when the attempt failed
	Unsent bool  // no connection was made, so nothing can have been billed

	// What an overflow revealed; zero where the provider did not say.
	Window   int // the limit on prompt and reply together
	MaxInput int // the limit on the prompt alone
	// MaxOutput is an output cap that would pass, where a minute's allowance
	// counts the cap. It then comes out of MaxInput.
	MaxOutput int
	Prompt    int // the prompt's size as the provider counts it
}

func (e *Error) Error() string {
	text := e.Kind.Error()
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Unwrap returns the error's kind.
func (e *Error) Unwrap() error { return e.Kind }
