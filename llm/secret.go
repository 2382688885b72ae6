package llm

// A Secret holds an API key so that it cannot be printed or marshalled. The
// zero value is no key.
type Secret struct {
	// A closure, because reflection reads unexported strings and follows pointers.
	reveal func() string
}

// NewSecret wraps key.
func NewSecret(key string) Secret {
	return Secret{func() string { return key }}
}

// Reveal returns the key, to put it in a request.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

func (Secret) String() string { return "[redacted]" }

// MarshalText writes a placeholder.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
