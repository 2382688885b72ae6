package tools

import (
	"context"
	"errors"
	"strings"
)

// ErrDeclined is the error of [Ask] when the person chose not to answer.
var ErrDeclined = errors.New("the person declined to answer")

// An Asker answers the questions of one call.
type Asker func(ctx context.Context, question string) (answer string, err error)

type askerKey struct{}

// WithAsker returns a context in which [Ask] goes to asker, to test a tool by itself.
// In a run, the agent's asker always takes its place.
func WithAsker(ctx context.Context, asker Asker) context.Context {
	return context.WithValue(ctx, askerKey{}, asker)
}

// Ask puts a question to a person. Until it is answered the error is [ErrPending], which
// the tool must return: the run then pauses, for as long as it takes.
//
// With the answer, the tool is run again from its start, perhaps in another process. So
// it should ask before it changes anything, and ask the same questions in the same order.
func Ask(ctx context.Context, question string) (string, error) {
	asker, _ := ctx.Value(askerKey{}).(Asker)
	switch {
	case asker == nil:
		return "", errors.New("only a tool that an agent has called can ask a question")
	case strings.TrimSpace(question) == "":
		return "", errors.New("the question is empty")
	}
	return asker(ctx, question)
}
