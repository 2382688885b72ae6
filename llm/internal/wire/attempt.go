package wire

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/agentteam/agentteam/llm"
)

// An attempt is the form in which a request is sent.
type attempt struct {
	rules     Rules // the model's, with those that this request has taught
	sent      Rules // as the settings have adapted them
	settings  llm.Settings
	output    json.RawMessage // the schema for the provider to enforce
	maxOutput int
	images    imagePlan

	capped        bool            // maxOutput is the limit that the server stated
	restart       bool            // no state is sent
	outputSent    bool            // the last request held the schema
	refusedOutput json.RawMessage // the schema, once it is left out
	fileRefusal   string          // why the files that came after the task are left out
}

// cure changes what failure complains of, and reports whether there was anything to change.
func (a *attempt) cure(failure *llm.Error, req *llm.Request, barred Rules) bool {
	if a.sent.triesResponses() && lacksRoute(failure) {
		a.rules |= NoResponses
		return true
	}
	if !errors.Is(failure, llm.ErrRejected) && failure.Status != http.StatusInternalServerError {
		return a.images.cure(failure)
	}
	if a.sent.UseResponses() {
		barred |= ViaResponses | ReasoningOff
	}
	if rule := lesson(failure, ^(a.rules | barred)); rule != 0 {
		a.rules |= rule
		return true
	}
	if limit := number(outputLimit(), failure.Message); !a.capped && limit > 0 && (limit < a.maxOutput || a.maxOutput == 0) {
		a.maxOutput, a.capped = limit, true
		return true
	}
	if !a.restart && refusesState(failure) && slices.ContainsFunc(req.Messages, func(m *llm.Message) bool { return m.State != nil }) {
		a.restart = true
		return true
	}
	if a.fileRefusal == "" && refusesLaterFiles(failure, req) {
		a.fileRefusal = failure.Message
		return true
	}
	return a.images.cure(failure) || a.guess(failure)
}

// guess gives up what the user never asked for, since servers refuse that in too many words to list.
func (a *attempt) guess(failure *llm.Error) bool {
	refused := errors.Is(failure, llm.ErrRejected)
	switch {
	case a.outputSent && (refused || schemaComplaint().MatchString(failure.Message)):
		a.output, a.refusedOutput = nil, a.output
	case a.sent.triesResponses() && refused:
		a.rules |= NoResponses
		if a.refusedOutput != nil { // The schema was not at fault.
			a.output, a.refusedOutput = a.refusedOutput, nil
		}
	default:
		return false
	}
	return true
}

var schemaComplaint = pattern(`schema|grammar|response_format|structured output`)

// lacksRoute reports whether failure is how a server answers a path that it does not have.
func lacksRoute(failure *llm.Error) bool {
	return slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failure.Status)
}
