package team

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
)

// A Step is what Go code in a team is given: a member's Func, or its When.
type Step struct {
	Task   string // the request's, or the brief that the member was sent
	Images []llm.Image
	Files  []llm.File
	Item   string // if the member has items

	// Results has the whole result of each member that it needs, by role. Read a typed one with [ResultOf].
	Results map[string]string
	// Omitted are the members that it needs and whose When has left them out.
	Omitted []string

	// Key is unique to the step and the same after a crash and a resume. Pass it to
	// services that take an idempotency key.
	Key string
}

// ResultOf returns the result of a member that a step needs: as it is for a string, and otherwise decoded from JSON.
func ResultOf[T any](step Step, role string) (value T, err error) {
	result, ok := step.Results[role]
	switch text, isText := any(&value).(*string); {
	case slices.Contains(step.Omitted, role):
		return value, fmt.Errorf("%s was left out, so it has no result", role)
	case !ok:
		return value, fmt.Errorf("a step has only the results that it needs: %w", suggest.Unknown("role", role, slices.Sorted(maps.Keys(step.Results))))
	case isText:
		*text = result
		return value, nil
	}
	if value, err = agent.Decode[T](result); err != nil {
		return value, fmt.Errorf("%s: %w", role, err)
	}
	return value, nil
}

// A Func is a Go function that does a member's work. Make one with [FuncOf].
type Func struct {
	run   func(context.Context, Step) (string, error)
	typed bool
}

// FuncOf returns the Func of fn. A string is the member's result as it is, and any other Out is JSON.
//
// Once fn has returned a result it is not called again. If it fails, so does the member, and a
// resume calls it again, as after a crash. [tools.ErrPending] pauses the run until a resume.
func FuncOf[Out any](fn func(context.Context, Step) (Out, error)) *Func {
	if fn == nil {
		return &Func{}
	}
	_, isText := any(new(Out)).(*string)
	return &Func{typed: !isText, run: func(ctx context.Context, step Step) (string, error) {
		out, err := fn(ctx, step)
		if err != nil {
			return "", err
		}
		if text, ok := any(&out).(*string); ok {
			return plain.Valid(*text), nil
		}
		encoded, err := plain.JSON(out)
		if err != nil {
			return "", fmt.Errorf("the function ran, but its result cannot be written as JSON: %w", err)
		}
		return encoded, nil
	}}
}

func checkFunc(m *Member) error {
	switch {
	case m.Func == nil:
	case m.Func.run == nil:
		return errors.New("its Func must come from FuncOf, with a function")
	case m.Team != nil || m.Model != nil || m.Review != nil || len(m.Tools)+len(m.Rules)+len(m.Skills)+len(m.Facts)+len(m.Delegates)+len(m.Handoffs) > 0:
		return errors.New("it is a Go function, so it has no team, model, tools, rules, skills, facts, delegates, handoffs or review")
	case !reflect.ValueOf(m.Settings).IsZero() || !reflect.ValueOf(m.Context).IsZero():
		return errors.New("it is a Go function, which calls no model, so it takes no Settings or Context")
	case m.Output != nil:
		return errors.New("it is a Go function, whose own type is that of its result, so it takes no Output")
	}
	return nil
}
