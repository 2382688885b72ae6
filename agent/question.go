package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/tools"
)

// An interview answers the questions of one run of a tool from the rulings, up to the
// first that has none. The tool may ask from any goroutine.
type interview struct {
	store    memory.Store
	call     memory.Approval
	audience host.Peers // nil if the questions and answers are the call's alone

	mu    sync.Mutex
	asked int
	open  *memory.Approval
	err   error // of the store
}

// ask is the call's [tools.Asker].
func (v *interview) ask(ctx context.Context, text string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.open != nil {
		return "", tools.ErrPending
	}
	v.asked++
	question := v.call
	question.Question, question.Number = validText(text), v.asked
	decision, err := rulingOn(ctx, v.store, question)
	if err == nil {
		err = v.share(ctx, question, decision)
	}
	switch {
	case err != nil:
		v.err = err
		return "", err
	case decision == nil:
		v.open = &question
		return "", tools.ErrPending
	case decision.Answer != "":
		return decision.Answer, nil
	case decision.Reason != "":
		return "", fmt.Errorf("%w: %s", tools.ErrDeclined, decision.Reason)
	}
	return "", tools.ErrDeclined
}

// share tells the audience of a question, and of its answer if it has one.
func (v *interview) share(ctx context.Context, question memory.Approval, decision *Decision) error {
	if v.audience == nil {
		return nil
	}
	q := sharedctx.Question{Key: fmt.Sprintf("%s %d", question.Key, question.Number), Text: question.Question}
	if decision != nil {
		q.Reply = decision.Answer
	}
	return v.audience.PostQuestion(ctx, q)
}

// close returns the question that a tool which failed with err waits on, if any, and the
// error that stands for its call. So a tool need not take care to wrap what Ask returned.
func (v *interview) close(err error) (*memory.Approval, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case err == nil:
		return nil, nil
	case v.err != nil:
		return nil, host.InterruptError{Err: v.err}
	case v.open != nil:
		return v.open, tools.ErrPending
	}
	return nil, err
}

// answerWith takes a message as the answer to the first question that waits for the user,
// and reports whether it did. A message with attachments is more than an answer can carry.
func (s *Session) answerWith(ctx context.Context, m *Message) (bool, error) {
	paused := s.loop.log.Outcome
	if paused == nil || len(m.Images)+len(m.Files) > 0 {
		return false, nil
	}
	answered, err := Answer(ctx, s.store, paused.Approvals, m.Text)
	if !answered {
		return false, err
	}
	for _, fact := range s.loop.preamble.unknown(m.Facts) {
		if err := s.deliver(delivery{Fact: fact}); err != nil {
			return true, err
		}
	}
	return true, s.loop.inbox.amendLimits(ctx, m.Limits)
}

// Answer saves text as the answer to the first of some approvals that is a question for
// the user and has no answer yet. It reports whether there was one.
func Answer(ctx context.Context, store memory.Store, waiting []memory.Approval, text string) (bool, error) {
	notForUser := func(a memory.Approval) bool { return a.Question == "" || a.WaitsFor != "" }
	for _, question := range slices.DeleteFunc(slices.Clone(waiting), notForUser) {
		earlier, err := rulingOn(ctx, store, question)
		if err != nil {
			return false, err
		}
		if earlier != nil {
			continue
		}
		if err := Decide(ctx, store, question, Decision{Answer: text}); !errors.Is(err, ErrNotWaiting) {
			return err == nil, err
		}
	}
	return false, nil
}
