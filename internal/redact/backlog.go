package redact

import "sync"

// A backlog holds texts that have not been searched for secrets yet.
type backlog struct {
	mu    sync.Mutex
	texts []unread
}

type unread struct {
	rules *Redactor
	text  string
}

// LearnLater is [Redactor.Learn], put off until a text is next redacted, which may be
// never. Until then s is kept, and [Known.Unsaved] lacks its secrets.
func (r *Redactor) LearnLater(s string) {
	if r == nil || r.known == nil || s == "" {
		return
	}
	b := &r.known.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	b.texts = append(b.texts, unread{r, s})
}

// catchUp learns what was put off. Others wait for it, or they would show what it is about to find.
func (k *Known) catchUp() {
	if k == nil {
		return
	}
	b := &k.backlog
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, u := range b.texts {
		u.rules.Learn(u.text)
	}
	b.texts = nil
}
