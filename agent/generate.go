package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent/internal/reply"
	"github.com/agentteam/agentteam/internal/phrase"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/tape"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy/gate"
)

// A generator makes the agent's model calls.
type generator struct {
	*state
	meter  *meter
	events *reporter

	lastWarning string // from a model
}

// generate is the one way to a model. Whatever the hooks make of a request, it
// passes the gate, the shared budget and the run's limits before it is sent.
func (gen *generator) generate(ctx context.Context, model llm.Model, g *gate.Gate, req *llm.Request, aside bool) (*llm.Response, reply.Text, error) {
	if aside {
		req.Settings = gen.summarySettings(g.Model, req)
	}
	if len(gen.agent.config.Hooks) > 0 { // The lists are the view's own, and a hook may write to them.
		req.Messages, req.Tools = slices.Clone(req.Messages), slices.Clone(req.Tools)
	}
	call := ModelCall{Log: gen.env.Log, Step: gen.log.Totals.Steps + 1, Summary: aside, Model: g.Model, Request: req}
	answer := func(ctx context.Context, call ModelCall) (*llm.Response, error) {
		resp, err := gen.send(ctx, model, g, call.Request, aside)
		if err == nil && !aside && gen.draft.open && gen.agent.guardsReplies() {
			resp = gen.withSeam(resp)
		}
		return resp, err
	}
	if !gen.track.Hooked() {
		answer = gen.agent.withModelHooks(answer)
	}
	resp, err := answer(ctx, call)
	switch {
	case err != nil:
		return nil, reply.Text{}, err
	case resp == nil || resp.Message == nil:
		return nil, reply.Text{}, errors.New("a hook returned neither a reply nor an error")
	}
	gen.passOn(resp.Warning)
	resp, text := read(resp)
	return resp, text, nil
}

func (gen *generator) send(ctx context.Context, model llm.Model, g *gate.Gate, req *llm.Request, aside bool) (*llm.Response, error) {
	size, err := g.Check(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = gen.meter.settleInScope(ctx) }() // after a panic too; its error is like that in charge
	var written strings.Builder                         // by the attempt under way
	options := llm.CallOptions{
		Tokens:  size.Tokens,
		OnRetry: gen.retrying,
		Prepare: func() (*llm.Request, error) {
			written.Reset()
			return gen.meter.reserve(ctx, g, req, size)
		},
		OnText: func(fragment string) {
			written.WriteString(fragment)
			if !aside {
				gen.events.showText(fragment)
			}
		},
		OnLoss: func(reported llm.Usage) {
			gen.meter.countLoss(g, reported, llm.Usage{Input: size.Tokens, Output: g.Counter.Count(written.String())})
		},
	}
	resp, err := gen.track.Generate(ctx, tape.ModelCall{
		Step: gen.log.Totals.Steps + 1, Summary: aside, Client: gen.agent.config.Client, Model: model, Request: req, Options: options,
	})
	gen.meter.charge(ctx, g, req, resp)
	switch {
	case err != nil:
		gen.learnFrom(ctx, err, model, g, req)
		return nil, err
	case !aside && !resp.Hosted && g.Observe(req, size, resp.Usage.Input):
		return nil, errTruncated
	}
	return resp, nil
}

// learnFrom tells the gate what a failure shows of the model's limits.
func (gen *generator) learnFrom(ctx context.Context, failure error, model llm.Model, g *gate.Gate, req *llm.Request) {
	refusal, ok := errors.AsType[*llm.Error](failure)
	if !ok || !errors.Is(failure, llm.ErrOverflow) {
		return
	}
	if info, err := gen.info(ctx, model); err == nil && g.Resize(info) == nil {
		g.Overflowed(req, refusal)
	}
}

func (gen *generator) retrying(err error, wait time.Duration) {
	text := gen.redactor().String(err.Error())
	gen.events.line(gen.agent.config.Logger.Warn()).Str("error", text).Dur("wait", wait).Msg("retrying a model call")
	gen.events.announce(Event{Kind: Retry, Text: text})
	gen.events.startText()
}

// resize gives the gate what is now known of the model.
func (gen *generator) resize(ctx context.Context) error {
	info, err := gen.info(ctx, gen.model)
	if err != nil {
		return err
	}
	if info.Assumed && gen.gate.Counter == nil && !gen.gate.Off() {
		gen.events.warn(fmt.Errorf("the window of %s is unknown, so %s%s", info.Name, plain.Number(info.Window), phrase.AssumedWindow))
	}
	if effort := gen.agent.config.Settings.ReasoningEffort; effort != "" && effort != llm.NoReasoning {
		info.Reasons = true
	}
	return gen.gate.Resize(info)
}

// summarySettings leaves out what would cut a summary short or put a call in its
// place. The rest stays as it is in the steps, whose cached prefix depends on it.
func (gen *generator) summarySettings(model llm.Info, req *llm.Request) llm.Settings {
	settings := gen.agent.config.settingsFor(model)
	if model.Name != gen.gate.Model.Name || model.Endpoint != gen.gate.Model.Endpoint {
		return llm.Settings{Extra: settings.Extra}
	}
	settings.Stop = nil
	if settings.ForcesCall() {
		settings.ToolChoice = ""
	}
	if !req.TextOnly { // It is not the agent's own prompt.
		settings.HostedTools = nil
	}
	return settings
}

// passOn tells the user what a model had to do without, once.
func (gen *generator) passOn(warning string) {
	if warning != "" && warning != gen.lastWarning {
		gen.lastWarning = warning
		gen.events.warn(errors.New(warning))
	}
}
