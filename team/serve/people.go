package serve

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/team/runs"
)

// A decision is a client's word on one approval.
type decision struct {
	Key     string `json:"key"`
	Approve *bool  `json:"approve"` // a slip that leaves it out must not deny the call for good
	Reason  string `json:"reason"`
	Always  bool   `json:"always"`
}

func (s *Server) decide(ctx context.Context, caller Caller, runID string, d decision) error {
	switch {
	case d.Key == "" || d.Approve == nil:
		return badRequest(`a decision needs the approval's "key", and "approve" as true or false`)
	case d.Always && !*d.Approve:
		return badRequest(`a decision with "always" must approve the call`)
	}
	if err := s.checkDecider(ctx, caller, runID, d.Key, 0); err != nil {
		return err
	}
	return s.runs.Decide(ctx, runID, d.Key, agent.Decision{Approve: *d.Approve, Reason: d.Reason, Always: d.Always})
}

// An answer is a client's word on one question.
type answer struct {
	Key     string `json:"key"`
	Number  int    `json:"number"` // so that an answer which is sent again cannot pass for that to the call's next question
	Answer  string `json:"answer"`
	Decline bool   `json:"decline"`
	Reason  string `json:"reason"`
}

func (s *Server) answer(ctx context.Context, caller Caller, runID string, a answer) error {
	a.Answer = strings.TrimSpace(a.Answer)
	if a.Key == "" || a.Number < 0 || a.Decline == (a.Answer != "") {
		return badRequest(`an answer needs the question's "key", and either "answer" or "decline"`)
	}
	a.Number = max(a.Number, 1)
	if err := s.checkDecider(ctx, caller, runID, a.Key, a.Number); err != nil {
		return err
	}
	return s.runs.Answer(ctx, runID, a.Key, a.Number, agent.Decision{Answer: a.Answer, Reason: a.Reason})
}

// checkDecider passes only what the caller can be seen to be entitled to, or what has been
// decided already. A call that is still to come may turn out to be someone else's.
func (s *Server) checkDecider(ctx context.Context, caller Caller, runID, key string, number int) error {
	run, err := s.runs.Get(ctx, runID)
	if err != nil || run.Decided(key, number) {
		return err
	}
	waiting := runs.Summarise(&run.Result).Approvals
	at := slices.IndexFunc(waiting, func(a runs.Approval) bool { return a.Key == key })
	switch {
	case at < 0:
		return fmt.Errorf("%w: %q is not among the run's approvals", agent.ErrNotWaiting, key)
	case waiting[at].Number != number && !isQuestion(waiting[at]):
		return refusal{http.StatusConflict, "that call waits for a decision, not for an answer"}
	case waiting[at].Number != number:
		return refusal{http.StatusConflict, fmt.Sprintf("that call waits for the answer to its question number %d", waiting[at].Number)}
	case !caller.mayDecide(waiting[at]):
		return refusal{http.StatusForbidden, "that call waits for " + waiting[at].WaitsFor}
	}
	return nil
}

func isQuestion(a runs.Approval) bool { return a.Question != "" }

// describe puts a question to a person, or a waiting call exactly as it would be made.
func describe(a runs.Approval) string {
	text := fmt.Sprintf("%s asks to call %s with:\n%s\n\n%s", a.Role, a.Tool, a.Arguments, a.Preview)
	if isQuestion(a) {
		text = a.Role + " asks: " + a.Question
	}
	if a.WaitsFor != "" {
		text = "For " + a.WaitsFor + ": " + text
	}
	return strings.TrimSpace(text)
}
