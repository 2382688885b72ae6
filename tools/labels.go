package tools

import (
	"context"
	"maps"
)

type labelsKey struct{}

// Labels returns a copy of the labels of the request that ctx works for, such as who
// made it. They are stored with the request, so they are the same whoever resumes it.
// No model sees them or can change them.
func Labels(ctx context.Context) map[string]string {
	labels, _ := ctx.Value(labelsKey{}).(map[string]string)
	return maps.Clone(labels)
}

// WithLabels returns a context in which [Labels] gives labels, to test a tool by itself.
// In a run, the request's labels always take their place.
func WithLabels(ctx context.Context, labels map[string]string) context.Context {
	return context.WithValue(ctx, labelsKey{}, labels)
}
