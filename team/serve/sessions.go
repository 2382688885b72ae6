package serve

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// sessionRun returns the id of a session's run. Callers choose the names of their
// sessions, so the same name must mean another run in another scope.
func (s *Server) sessionRun(r *http.Request) string {
	const idBytes = 16 // too many for two names to share an id
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.owner, callerOf(r.Context()).Scope, r.PathValue("id")))
	return fmt.Sprintf("session-%x", sum[:idBytes])
}

func (s *Server) postTurn(w http.ResponseWriter, r *http.Request) error {
	body, err := readJSON[submission](r)
	if err != nil {
		return err
	}
	if body.empty() {
		return badRequest("the message is empty: give a task")
	}
	req, err := s.request(callerOf(r.Context()), body)
	if err != nil {
		return err
	}
	req.RunID, req.Session = s.sessionRun(r), true
	after, _, err := s.runs.Count(r.Context(), req.RunID)
	if err != nil && !errors.Is(err, team.ErrUnknownRun) {
		return err
	}
	if _, err := s.runs.Start(r.Context(), req); err != nil {
		return err
	}
	writeJSON(w, http.StatusAccepted, struct {
		RunID string `json:"run_id"`
		After int    `json:"after"`
	}{req.RunID, after})
	return nil
}

// A turn is the part of a [team.Turn] that openapi.yaml promises.
type turn struct {
	Number   int           `json:"number"`
	Started  time.Time     `json:"started"`
	Task     string        `json:"task"`
	Status   memory.Status `json:"status"`
	Output   string        `json:"output"`
	Error    string        `json:"error,omitempty"`
	Answerer string        `json:"answerer,omitempty"`
}

func (s *Server) getTurns(w http.ResponseWriter, r *http.Request) error {
	runID := s.sessionRun(r)
	stored, err := team.Turns(r.Context(), s.store, runID)
	if err != nil {
		return err
	}
	if len(stored) == 0 {
		return refusal{http.StatusNotFound, "there is no such session"}
	}
	turns := make([]turn, len(stored))
	for i, t := range stored {
		turns[i] = turn{Number: t.Number, Started: t.Started, Task: t.Task, Status: t.Status, Output: t.Output, Error: t.Error, Answerer: t.Answerer}
	}
	writeJSON(w, http.StatusOK, struct {
		RunID string `json:"run_id"`
		Turns []turn `json:"turns"`
	}{runID, turns})
	return nil
}
