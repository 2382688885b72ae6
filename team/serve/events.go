package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/agentteam/agentteam/team/runs"
)

// keepAlive is how often a stream says something, so that no proxy takes it for dead.
const keepAlive = 15 * time.Second

// comment is a line that a client ignores.
const comment = ":\n\n"

func (s *Server) getEvents(w http.ResponseWriter, r *http.Request, runID string) error {
	watch, err := watchOf(r)
	if err != nil {
		return err
	}
	leave, err := s.admitWatcher()
	if err != nil {
		return err
	}
	defer leave()
	count, ended, err := s.runs.Count(r.Context(), runID)
	switch {
	case err != nil:
		return err
	case watch.After > count:
		return badRequest("the run has no event %d; its newest is %d", watch.After, count)
	case ended && watch.After == count:
		w.WriteHeader(http.StatusNoContent) // which tells a browser not to connect again
		return nil
	}

	stream := openStream(w)
	defer stream.close()
	for event, err := range s.runs.Watch(r.Context(), runID, watch) {
		if err != nil {
			// Not an event, which a client might count. It learns more when it connects again.
			_ = stream.write(": %q\n\n", s.refuse(r.Context(), err).text)
			break
		}
		if stream.send(event) != nil {
			break
		}
	}
	return nil
}

func watchOf(r *http.Request) (runs.Watch, error) {
	// A browser that connects again repeats the query, and adds the header.
	after := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0")
	number, err := strconv.Atoi(after)
	if err != nil || number < 0 {
		return runs.Watch{}, badRequest("Last-Event-ID and after take the number of an event, not %.40q", after)
	}
	live, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("live"), "false"))
	if err != nil {
		return runs.Watch{}, badRequest("live takes true or false")
	}
	return runs.Watch{After: number, Live: live}, nil
}

// A stream writes server-sent events. It is safe for concurrent use.
type stream struct {
	mu   sync.Mutex
	w    http.ResponseWriter // nil once it is closed
	ping *time.Timer
}

func openStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	s := &stream{w: w}
	_ = s.write(comment) // which sends the headers; a failure recurs with the first event
	return s
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	s.ping.Stop()
}

// send writes an event. JSON has no line breaks, so no text can end it or begin another.
func (s *stream) send(event runs.Event) error {
	data, err := json.Marshal(event)
	switch {
	case err != nil:
		return err
	case event.Number == 0:
		return s.write("event: %s\ndata: %s\n\n", event.Kind, data)
	}
	return s.write("id: %d\nevent: %s\ndata: %s\n\n", event.Number, event.Kind, data)
}

func (s *stream) write(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.w == nil:
		return io.ErrClosedPipe
	case s.ping == nil:
		s.ping = time.AfterFunc(keepAlive, func() { _ = s.write(comment) })
	default:
		s.ping.Reset(keepAlive)
	}
	_, err := fmt.Fprintf(s.w, format, args...)
	return errors.Join(err, http.NewResponseController(s.w).Flush())
}
