package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// explainPause shows every waiting call, since "--approve all" allows every one.
// In a chat, the next line answers a question for the user.
func explainPause(display *progress.Display, waiting []memory.Approval, resume string, chatting bool) {
	display.Notice("The run is paused until these calls are decided.")
	for _, a := range waiting {
		display.Waiting(shellWord(runs.KeyOf(a)), a)
	}
	questions, calls := questionsAndCalls(waiting)
	advice := ""
	switch {
	case chatting && slices.ContainsFunc(questions, func(q memory.Approval) bool { return q.WaitsFor == "" }):
		advice = "\nThe next message answers the first question for you."
	case len(questions) == 1:
		advice = fmt.Sprintf("\nTo answer:\n  %s --answer TEXT", resume)
	case len(questions) > 1:
		advice = fmt.Sprintf("\nTo answer, once for each question:\n  %s --answer KEY=TEXT", resume)
	}
	if len(calls) > 0 || len(questions) == 0 {
		advice += fmt.Sprintf("\nTo go on, with a key or \"all\":\n  %s --approve all\n  %[1]s --deny all --reason TEXT", resume)
	}
	if len(calls) > 0 {
		advice += fmt.Sprintf("\nTo allow a tool for the rest of the run:\n  %s --allow %s", resume, shellWord(calls[0].Tool))
	}
	display.Notice(advice)
}

// failureAdvice says what would mend a run that failed or is partial, and how to go on from there.
func (s *settings) failureAdvice(run *team.Result, cause error, resume string) (string, exitCode) {
	cure, flags, code := "The work so far is saved. To try the rest again", "", exitFailed
	limit, limited := errors.AsType[*policy.LimitError](cause)
	refused, _ := errors.AsType[*llm.Error](cause)
	refused = cmp.Or(refused, &llm.Error{})
	// Spend would not tell, since attempts that fail count too.
	answered := slices.ContainsFunc(run.Agents, func(a team.AgentResult) bool { return a.Totals.Steps > 0 })
	switch {
	case errors.Is(cause, team.ErrPartial) && onlyBriefs(run.Missing):
		return "The senders of these briefs have answered without them, and a resume keeps those answers. For the missing work, start a new run.", code
	case limited && strings.HasPrefix(limit.Limit, policy.ScopeLimit):
		cure = "The work so far is saved. Raise or reset the budget, with: teamrun scope budget " + shellWord(run.Scope) + "\nTo go on then"
	case limited:
		flags = map[string]string{"tokens": " --max-tokens N", "dollars": " --max-cost DOLLARS", "steps": " --max-steps N", "time": " --timeout TIME"}[limit.Limit]
		if flags != "" {
			cure = "The work so far is saved. To go on with a higher limit"
		}
	case refused.MaxOutput > 0:
		cure, flags = "The request is larger than the tokens that the account may use in a minute. Raise that limit, or go on with another model", " [--model NAME]"
	case errors.As(cause, new(*policy.FitError)):
		cure, flags = "The window is too small for this team. To go on with a larger one", " --window TOKENS"
		if !answered {
			code = exitUsage // the team never got to work
		}
	case errors.Is(cause, llm.ErrOverflow):
		cure, flags = "The server takes less than was sent. To go on with its real window", " --window TOKENS"
	case errors.Is(cause, llm.ErrAuth) && len(s.opened) != 1:
		cure = "Check the key of that model, and then"
	case errors.Is(cause, llm.ErrAuth) && s.opened[0].BaseURL != "" && s.opened[0].APIKeyEnv == "":
		cure, flags = "No key was sent: a named server gets only the key named with it. To send one", " --api-key-env NAME"
		if s.model.BaseURL == "" {
			flags = " --base-url " + shellWord(publicURL(s.opened[0].BaseURL)) + flags
		}
	case errors.Is(cause, llm.ErrAuth):
		cure = "Check that " + cmp.Or(s.opened[0].APIKeyEnv, s.opened[0].vendorVar("API_KEY")) + " is set to the right key, and then"
	case errors.Is(cause, llm.ErrQuota):
		cure = "Add credit to the account or raise its quota, and then"
	case errors.Is(cause, llm.ErrRejected) && !answered && strings.Contains(strings.ToLower(refused.Code+refused.Message), "model"):
		cure, flags = "Check that the server has a model of that name. To use another", " --model NAME"
	case refused.Status == http.StatusNotFound || refused.Status == http.StatusMethodNotAllowed:
		cure, flags = "The server has no such API there. A base URL usually ends in /v1, and --api names the protocol. To correct it", " --base-url URL"
	case errors.Is(cause, llm.ErrUnavailable) && refused.Status == 0 && !answered:
		cure, flags = "Check that the server is up, and that its address is right. To try again", " [--base-url URL]"
	case errors.Is(cause, llm.ErrRejected) && refused.Status < http.StatusBadRequest && refused.Code == "" && !answered:
		cure, flags = "No model answered there. Check the base URL, and whether it is http or https. To try again", " [--base-url URL]"
	}
	return cure + ":\n  " + resume + flags, code
}

// onlyBriefs reports whether there are gaps, and each is a brief or a part of one.
func onlyBriefs(gaps []team.Gap) bool {
	return len(gaps) > 0 && !slices.ContainsFunc(gaps, func(gap team.Gap) bool {
		return !slices.ContainsFunc(strings.Split(gap.Path, "/"), logid.IsDelegated)
	})
}

// withoutRepeats shortens the error of a run whose members failed of one cause.
func withoutRepeats(text string) string {
	var lines []string
	seen := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		if _, cause, _ := strings.Cut(line, ": "); cause == "" || !seen[cause] {
			seen[cause] = true
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n  ")
}

// shellWord quotes text, where it has to, for a command that a person may paste.
func shellWord(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@", r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
