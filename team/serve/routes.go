package serve

import (
	_ "embed"
	"io"
	"net/http"

	"github.com/agentteam/agentteam/memory/scope"
	"github.com/agentteam/agentteam/team/report"
	"github.com/agentteam/agentteam/team/runs"
)

//go:embed openapi.yaml
var openAPI []byte

func (s *Server) route() {
	s.handle("POST /runs", s.postRun)
	s.handle("GET /runs", s.listRuns)
	s.handleRun("GET /runs/{id}", s.getRun)
	s.handleRun("DELETE /runs/{id}", s.deleteRun)
	s.handleRun("GET /runs/{id}/events", s.getEvents)
	s.handleRun("POST /runs/{id}/decisions", s.postDecision)
	s.handleRun("POST /runs/{id}/answers", s.postAnswer)
	s.handleRun("GET /runs/{id}/report", s.getReport)
	s.handleRun("POST /runs/{id}/cancel", s.postCancel)
	s.handleRun("POST /runs/{id}/resume", s.postResume)
	s.handle("POST /sessions/{id}/turns", s.postTurn)
	s.handle("GET /sessions/{id}/turns", s.getTurns)
	s.handle("DELETE /scope", s.deleteScope)
	s.handle("GET /openapi.yaml", getOpenAPI)
	s.handle("GET /.well-known/agent-card.json", s.getCard)
	s.mux.Handle("POST /a2a", s.a2aHandler())
	mcpHandler := s.mcpHandler()
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		s.mux.Handle(method+" /mcp", mcpHandler)
	}
}

func (s *Server) handle(pattern string, handler func(http.ResponseWriter, *http.Request) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if err := handler(w, r); err != nil {
			s.fail(w, r, err)
		}
	})
}

// handleRun is the only way from a path to a run, and lets a caller reach only its own.
func (s *Server) handleRun(pattern string, handler func(w http.ResponseWriter, r *http.Request, runID string) error) {
	s.handle(pattern, func(w http.ResponseWriter, r *http.Request) error {
		runID := r.PathValue("id")
		if err := s.checkOwn(r.Context(), callerOf(r.Context()), runID); err != nil {
			return err
		}
		return handler(w, r, runID)
	})
}

// accepted answers a request whose effects the run's events will show.
func accepted(w http.ResponseWriter, runID string, err error) error {
	if err == nil {
		writeJSON(w, http.StatusAccepted, map[string]string{"run_id": runID})
	}
	return err
}

func (s *Server) postRun(w http.ResponseWriter, r *http.Request) error {
	body, err := readJSON[submission](r)
	if err != nil {
		return err
	}
	runID, err := s.start(r.Context(), callerOf(r.Context()), body)
	return accepted(w, runID, err)
}

func (s *Server) getRun(w http.ResponseWriter, r *http.Request, runID string) error {
	run, err := s.runs.Get(r.Context(), runID)
	if err == nil {
		writeJSON(w, http.StatusOK, runs.Summarise(&run.Result))
	}
	return err
}

func (s *Server) deleteRun(w http.ResponseWriter, r *http.Request, runID string) error {
	err := s.runs.Delete(r.Context(), runID)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) postDecision(w http.ResponseWriter, r *http.Request, runID string) error {
	body, err := readJSON[decision](r)
	if err != nil {
		return err
	}
	return accepted(w, runID, s.decide(r.Context(), callerOf(r.Context()), runID, body))
}

func (s *Server) postAnswer(w http.ResponseWriter, r *http.Request, runID string) error {
	body, err := readJSON[answer](r)
	if err != nil {
		return err
	}
	return accepted(w, runID, s.answer(r.Context(), callerOf(r.Context()), runID, body))
}

func (s *Server) getReport(w http.ResponseWriter, r *http.Request, runID string) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	page := &startedWriter{Writer: w}
	err := report.Write(r.Context(), page, s.store, runID)
	if err != nil && page.started {
		_ = s.refuse(r.Context(), err) // which logs it
		panic(http.ErrAbortHandler)    // half a page must not pass for a whole one
	}
	return err
}

type startedWriter struct {
	io.Writer
	started bool
}

func (w *startedWriter) Write(data []byte) (int, error) {
	w.started = true
	return w.Writer.Write(data)
}

func (s *Server) deleteScope(w http.ResponseWriter, r *http.Request) error {
	caller := callerOf(r.Context())
	switch {
	case caller.Scope == "":
		return refusal{http.StatusNotFound, "the caller has no scope"}
	case !caller.Admin:
		return refusal{http.StatusForbidden, "only an admin may delete a scope, whose budget goes with it"}
	}
	own, err := scope.New(s.store, caller.Scope)
	if err == nil {
		err = own.Delete(r.Context())
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) postCancel(w http.ResponseWriter, r *http.Request, runID string) error {
	return accepted(w, runID, s.runs.Cancel(r.Context(), runID))
}

func (s *Server) postResume(w http.ResponseWriter, r *http.Request, runID string) error {
	return accepted(w, runID, s.resume(r.Context(), runID))
}

func getOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(openAPI) // a client that has left cannot be told
	return nil
}
