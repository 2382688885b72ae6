package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/runs"
)

const (
	howToDecide = `Reply "approve" or "deny: REASON" for all of these calls, or send a data part {"key": KEY, "approve": true} for each.`
	howToAnswer = `A reply in words answers the first question. Data parts {"key": KEY, "number": NUMBER, "answer": TEXT} and {"key": KEY, "approve": true} say what they are for.`
)

// receive starts a task, or gives one the input that it needs. It returns the number
// of the last event that came before.
func (f a2aFace) receive(ctx context.Context, m *a2a.Message) (id a2a.TaskID, after int, err error) {
	if m == nil || len(m.Parts) == 0 {
		return "", 0, badRequest("the message has no parts")
	}
	if m.TaskID == "" {
		t, err := submissionIn(m)
		if err != nil {
			return "", 0, err
		}
		runID, err := f.start(ctx, callerOf(ctx), t)
		return a2a.TaskID(runID), 0, err
	}
	after, err = f.join(ctx, m.TaskID)
	if err != nil {
		return "", 0, err
	}
	return m.TaskID, after, f.takeInput(ctx, string(m.TaskID), m.Parts)
}

func submissionIn(m *a2a.Message) (submission, error) {
	t := submission{Labels: map[string]string{contextLabel: cmp.Or(m.ContextID, a2a.NewContextID())}}
	var texts []string
	for _, part := range m.Parts {
		if part == nil {
			return t, badRequest("a part of the message is null")
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			texts = append(texts, string(content))
		case a2a.Data:
			data, err := json.Marshal(part.Data())
			if err != nil {
				return t, err
			}
			texts = append(texts, string(data))
		case a2a.Raw:
			kind := http.DetectContentType(content)
			switch {
			case kind == llm.PDF:
				t.Files = append(t.Files, llm.File{Name: part.Filename, MediaType: kind, Data: content})
			case strings.HasPrefix(kind, "image/"):
				t.Images = append(t.Images, llm.Image{MediaType: kind, Data: content})
			case strings.HasPrefix(kind, "text/") && utf8.Valid(content):
				texts = append(texts, string(content))
			default:
				return t, refusal{http.StatusUnsupportedMediaType, "a file must be a PDF, a picture, or text in UTF-8"}
			}
		default:
			return t, refusal{http.StatusUnsupportedMediaType, "the server fetches no URL; send the file's bytes"}
		}
	}
	t.Task = strings.Join(texts, "\n\n")
	return t, nil
}

// inputParts says what a paused run waits for, in words and as data.
func inputParts(run runs.Summary) []*a2a.Part {
	var paragraphs []string
	for _, approval := range run.Approvals {
		paragraphs = append(paragraphs, describe(approval))
	}
	if paragraphs == nil {
		return []*a2a.Part{a2a.NewTextPart("A tool has no result yet. Send any message to have it tried again.")}
	}
	howTo := howToDecide
	if slices.ContainsFunc(run.Approvals, isQuestion) {
		howTo = howToAnswer
	}
	return []*a2a.Part{
		a2a.NewTextPart(strings.Join(append(paragraphs, howTo), "\n\n")),
		a2a.NewDataPart(map[string][]runs.Approval{"approvals": run.Approvals}),
	}
}

// takeInput reads the data parts of a message, or else its words.
func (f a2aFace) takeInput(ctx context.Context, runID string, parts a2a.ContentParts) error {
	words, hasData := "", false
	for _, part := range parts {
		if part == nil {
			continue
		}
		words += part.Text()
		if part.Data() != nil {
			hasData = true
			if err := f.takeData(ctx, runID, part.Data()); err != nil {
				return err
			}
		}
	}
	if hasData {
		return nil
	}
	return f.takeWords(ctx, runID, words)
}

func (f a2aFace) takeData(ctx context.Context, runID string, value any) error {
	var d decision
	var a answer
	data, err := json.Marshal(value)
	err = errors.Join(err, json.Unmarshal(data, &d), json.Unmarshal(data, &a))
	switch {
	case err != nil:
		return badRequest("a data part is neither a decision nor an answer")
	case a.Answer != "" || a.Decline:
		return f.answer(ctx, callerOf(ctx), runID, a)
	}
	return f.decide(ctx, callerOf(ctx), runID, d)
}

func (f a2aFace) takeWords(ctx context.Context, runID, words string) error {
	run, err := f.runs.Get(ctx, runID)
	if err != nil {
		return err
	}
	caller := callerOf(ctx)
	own := slices.DeleteFunc(runs.Summarise(&run.Result).Approvals, func(a runs.Approval) bool { return !caller.mayDecide(a) })
	question := slices.IndexFunc(own, isQuestion)
	switch {
	case run.Status != memory.Paused: // words name no call, so they can only be about those that were shown
		return refusal{http.StatusConflict, "the task is at work, and needs no input"}
	case len(run.Approvals) == 0:
		return f.resume(ctx, runID)
	case len(own) == 0:
		return refusal{http.StatusForbidden, "the task waits for " + run.Approvals[0].WaitsFor}
	case question >= 0:
		return f.answer(ctx, caller, runID, answer{Key: own[question].Key, Number: own[question].Number, Answer: words})
	}
	verb, reason, _ := strings.Cut(words, ":")
	verb, reason = strings.ToLower(strings.Trim(verb, " \t\r\n.!")), strings.TrimSpace(reason)
	approve := (verb == "approve" || verb == "yes") && reason == "" // "yes: but only half" is not a yes
	if !approve && verb != "deny" && verb != "no" {
		return badRequest("nothing was decided. %s", howToDecide)
	}
	for _, a := range own {
		if err := f.decide(ctx, caller, runID, decision{Key: a.Key, Approve: &approve, Reason: reason}); err != nil {
			return err
		}
	}
	return nil
}
