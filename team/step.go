package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/sharedctx"
	"github.com/agentteam/agentteam/team/internal/schedule"
	"github.com/agentteam/agentteam/tools"
)

// A Step is what Go code in a team is given: a member's Func, or its When.
type Step struct {
	Task   string // the request's, or the brief that the member was sent
	Images []llm.Image
	Files  []llm.File
	Item   string // if the member has items

	// Results has the whole result of each member that it needs, by role. Read a typed one with [ResultOf].
	Results map[string]string
	// Omitted are the members that it needs and whose When has left them out.
	Omitted []string

	// Key is unique to the step and the same after a crash and a resume. Pass it to
	// services that take an idempotency key.
	Key string
}

// ResultOf returns the result of a member that a step needs: as it is for a string, and otherwise decoded from JSON.
func ResultOf[T any](step Step, role string) (value T, err error) {
	result, ok := step.Results[role]
	switch text, isText := any(&value).(*string); {
	case slices.Contains(step.Omitted, role):
		return value, fmt.Errorf("%s was left out, so it has no result", role)
	case !ok:
		return value, fmt.Errorf("a step has only the results that it needs: %w", suggest.Unknown("role", role, slices.Sorted(maps.Keys(step.Results))))
	case isText:
		*text = result
		return value, nil
	}
	if value, err = agent.Decode[T](result); err != nil {
		return value, fmt.Errorf("%s: %w", role, err)
	}
	return value, nil
}

// A Func is a Go function that does a member's work. Make one with [FuncOf].
type Func struct {
	run   func(context.Context, Step) (string, error)
	typed bool
}

// FuncOf returns the Func of fn. A string is the member's result as it is, and any other Out is JSON.
//
// Once fn has returned a result it is not called again. If it fails, so does the member, and a
// resume calls it again, as after a crash. [tools.ErrPending] pauses the run until a resume.
func FuncOf[Out any](fn func(context.Context, Step) (Out, error)) *Func {
	if fn == nil {
		return &Func{}
	}
	_, isText := any(new(Out)).(*string)
	return &Func{typed: !isText, run: func(ctx context.Context, step Step) (string, error) {
		out, err := fn(ctx, step)
		if err != nil {
			return "", err
		}
		if text, ok := any(&out).(*string); ok {
			return plain.Valid(*text), nil
		}
		return encode(out)
	}}
}

func encode(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // models read it
	if err := encoder.Encode(value); err != nil {
		return "", fmt.Errorf("the function ran, but its result cannot be written as JSON: %w", err)
	}
	return strings.TrimSuffix(text.String(), "\n"), nil
}

func checkFunc(m *Member) error {
	switch {
	case m.Func == nil:
	case m.Func.run == nil:
		return errors.New("its Func must come from FuncOf, with a function")
	case m.Team != nil || m.Model != nil || m.Review != nil || len(m.Tools)+len(m.Rules)+len(m.Skills)+len(m.Facts)+len(m.Delegates)+len(m.Handoffs) > 0:
		return errors.New("it is a Go function, so it has no team, model, tools, rules, skills, facts, delegates, handoffs or review")
	case m.Output != nil:
		return errors.New("it is a Go function, whose own type is that of its result, so it takes no Output")
	}
	return nil
}

// A goStep is the node of a [Func]. Its log has a [memory.StepKey] record for each attempt, and its outcome.
type goStep struct {
	fn      *Func
	timeout time.Duration
}

func (*goStep) child(string) node { return nil }

func (*goStep) briefFor(context.Context, *place, string) (sharedctx.Brief, error) {
	return sharedctx.Brief{}, errors.ErrUnsupported // it has no children
}

func (s *goStep) visit(ctx context.Context, p *place, _ map[string]memory.Status) (*report, error) {
	step, err := p.step(ctx)
	if err != nil {
		return nil, err
	}
	log, err := memory.Open(ctx, p.run.store, p.log())
	if err != nil {
		return nil, err
	}
	if err := log.Append(ctx, memory.Entry{Kind: memory.KindRecord, Key: memory.StepKey}); err != nil {
		return nil, err
	}
	if p.run.emit != nil {
		p.run.emit(agent.Event{Kind: agent.Started, Agent: log.ID.Agent})
	}
	working, done := p.run.team.tape().Busy(ctx)
	output, err := callWithin(working, s.timeout, step, s.fn.run)
	done()
	switch {
	case err == nil:
		return p.conclude(context.WithoutCancel(ctx), memory.Done, output, nil)
	case ctx.Err() != nil:
		return nil, err
	case errors.Is(err, tools.ErrPending):
		return p.conclude(ctx, memory.Paused, "", err)
	}
	return p.conclude(ctx, memory.Failed, "", err)
}

// callWithin calls a user's function with a timeout, unless that is zero. It waits for the
// function even past the end of ctx, so that work which does finish is not lost and done again.
func callWithin[Out any](ctx context.Context, timeout time.Duration, step Step, fn func(context.Context, Step) (Out, error)) (out Out, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w of %v", agent.ErrDeadline, timeout))
		defer cancel()
	}
	err = host.Recovered(func() (err error) {
		out, err = fn(ctx, step)
		return err
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return out, err
}

// step returns what Go code at p is given.
func (p *place) step(ctx context.Context) (Step, error) {
	step := Step{Results: map[string]string{}, Key: p.run.id + "/" + p.log().Agent + "#" + strconv.Itoa(max(p.run.header.Turn, 1))}
	asked := p
	if f, ok := p.parent.node.(*fanOut); ok {
		items, err := f.itemsAt(ctx, p.parent)
		if err != nil {
			return step, err
		}
		n, _ := strconv.Atoi(p.name) // child has checked it
		step.Item, asked = items[n-1], p.parent
	}
	brief, err := asked.brief(ctx)
	if err != nil {
		return step, err
	}
	step.Task, step.Images, step.Files = brief.Task, brief.Images, brief.Files

	// As an agent does, it has the results that the teams around it need. The nearest of a role stands.
	for at := asked; at.path != schedule.Root && at.depth == at.parent.depth; at = at.parent {
		if g, ok := at.parent.node.(*group); ok {
			m := g.member(at.name)
			needs := m.needs
			switch {
			case m == g.supervisor:
				needs = g.roles
			case at == p: // its When may read the list, which each item would be slow to read again
				needs = m.after
			}
			if err := g.addResults(ctx, at.parent, needs, &step); err != nil {
				return step, err
			}
		}
	}
	return step, nil
}

func (g *group) addResults(ctx context.Context, p *place, needs []string, step *Step) error {
	present, omitted, err := g.standIns(ctx, p, needs)
	if err != nil {
		return err
	}
	nearer := step.Omitted
	unknown := func(role string) bool {
		_, known := step.Results[role]
		return !known && !slices.Contains(nearer, role)
	}
	for _, role := range omitted {
		if unknown(role) {
			step.Omitted = append(step.Omitted, role)
		}
	}
	for _, role := range present {
		outcome, err := p.outcomeOf(ctx, role)
		if err != nil {
			return err
		}
		if outcome.Status.Answered() && unknown(role) {
			step.Results[role] = outcome.Output
		}
	}
	return nil
}
