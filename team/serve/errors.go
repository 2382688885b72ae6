package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// A refusal is an error as a client may see it.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// statuses are those of the errors that a client can do something about.
var statuses = []struct {
	err    error
	status int
}{
	{team.ErrUnknownRun, http.StatusNotFound},
	{memory.ErrRunQuery, http.StatusBadRequest},
	{runs.ErrNoSuchEvent, http.StatusBadRequest},
	{agent.ErrNotWaiting, http.StatusConflict},
	{memory.ErrBusy, http.StatusConflict},
	{team.ErrChanged, http.StatusConflict},
	{runs.ErrFull, http.StatusTooManyRequests},
	{runs.ErrClosed, http.StatusServiceUnavailable},
}

// refuse returns what a client is told of an error. One that is not its business, which
// may name the store's address or another's data, goes only to the log.
func (s *Server) refuse(ctx context.Context, err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes", tooLarge.Limit)}
	}
	err = redact.Default().Error(err)
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			_, detail, _ := strings.Cut(err.Error(), known.err.Error()) // a store puts its address first
			return refusal{known.status, known.err.Error() + detail}
		}
	}
	if ctx.Err() == nil {
		s.logger.Error().Err(err).Msg("a request failed")
	}
	return refusal{http.StatusInternalServerError, "the server failed; its log says why"}
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused := s.refuse(r.Context(), err)
	switch refused.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, refused.status, errorBody{refused.text})
}

type errorBody struct {
	Error string `json:"error"`
}

// An unroutedWriter puts JSON in the place of the plain text with which a mux refuses a request.
type unroutedWriter struct{ http.ResponseWriter }

func (w unroutedWriter) WriteHeader(status int) {
	switch status {
	case http.StatusNotFound:
		writeJSON(w.ResponseWriter, status, errorBody{"there is no such route; GET /openapi.yaml lists them"})
	case http.StatusMethodNotAllowed:
		writeJSON(w.ResponseWriter, status, errorBody{"this route takes only " + w.Header().Get("Allow")})
	default: // a redirect to the clean form of the path
		w.ResponseWriter.WriteHeader(status)
	}
}

func (unroutedWriter) Write(text []byte) (int, error) { return len(text), nil }
