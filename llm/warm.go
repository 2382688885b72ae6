package llm

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// prefixStep is how finely prompts are compared, in bytes.
	prefixStep = 2 << 10
	// worthWaiting is the least that a call must stand to save, in bytes, to be
	// held back. Providers cache nothing under about a thousand tokens.
	worthWaiting = 6 << 10
	// imageBytes is the text that has about as many tokens as an image.
	imageBytes = 4 << 10
	// maxWarmUp bounds the wait for a call that shows no sign of life. A model that
	// thinks in silence has read its prompt, and so filled the cache, by then.
	maxWarmUp = 15 * time.Second
	// maxWarmUpFailures keeps an error that every call will meet from being met one call at a time.
	maxWarmUpFailures = 2
	// cacheLifetime is the shortest for which providers keep a prefix that is not used.
	cacheLifetime = 5 * time.Minute
)

// A warmer lets one call fill a provider's cache while the others that begin
// alike wait. A cache entry can be read only once a reply has begun, so calls
// that are sent together would all pay for the prefix. The zero value is ready.
type warmer struct {
	mu      sync.Mutex
	warming map[uint64]*warmUp   // by the hash of a prefix
	warm    map[uint64]time.Time // until when
	sweepAt int                  // the size of warm at which to drop what has expired
}

// A warmUp is a call that is the first to send some of its prefixes.
type warmUp struct {
	warmer   *warmer
	prefixes []prefix
	over     chan struct{}
	failed   bool // set before over is closed
	once     sync.Once
}

// A prefix is the start of a prompt.
type prefix struct {
	hash uint64
	size int
}

// generate makes one attempt through send, once the prompt's prefix is warm or is this call's to warm.
func (w *warmer) generate(ctx context.Context, prefixes []prefix, req *Request, onText func(string), send func(*Request, func(string)) error) error {
	own, err := w.await(ctx, prefixes)
	if err != nil {
		return err
	}
	if own == nil {
		return send(req, onText)
	}
	defer own.end(false) // unless it has ended well
	watched := *req
	watched.OnBegin = func() { own.end(true) }
	err = send(&watched, func(text string) {
		own.end(true)
		if onText != nil {
			onText(text)
		}
	})
	own.end(err == nil)
	return err
}

// await returns when a call with these prefixes may go, with its warm-up if it has one.
func (w *warmer) await(ctx context.Context, prefixes []prefix) (*warmUp, error) {
	if len(prefixes) == 0 {
		return nil, nil
	}
	patience := time.NewTimer(maxWarmUp)
	defer patience.Stop()
	for failures := 0; failures < maxWarmUpFailures; {
		own, other := w.join(prefixes)
		if other == nil {
			return own, nil
		}
		select {
		case <-other.over:
			if other.failed {
				failures++
			}
		case <-patience.C:
			other.end(true)
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, nil
}

// join returns the warm-up that is worth waiting for, or else starts one.
func (w *warmer) join(prefixes []prefix) (own, other *warmUp) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now, cached, shared := time.Now(), 0, 0
	for _, p := range prefixes {
		if now.Before(w.warm[p.hash]) {
			cached = p.size
		} else if up := w.warming[p.hash]; up != nil {
			shared, other = p.size, up
		}
	}
	if shared-cached >= worthWaiting {
		return nil, other
	}
	if w.warming == nil {
		w.warming, w.warm = map[uint64]*warmUp{}, map[uint64]time.Time{}
	}
	own = &warmUp{warmer: w, prefixes: prefixes, over: make(chan struct{})}
	for _, p := range prefixes {
		if w.warming[p.hash] == nil {
			w.warming[p.hash] = own
		}
	}
	return own, nil
}

// end lets the waiting calls go on. Only its first call counts.
func (u *warmUp) end(cached bool) {
	u.once.Do(func() {
		w, now := u.warmer, time.Now()
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, p := range u.prefixes {
			if w.warming[p.hash] == u {
				delete(w.warming, p.hash)
			}
			if cached {
				w.warm[p.hash] = now.Add(cacheLifetime)
			}
		}
		if len(w.warm) > w.sweepAt {
			maps.DeleteFunc(w.warm, func(_ uint64, until time.Time) bool { return now.After(until) })
			w.sweepAt = 2 * len(w.warm)
		}
		u.failed = !cached
		close(u.over)
	})
}

var prefixSeed = maphash.MakeSeed()

// prefixesOf returns the prefixes of a conversation's first request, shortest first,
// if it is long enough to matter. A later request follows its own, which is cached.
func prefixesOf(model Info, req *Request) []prefix {
	if slices.ContainsFunc(req.Messages, func(m *Message) bool { return m == nil || m.Role == Assistant }) {
		return nil
	}
	var hash maphash.Hash
	hash.SetSeed(prefixSeed)
	size := 0
	write := func(text string) {
		hash.WriteString(text)
		size += len(text)
	}
	hash.WriteString(model.Endpoint + " " + model.Name)
	for _, tool := range req.Tools {
		write(tool.Name)
		write(tool.Description)
		hash.Write(tool.Schema)
		size += len(tool.Schema)
	}
	var prefixes []prefix
	mark := func() {
		if size >= worthWaiting {
			prefixes = append(prefixes, prefix{hash.Sum64(), size})
		}
	}
	writeText := func(text string) {
		for text != "" {
			step := min(prefixStep, len(text))
			write(text[:step])
			mark()
			text = text[step:]
		}
	}
	for _, m := range req.Messages {
		write(string(m.Role))
		shared, own := m.Split()
		writeText(shared)
		for _, image := range m.Images {
			hash.Write(image.Data)
			size += imageBytes
			mark()
		}
		for _, file := range m.Files {
			hash.Write(file.Data)
			size += worthWaiting // a single page is
			mark()
		}
		writeText(own)
	}
	return prefixes
}
