package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy/gate"
)

// maxRefits bounds the retries after a provider has found a request too large.
const maxRefits = 6

var errTruncated = &llm.Error{Kind: llm.ErrOverflow, Message: "the server silently dropped part of the prompt; state its real window"}

// step fits the prompt, calls the model and logs its reply.
func (s *Session) step(ctx context.Context) error {
	var refused error
	for refits := 0; ; refits++ {
		if err := s.fit(ctx); err != nil {
			return errors.Join(refused, err)
		}
		if s.hasMail() {
			return nil // something came during a summary, and belongs in this request
		}
		req := s.request()
		s.announceRequest(ctx)
		s.startText()
		resp, text, err := s.generate(ctx, s.model, s.gate, req, false)
		if err == nil {
			return s.accept(ctx, resp, text)
		}

		refusal, fromProvider := errors.AsType[*llm.Error](err)
		switch fallback := s.agent.config.Fallback; {
		case !fromProvider || ctx.Err() != nil:
			return err
		case s.canShrink(req, refusal) && refits < maxRefits:
			refused = err
			s.retrying(fmt.Errorf("fitting the prompt again: %w", err), 0)
		case s.canDropTools(ctx, req):
			s.retrying(fmt.Errorf("going on without recall and remember: %w", err), 0)
		case fallback != nil && !s.onFallback:
			s.retrying(fmt.Errorf("switching to %s: %w", fallback.Info().Name, err), 0)
			s.useModel(fallback)
			s.onFallback, refits, refused = true, 0, nil
		default:
			return fmt.Errorf("%s: %w", s.gate.Model.Name, err)
		}
	}
}

// canShrink reports whether a smaller request may pass. Without context management, only its output cap can be lowered.
func (s *Session) canShrink(req *llm.Request, refusal *llm.Error) bool {
	lowersCap := refusal.MaxOutput > 0 && refusal.MaxOutput < req.MaxOutput
	return errors.Is(refusal, llm.ErrOverflow) && (!s.gate.Off() || lowersCap)
}

// canDropTools reports whether the model has just turned out to take no tools, and req had none but the agent's own.
func (s *Session) canDropTools(ctx context.Context, req *llm.Request) bool {
	if len(req.Tools) == 0 || len(s.agent.specs()) > 0 || s.gate.Model.NoTools {
		return false
	}
	info, err := s.agent.config.Client.Info(ctx, s.model)
	return err == nil && info.NoTools
}

// fit compacts the view if it is due, and logs that.
func (s *Session) fit(ctx context.Context) (err error) {
	if err := s.resize(ctx); err != nil {
		return err
	}
	if logged, now := s.log.Setup.Model, s.gate.Model; logged.Name != now.Name || logged.Window != now.Window || logged.NoTools != now.NoTools {
		if err := s.logSetup(ctx); err != nil {
			return err
		}
	}
	if err := s.refitInputs(ctx); err != nil {
		return err
	}
	share := 0
	if s.seat.Pool != nil {
		if share, err = s.seat.Pool.Share(ctx, s.seat.Log.Agent); err != nil {
			return err
		}
	}
	return s.compact(ctx, share)
}

// generate is the one way to a model. Whatever the hooks make of a request, it
// passes the gate, the shared budget and the run's limits before it is sent.
func (s *Session) generate(ctx context.Context, model llm.Model, g *gate.Gate, req *llm.Request, aside bool) (*llm.Response, reply.Text, error) {
	if aside {
		req.Settings = s.summarySettings(g.Model, req)
	}
	call := ModelCall{Log: s.seat.Log, Step: s.log.Totals.Steps + 1, Summary: aside, Model: g.Model, Request: req}
	resp, err := s.agent.aroundModel(ctx, call, func(ctx context.Context, call ModelCall) (*llm.Response, error) {
		resp, err := s.send(ctx, model, g, call.Request, aside)
		if err == nil && !aside && s.draft.open && s.agent.guardsReplies() {
			resp = s.withSeam(resp)
		}
		return resp, err
	})
	switch {
	case err != nil:
		return nil, reply.Text{}, err
	case resp == nil || resp.Message == nil:
		return nil, reply.Text{}, errors.New("a hook returned neither a reply nor an error")
	}
	s.passOn(resp.Warning)
	resp, text := read(resp)
	return resp, text, nil
}

func (s *Session) send(ctx context.Context, model llm.Model, g *gate.Gate, req *llm.Request, aside bool) (*llm.Response, error) {
	size, err := g.Check(req)
	if err != nil {
		return nil, err
	}
	var written strings.Builder // by the attempt under way
	options := llm.CallOptions{
		Tokens:  size.Tokens,
		OnRetry: s.retrying,
		Prepare: func() (*llm.Request, error) {
			written.Reset()
			return s.reserve(ctx, g, req, size.Tokens)
		},
		OnText: func(fragment string) {
			written.WriteString(fragment)
			if !aside {
				s.showText(fragment)
			}
		},
		OnLoss: func(reported llm.Usage) {
			s.countLoss(g, reported, llm.Usage{Input: size.Tokens, Output: g.Counter.Count(written.String())})
		},
	}
	client := s.agent.config.Client
	resp, err := client.Generate(ctx, model, req, options)
	if err == nil {
		s.unlogged = s.unlogged.Add(spendOf(resp, g, size.Tokens))
	}
	// A store that fails here fails again at the next reservation; the reply is saved first.
	_ = s.seat.Account.Charge(ctx, s.seat.Log.Agent, s.spent())

	if refusal, ok := errors.AsType[*llm.Error](err); ok && errors.Is(err, llm.ErrOverflow) {
		if info, err := client.Info(ctx, model); err == nil && g.Resize(info) == nil {
			g.Overflowed(req, size, refusal)
		}
	}
	if err == nil && !aside && !resp.Hosted && g.Observe(req, size, resp.Usage.Input) {
		return nil, errTruncated
	}
	return resp, err
}

func (s *Session) retrying(err error, wait time.Duration) {
	text := s.redactor().String(err.Error())
	s.line(s.agent.config.Logger.Warn()).Str("error", text).Dur("wait", wait).Msg("retrying a model call")
	s.announce(Event{Kind: Retry, Text: text})
	s.startText()
}
