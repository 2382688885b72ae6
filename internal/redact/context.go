package redact

import "context"

type contextKey struct{}

// NewContext returns a context that carries r, for the hooks and tools of the agent that it serves.
func NewContext(ctx context.Context, r *Redactor) context.Context {
	return context.WithValue(ctx, contextKey{}, r)
}

// FromContext returns the context's redactor, or else one with the default rules.
func FromContext(ctx context.Context) *Redactor {
	r, _ := ctx.Value(contextKey{}).(*Redactor)
	return r.OrDefault()
}
