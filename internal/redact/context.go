package redact

import "context"

type contextKey struct{}

// NewContext returns a context that carries r, for the hooks of the agent that it serves.
func NewContext(ctx context.Context, r *Redactor) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// FromContext returns the context's redactor, or else one with the default rules.
func FromContext(ctx context.Context) *Redactor {
	if r, _ := ctx.Value(contextKey{}).(*Redactor); r != nil {
		return r
	}
	r, _ := New(Config{}) // only a pattern can fail
	return r
}
