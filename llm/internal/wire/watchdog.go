package wire

import (
	"context"
	"io"
	"time"
)

// A watchdog ends a request whose server falls silent or sends too much. It
// runs only while we wait, so a slow consumer of the text is not a stall.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration

	body         io.Reader
	event, total int
}

// watch starts a watchdog. The context's cause says if it went off.
func watch(ctx context.Context, patience time.Duration) (_ context.Context, _ *watchdog, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() { cancel(Unavailable("the server sent nothing for %v", patience)) })
	return ctx, &watchdog{timer: timer, patience: patience}, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (w *watchdog) Read(p []byte) (int, error) {
	if err := w.check(); err != nil {
		return 0, err
	}
	w.timer.Reset(w.patience)
	n, err := w.body.Read(p)
	w.timer.Stop()
	w.event += n
	w.total += n
	return n, err
}

func (w *watchdog) check() error {
	switch {
	case w.event > maxEvent:
		return rejected("the server sent more than %d MiB in one piece", maxEvent>>20)
	case w.total > maxStream:
		return rejected("the stream is longer than %d MiB", maxStream>>20)
	}
	return nil
}

func (w *watchdog) drain() {
	w.timer.Reset(drainTime)
	_, _ = io.CopyN(io.Discard, w.body, drainBytes) // At worst the connection is not reused.
}
