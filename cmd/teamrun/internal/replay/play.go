package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/policy"
	"github.com/agentteam/agentteam/tools"
)

// standIn takes the place of a model's summary. It has a usual length and names
// nothing, which is the worst that a real one could do.
var standIn = strings.Repeat("The work went on, and some of it is still open. ", 40)

const (
	standInTokens = 400
	schemasShare  = 3   // the tools' schemas may take a third of the usable budget
	maxRereads    = 4   // for one step
	rereadTokens  = 100 // the most output that a repeated call is billed for: a model would not write a long one again
)

// A playback is the model and the tools of an agent that acts out a script.
type playback struct {
	script *script
	reader reader
	model  llm.Info
	price  *llm.Price
	usable int
	meter  *meter

	session     *agent.Session
	summarising bool
	results     map[string]string // by the id of the call
	reread      []*call           // for the next step
	score       Score
}

// play acts out a script under one strategy.
func play(ctx context.Context, s *script, b *borrowings, model llm.Info, strategy string) (Score, error) {
	budget, err := policy.Config{}.Budget(model)
	if err != nil {
		return Score{}, err
	}
	p := &playback{
		script: s, reader: reader{b, map[*llm.Message]phraseSet{}}, model: model, price: priceOf(model), usable: budget.Usable,
		meter: newMeter(model), results: map[string]string{},
	}
	config := agent.Config{
		Model: p, Instructions: s.system, Tools: p.tools(),
		Context: policy.Config{Strategy: strategy}, Limits: policy.NoLimits(),
		Hooks: []agent.Hooks{{Model: p.noteSummary, Tool: noteCall}},
	}
	// The recorded model saw every schema and never had to load one, so they all stay while there is room.
	if size := p.meter.counter.Tools(s.tools); size <= budget.Usable/schemasShare {
		config.Context.Segments.ToolSchemas = size
	}
	a, err := agent.New(config)
	if err != nil {
		return Score{}, err
	}
	if p.session, err = a.Session(""); err != nil {
		return Score{}, err
	}
	if err := p.speak(s.steps[0]); err != nil {
		return Score{}, err
	}
	// A recording may repeat itself, and cannot take the hint to stop. To say that its
	// tools poll would prevent that, but also hide its re-reading from the strategy.
	result, err := p.session.Resume(ctx)
	for errors.Is(err, agent.ErrStuck) {
		result, err = p.session.Resume(ctx)
	}
	if err != nil {
		return Score{}, err
	}
	p.score.Strategy, p.score.Compactions = strategy, result.Totals.Compactions
	if result.Totals.EmergencyTruncated {
		p.score.Emergencies = 1
	}
	return p.score, nil
}

func (p *playback) tools() []tools.Tool {
	for _, step := range p.script.steps {
		for _, c := range step.calls {
			p.results[c.ID] = c.result
		}
	}
	run := func(ctx context.Context, _ tools.Call) (tools.Result, error) {
		id, _ := ctx.Value(callIDKey{}).(string)
		return tools.Result{Text: p.results[id]}, nil
	}
	all := make([]tools.Tool, len(p.script.tools))
	for i, spec := range p.script.tools {
		all[i] = tools.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, Run: run, Idempotent: true}
	}
	return all
}

type callIDKey struct{}

// noteCall tells a tool which call it answers.
func noteCall(ctx context.Context, call agent.ToolCall, next agent.ToolFunc) (tools.Result, error) {
	return next(context.WithValue(ctx, callIDKey{}, call.ID), call)
}

// noteSummary tells the model whether it is asked for a step or a summary.
func (p *playback) noteSummary(ctx context.Context, call agent.ModelCall, next agent.ModelFunc) (*llm.Response, error) {
	p.summarising = call.Summary
	return next(ctx, call)
}

// speak posts what the user said before a step.
func (p *playback) speak(s *step) error {
	var errs []error
	for _, text := range s.said {
		errs = append(errs, p.session.Post(agent.Message{Text: text}))
	}
	return errors.Join(errs...)
}

// Info implements [llm.Model].
func (p *playback) Info() llm.Info { return p.model }

// Generate implements [llm.Model]. It refuses nothing, so that an unmanaged
// conversation has a bill even where it would overflow.
func (p *playback) Generate(_ context.Context, req *llm.Request, _ func(string)) (*llm.Response, error) {
	usage := p.meter.measure(req)
	reply := &llm.Message{Role: llm.Assistant}
	var err error
	if p.summarising {
		usage.Output = min(standInTokens, req.MaxOutput)
		reply.Text = p.meter.counter.Head(standIn, usage.Output)
		p.score.Summaries++
	} else {
		usage.Output, err = p.takeStep(req, usage.Input, reply)
	}
	usage.CacheWrite = usage.Input - usage.Cached
	p.score.Input += usage.Input
	p.score.Cached += usage.Cached
	p.score.cost += p.price.Cost(usage)
	return &llm.Response{Message: reply, Usage: usage, Stop: llm.StopEnd}, err
}

// takeStep scores the prompt of the next step, and fills in its recorded reply. If that uses
// text which the prompt lacks, it first repeats the call that had shown the text, as a
// careful model would. It returns the output that the recording did not have.
func (p *playback) takeStep(req *llm.Request, size int, reply *llm.Message) (extraOutput int, _ error) {
	at, steps := p.score.Steps, p.script.steps
	p.score.Peak = max(p.score.Peak, size)
	if size > p.usable && len(p.score.Overflows) == 0 {
		p.score.Overflows = []Overflow{{p.script.name, at + 1}}
	}
	results, own, lacking := p.reader.check(req, at)
	if len(p.reread) == 0 {
		p.score.Served.add(results)
		p.score.ServedOwn.add(own)
	}
	if len(lacking) > 0 && len(p.reread) < maxRereads {
		if source := p.reader.source(at, lacking, p.reread); source != nil {
			return p.repeat(source, reply), nil
		}
	}

	p.score.Steps++
	p.reread = nil
	if at == len(steps)-1 { // no prompt will show this reply, and an answer ends the agent's work
		reply.Text = cmp.Or(strings.TrimSpace(steps[at].text), "Done.")
		return 0, nil
	}
	reply.Text, reply.Calls = steps[at].text, steps[at].toolCalls()
	return 0, p.speak(steps[at+1])
}

// repeat makes a reply of an earlier call, and returns the tokens that it is billed for.
func (p *playback) repeat(source *call, reply *llm.Message) int {
	p.score.Rereads++
	p.reread = append(p.reread, source)
	again := source.ToolCall
	again.ID = fmt.Sprintf("again_%d", p.score.Rereads)
	p.results[again.ID], reply.Calls = source.result, []llm.ToolCall{again}
	return min(rereadTokens, p.meter.counter.Count(again.Name+again.Arguments))
}
