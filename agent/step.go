package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

// maxRefits bounds the retries after a provider has found a request too large.
const maxRefits = 6

var errTruncated = &llm.Error{Kind: llm.ErrOverflow, Message: "the server silently dropped part of the prompt; state its real window"}

// A stepper takes one step: from the log as it stands to the next reply.
type stepper struct {
	*state
	briefing  *briefing
	compactor *compactor
	generator *generator
	inbox     *inbox
	judge     *judge
	preamble  *preamble
	progress  *progress
	events    *reporter

	onFallback bool
}

// step fits the prompt, calls the model and logs its reply.
func (s *stepper) step(ctx context.Context) error {
	var tried attempts
	for {
		if err := s.fit(ctx); err != nil {
			return errors.Join(tried.refused, err)
		}
		if s.inbox.hasMail() || s.track.Behind() {
			return nil // something came during a summary, and belongs in this request
		}
		req := s.request()
		s.events.announceRequest(ctx)
		s.events.startText()
		resp, text, err := s.generator.generate(ctx, s.model, s.gate, req, false)
		if err == nil {
			return s.judge.accept(ctx, resp, text)
		}
		if err := s.tryAnotherWay(ctx, req, err, &tried); err != nil {
			return err
		}
	}
}

// attempts are those of one step.
type attempts struct {
	failed  int
	refused error // the newest refusal of a request as too large
}

// tryAnotherWay readies the next attempt after req has failed, or returns why there is none.
func (s *stepper) tryAnotherWay(ctx context.Context, req *llm.Request, err error, tried *attempts) error {
	refusal, fromProvider := errors.AsType[*llm.Error](err)
	switch fallback := s.agent.config.Fallback; {
	case !fromProvider || ctx.Err() != nil:
		return err
	case s.canShrink(req, refusal) && tried.failed < maxRefits:
		tried.refused = err
		s.generator.retrying(fmt.Errorf("fitting the prompt again: %w", err), 0)
	case s.canDropTools(ctx, req):
		s.generator.retrying(fmt.Errorf("going on without recall and remember: %w", err), 0)
	case fallback != nil && !s.onFallback:
		s.generator.retrying(fmt.Errorf("switching to %s: %w", fallback.Info().Name, err), 0)
		s.useModel(fallback)
		s.onFallback, *tried = true, attempts{}
	default:
		return fmt.Errorf("%s: %w", s.gate.Model.Name, err)
	}
	tried.failed++
	return nil
}

// canShrink reports whether a smaller request may pass. Without context management, only its output cap can be lowered.
func (s *stepper) canShrink(req *llm.Request, refusal *llm.Error) bool {
	lowersCap := refusal.MaxOutput > 0 && refusal.MaxOutput < req.MaxOutput
	return errors.Is(refusal, llm.ErrOverflow) && (!s.gate.Off() || lowersCap)
}

// canDropTools reports whether the model has just turned out to take no tools, and req had none but the agent's own.
func (s *stepper) canDropTools(ctx context.Context, req *llm.Request) bool {
	if len(req.Tools) == 0 || len(s.agent.specs()) > 0 || s.gate.Model.NoTools {
		return false
	}
	info, err := s.info(ctx, s.model)
	return err == nil && info.NoTools
}

// fit compacts the view if it is due, and logs that.
func (s *stepper) fit(ctx context.Context) (err error) {
	if err := s.generator.resize(ctx); err != nil {
		return err
	}
	if logged, now := s.log.Setup.Model, s.gate.Model; logged.Name != now.Name || logged.Window != now.Window || logged.NoTools != now.NoTools || logged.Reasons != now.Reasons {
		if err := s.preamble.logSetup(ctx); err != nil {
			return err
		}
	}
	if err := s.briefing.refitInputs(ctx); err != nil {
		return err
	}
	share := 0
	if s.budget != nil {
		if share, err = s.budget.Share(ctx, s.env.Log.Agent); err != nil {
			return err
		}
	}
	share, err = s.track.Share(ctx, share)
	if err != nil {
		return err
	}
	return s.compactor.compact(ctx, share)
}

// request returns the request for the next step.
func (s *stepper) request() *llm.Request {
	req := s.log.NextPrompt()
	req.MaxOutput = s.gate.Budget.OutputReserve
	req.Settings = s.agent.config.settingsFor(s.gate.Model)
	// A model that had to call a tool in every reply could never answer.
	if req.Settings.ForcesCall() && s.log.Totals.Steps > s.log.Earlier.Steps {
		req.Settings.ToolChoice = ""
	}
	// Under the schema, the rest of an answer that was cut off would have to start afresh.
	if output := s.agent.config.Output; output != nil && s.draft.text == "" {
		req.Output, req.AnswerDue = output.schema, s.answerIsDue()
	}
	return req
}

// answerIsDue reports whether the model can do without its tools. After one
// unusable answer it may still go back to them; after two, it has had its chance.
func (s *stepper) answerIsDue() bool {
	if s.progress.repairs > 1 {
		return true
	}
	isCut := func(turn memory.Turn) bool {
		return slices.ContainsFunc(turn, func(item memory.Item) bool { return item.Cut })
	}
	hasTools := len(s.agent.specs())+len(s.agent.config.Settings.HostedTools) > 0
	mayRecall := s.budget != nil || s.log.Totals.Compactions > 0 || slices.ContainsFunc(s.log.Turns, isCut)
	return !hasTools && !mayRecall
}
