package runlog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// The errors of a run that a [Fault] keeps. Package team documents and exports most of them.
var (
	ErrPartial   = errors.New("part of the work is missing")
	ErrChanged   = errors.New("the team has changed since the run began")
	ErrSuspended = errors.New("the run was saved for another process to take up")
	ErrFailFast  = errors.New("the run was stopped at the first failure")
)

// A Fault is an error as it is stored. In another process, [errors.Is] and
// [errors.As] still find this module's errors in it.
type Fault struct {
	Text  string             `json:"text"`
	Kinds []string           `json:"kinds,omitempty"`
	Limit *policy.LimitError `json:"limit,omitempty"`
	Fit   *policy.FitError   `json:"fit,omitempty"`
	Model *modelFault        `json:"model,omitempty"`
}

type modelFault struct {
	llm.Error
	Kind string // in the place of the error's own
}

// faultKinds names the errors that a fault keeps. The names are part of the stored format.
var faultKinds = map[string]error{
	"partial": ErrPartial, "paused": agent.ErrPaused, "changed": ErrChanged, "fail_fast": ErrFailFast,
	"stuck": agent.ErrStuck, "no_answer": agent.ErrNoAnswer, "deadline": agent.ErrDeadline, "facts_full": agent.ErrFactsFull,
	"overflow": llm.ErrOverflow, "rate_limit": llm.ErrRateLimit, "unavailable": llm.ErrUnavailable,
	"quota": llm.ErrQuota, "auth": llm.ErrAuth, "rejected": llm.ErrRejected,
	"suspended": ErrSuspended, "format": memory.ErrFormat, "cancelled": context.Canceled, "timed_out": context.DeadlineExceeded,
}

func kindsOf(err error) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(faultKinds)), func(kind string) bool { return !errors.Is(err, faultKinds[kind]) })
}

// FaultOf returns err as it is stored, without the secrets that a redactor knows. It is nil if err is.
func FaultOf(err error, redactor *redact.Redactor) *Fault {
	if err == nil {
		return nil
	}
	f := &Fault{Text: redactor.String(err.Error()), Kinds: kindsOf(err)}
	f.Limit, _ = errors.AsType[*policy.LimitError](err)
	f.Fit, _ = errors.AsType[*policy.FitError](err)
	if refusal, ok := errors.AsType[*llm.Error](err); ok {
		if kinds := kindsOf(refusal); len(kinds) > 0 {
			f.Model = &modelFault{*refusal, kinds[0]}
			f.Model.Message = redactor.String(refusal.Message)
		}
	}
	return f
}

// Err returns the error that f was made of, as far as it was kept.
func (f *Fault) Err() error {
	if f == nil {
		return nil
	}
	e := &storedError{text: f.Text}
	for _, kind := range f.Kinds {
		if known, ok := faultKinds[kind]; ok {
			e.wrapped = append(e.wrapped, known)
		}
	}
	if f.Limit != nil {
		e.wrapped = append(e.wrapped, f.Limit)
	}
	if f.Fit != nil {
		e.wrapped = append(e.wrapped, f.Fit)
	}
	if f.Model != nil && faultKinds[f.Model.Kind] != nil {
		refusal := f.Model.Error
		refusal.Kind = faultKinds[f.Model.Kind]
		e.wrapped = append(e.wrapped, &refusal)
	}
	return e
}

type storedError struct {
	text    string
	wrapped []error
}

func (e *storedError) Error() string   { return e.text }
func (e *storedError) Unwrap() []error { return e.wrapped }
